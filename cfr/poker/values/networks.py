"""The chain of value networks as plain arrays, and the file that holds it. They need no torch.

All networks have one shape, so each layer is one array of [stages, outputs, inputs]. A network
values one hand at a time, by its `hand` layers. The first of those is also averaged over each
range. The `ranges` layers turn both averages and the stakes into the settings of the later `hand`
layers: a factor for each input and a shift for each output, and then the weights of the output.
"""

import json
import zlib
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from cfr.networks.spec import Weights
from cfr.poker.values.features import FEATURES
from cfr.poker.values.stakes import STAKES
from games.common.errors import UsageError
from games.game import Indices

FORMAT = 1
SHIPPED = Path(__file__).with_name("holdem.values")
_ENTRY = "sdcfr_values"


class Stage(IntEnum):
    """Where a network stands. Each learns from the one before it, or from the exact solver."""

    BEFORE_RIVER = 0
    TURN = 1
    BEFORE_TURN = 2
    FLOP = 3
    BEFORE_FLOP = 4

    @property
    def label(self) -> str:
        return self.name.lower()

    @classmethod
    def after(cls, board: int) -> "Stage":
        """At the end of the betting on that board."""
        return {4: cls.BEFORE_RIVER, 3: cls.BEFORE_TURN, 0: cls.BEFORE_FLOP}[board.bit_count()]


def layer_shapes(hand: Sequence[int], ranges: Sequence[int]) -> dict[str, tuple[int, int]]:
    """For those widths. A `ranges` layer has a last input of 1, as the features have a first."""
    settings = sum(map(sum, pairwise(hand))) + hand[-1] + 1  # the last is for the rake
    by_hand = pairwise([FEATURES, *hand])
    by_range = pairwise([2 * (hand[0] + FEATURES) + STAKES, *ranges, settings])
    return {f"hand{at}": (made, read) for at, (read, made) in enumerate(by_hand)} | {
        f"ranges{at}": (made, read + 1) for at, (read, made) in enumerate(by_range)
    }


def deck_sizes(deck: Indices) -> dict[str, int]:
    return {"ranks": len(np.unique(deck & 15)), "suits": len(np.unique(deck >> 4))}


def layers_of(weights: Mapping[str, Any], kind: str) -> list[Any]:
    count = sum(name.startswith(kind) for name in weights)
    return [weights[f"{kind}{at}"] for at in range(count)]


class ValueNetworks(NamedTuple):
    weights: Weights
    deck: dict[str, int]  # its ranks and suits
    training: Mapping[str, Any] = {}  # how they were made

    def encode(self) -> bytes:
        """In 16 bits, whose rounding is far below the networks' error."""
        tensors = {name: layer.astype(np.float16) for name, layer in self.weights.items()}
        facts = {"format": FORMAT, "deck": self.deck, "training": self.training}
        return save(tensors, {_ENTRY: json.dumps(facts | {"crc32": _checksum(facts, tensors)})})

    @classmethod
    def decode(cls, content: bytes, name: str) -> "ValueNetworks":
        try:
            header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            facts = json.loads(header["__metadata__"][_ENTRY])
            version = int(facts["format"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise UsageError(
                f"{name} is not a file of value networks, which `sdcfr export` makes from a run of"
                " holdem_values"
            ) from None
        if version > FORMAT:
            raise UsageError(
                f"{name} has format {version}, and this sdcfr reads up to {FORMAT}. Upgrade sdcfr"
            )
        try:
            tensors = load(content)
            if facts.pop("crc32") != _checksum(facts, tensors):
                raise ValueError("its checksum is wrong")
        except (SafetensorError, KeyError, ValueError) as error:
            raise UsageError(f"{name} is damaged or cut short ({error})") from None
        weights = {layer: values.astype(np.float32) for layer, values in tensors.items()}
        return cls(weights, facts["deck"], facts["training"])


@cache
def shipped_networks() -> ValueNetworks:
    return ValueNetworks.decode(SHIPPED.read_bytes(), str(SHIPPED))


def _checksum(facts: Mapping[str, Any], tensors: Mapping[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(facts).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum
