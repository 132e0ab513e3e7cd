"""Features for a game that describes its information sets in text alone."""

import re
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from games.game import Floats

TEXT_FEATURES = 64
_TOKEN = re.compile(r"\w+|[^\w\s,'\"]")


def text_features(text: str) -> Floats:
    """The sum of a fixed random vector for each word in its place, and one for the whole text.

    Texts that differ in a word are close, which lets a network generalise, but never equal.
    """
    tokens = [f"{place} {token}" for place, token in enumerate(_TOKEN.findall(text))]
    total = np.sum([_direction(token) for token in (*tokens, f"={text}")], axis=0)
    return total * np.float32((len(tokens) + 1) ** -0.5)


@lru_cache(maxsize=2**16)
def _direction(token: str) -> Floats:
    digest = blake2b(token.encode(errors="replace"), digest_size=TEXT_FEATURES).digest()
    return np.frombuffer(digest, np.int8).astype(np.float32) / np.float32(256)
