"""Named random streams, and actions from uniform draws with less noise than independent ones."""

from enum import IntEnum

import numpy as np

from games.common.compiling import njit
from games.game import Doubles, Floats, Indices

# Adding the golden ratio modulo 1 fills [0, 1) evenly over any stretch of the sequence.
GOLDEN = 0.6180339887498949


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


@njit(cache=True)
def spread_draws(stream: Indices, offsets: Doubles) -> Doubles:
    """[N] draws, each uniform if `offsets` are, and evenly spread within each stream."""
    phase = offsets.copy()
    draws = np.empty(len(stream))
    for row in range(len(stream)):
        draws[row] = draw = phase[stream[row]]
        draw += GOLDEN
        phase[stream[row]] = draw - 1 if draw >= 1 else draw
    return draws


@njit(inline="always")
def pick_action(strategy: Floats, infoset: int, draw: float) -> int:
    chosen = 0
    for action in range(strategy.shape[1]):
        # Rounding can leave some of the draw over: it goes to the last possible action.
        if strategy[infoset, action] > 0:
            chosen = action
            draw -= strategy[infoset, action]
            if draw < 0:
                break
    return chosen


@njit(cache=True)
def sample_actions(strategy: Floats, infoset: Indices, draws: Doubles) -> Indices:
    """[N] one action for each state, from a [G, A] strategy."""
    actions = np.empty(len(infoset), np.int64)
    for row in range(len(infoset)):
        actions[row] = pick_action(strategy, infoset[row], draws[row])
    return actions
