"""A replay buffer for Q-learning: the newest transitions from one decision to the player's next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfr.memories.reservoir import SavedMemory
from cfr.samples import Samples, concatenate
from games.game import Doubles, Floats, Indices, Keys, Mask, Rows


class Transitions(NamedTuple):
    keys: Keys  # [N, K]
    actions: Indices  # [N]
    rewards: Floats  # [N] the mean over the visits
    later: Keys  # [N, K] the player's next decision, or the same one if the episode `ends` first
    ends: Mask  # [N]
    visits: Floats  # [N]


class Replay:
    """A batch's equal transitions share a row, whose key is both keys, the action and `ends`."""

    def __init__(self, game: Rows, capacity: int) -> None:
        self._capacity = capacity
        keys = np.empty((0, 2 * game.key_words + 2), np.uint64)
        self._rows = Samples(keys, np.empty((0, 1), np.float32), np.empty(0, np.float32))

    def add(self, keys: Keys, actions: Indices, rewards: Doubles, following: Indices) -> None:
        """It keeps all of this batch, and as many earlier visits as there is room for."""
        later = keys.take(np.where(following < 0, np.arange(len(keys)), following), axis=0)
        words = np.column_stack([keys, later, actions.astype(np.uint64), following < 0])
        values, ones = rewards.astype(np.float32)[:, None], np.ones(len(keys), np.float32)
        kept = np.searchsorted(np.cumsum(self._rows.weights), self._capacity - len(keys), "right")
        fresh = Samples(words, values, ones).merged()
        self._rows = concatenate([fresh, self._rows.first(int(kept))])

    def transitions(self) -> Transitions:
        words, values, visits = self._rows
        keys, later = map(np.ascontiguousarray, np.hsplit(words[:, :-2], 2))
        actions, ends = words[:, -2].astype(np.int64), words[:, -1] > 0
        return Transitions(keys, actions, values[:, 0], later, ends, visits)

    def save(self) -> SavedMemory:
        return SavedMemory(self._rows)

    def restore(self, parts: Sequence[SavedMemory]) -> None:
        self._rows = concatenate([part.rows for part in parts])
