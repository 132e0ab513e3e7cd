"""Random streams that are named by their use, so that no random state outlives a call."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    ADVANTAGE_START = 0
    UPDATE = 1
    AVERAGE_START = 2
    AVERAGE_FIT = 3
    BASELINE_START = 4
    MATCHES = 5
    THINNING = 6
    REGRET_START = 7
    REGRET_FIT = 8

    def random(
        self, seed: int, player: int, iteration: int = 0, rank: int = 0
    ) -> np.random.Generator:
        name = (self, player, iteration, rank)
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=name))
