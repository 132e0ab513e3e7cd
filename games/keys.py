"""Batches of keys: finding the distinct ones in linear time, looking them up, and making them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.common.compiling import njit
from games.game import Indices, Keys


class Groups(NamedTuple):
    keys: Keys  # [G, K] distinct, in order of first appearance
    of_row: Indices  # [N] each row's group
    first_row: Indices  # [G]


def group_keys(keys: Keys) -> Groups:
    of_row, first_row = _group(np.ascontiguousarray(keys))
    return Groups(keys.take(first_row, axis=0), of_row, first_row)


def hash_keys(keys: Keys) -> Indices:
    """[N] non-negative hashes that are the same on every machine."""
    return _hash_all(np.ascontiguousarray(keys))


class KeyIndex:
    """Finds rows among distinct keys."""

    def __init__(self, keys: Keys) -> None:
        self._keys = np.ascontiguousarray(keys)
        self._slots = _fill_slots(self._keys)

    def rows(self, keys: Keys) -> Indices:
        """[N], with -1 for a key that is not there."""
        if keys.shape[1] != self._keys.shape[1]:
            return np.full(len(keys), -1)
        return _find(self._slots, self._keys, np.ascontiguousarray(keys))


@njit(inline="always")
def _hash(keys: Keys, row: int) -> np.int64:
    mixed = np.uint64(0)
    for word in range(keys.shape[1]):
        mixed = (mixed ^ keys[row, word]) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        mixed ^= mixed >> np.uint64(32)
    return np.int64(mixed >> np.uint64(1))


@njit(cache=True)
def _hash_all(keys: Keys) -> Indices:
    hashes = np.empty(len(keys), np.int64)
    for row in range(len(keys)):
        hashes[row] = _hash(keys, row)
    return hashes


@njit(cache=True, nogil=True)
def _fill_slots(keys: Keys) -> NDArray[np.int32]:
    """Open addressing: a slot holds a row, or -1. Most are empty, so that most probes hit."""
    size = 16
    while size < 3 * len(keys):
        size *= 2
    slots = np.full(size, -1, np.int32)
    for row in range(len(keys)):
        slot = _hash(keys, row) & (size - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = row
    return slots


@njit(cache=True, nogil=True)
def _find(slots: NDArray[np.int32], known: Keys, keys: Keys) -> Indices:
    rows, words, last = np.empty(len(keys), np.int64), keys.shape[1], len(slots) - 1
    for row in range(len(keys)):
        slot = _hash(keys, row) & last
        while slots[slot] >= 0:
            word = 0
            while word < words and known[slots[slot], word] == keys[row, word]:
                word += 1
            if word == words:
                break
            slot = (slot + 1) & last
        rows[row] = slots[slot]
    return rows


@njit(cache=True, nogil=True)
def _group(keys: Keys) -> tuple[Indices, Indices]:
    rows, words = keys.shape
    slots = 16
    while slots < 2 * rows:
        slots *= 2
    table = np.zeros(slots, np.int32)  # open addressing; a slot holds its group plus one
    of_row = np.empty(rows, np.int64)
    first_row = np.empty(rows, np.int64)
    groups = 0
    for row in range(rows):
        slot = _hash(keys, row) & (slots - 1)
        while table[slot]:
            known = first_row[table[slot] - 1]
            word = 0
            while word < words and keys[known, word] == keys[row, word]:
                word += 1
            if word == words:
                break
            slot = (slot + 1) & (slots - 1)
        if not table[slot]:
            first_row[groups] = row
            groups += 1
            table[slot] = groups
        of_row[row] = table[slot] - 1
    return of_row, first_row[:groups].copy()
