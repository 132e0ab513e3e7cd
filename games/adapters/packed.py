"""Games whose states are objects. A key then carries its own seat, legal actions and numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from games.game import Floats, Game, Indices, Keys, Mask, States

NO_NAME = bytes(8)  # for a key whose numbers say everything


class Packed(Game):
    """A key is a word for a name, one for the seat, a bit for each action, then float32 numbers.

    States have their key's bytes as `key`.
    """

    def __init__(self, numbers: int) -> None:
        self._numbers = numbers
        self._legal_words = -(-self.actions // 64)
        self._padding = bytes(4 * (numbers % 2))
        self.key_words = 2 + self._legal_words + -(-numbers // 2)

    def pack(self, name: bytes, seat: int, legal: Iterable[int], numbers: Floats) -> bytes:
        bits = sum(1 << action for action in legal) << 64 | seat
        head = bits.to_bytes(8 + 8 * self._legal_words, "little")
        return b"".join((name, head, numbers.tobytes(), self._padding))

    def as_keys(self, packed: Sequence[bytes]) -> Keys:
        return np.frombuffer(bytearray().join(packed), np.uint64).reshape(-1, self.key_words)

    def keys(self, states: States) -> Keys:
        return self.as_keys([state.key for state in states])

    def seats(self, keys: Keys) -> Indices:
        return keys[:, 1].astype(np.int64)

    def legal(self, keys: Keys) -> Mask:
        bits = np.ascontiguousarray(keys[:, 2 : 2 + self._legal_words]).view(np.uint8)
        return np.unpackbits(bits, axis=1, count=self.actions, bitorder="little").view(bool)

    def numbers(self, keys: Keys) -> Floats:
        words = np.ascontiguousarray(keys[:, 2 + self._legal_words :])
        return np.ascontiguousarray(words.view(np.float32)[:, : self._numbers])


def object_array(items: Sequence[Any]) -> States:
    return np.fromiter(items, object, len(items))
