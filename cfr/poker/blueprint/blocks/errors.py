"""Which way a block moves the outputs of the `towers` networks, for R rows and N hands.

Each function overwrites its first argument with that direction, which is the gradient of the
outputs. Arrays of [D] are by decision.
"""

from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.game import Floats, Indices

# Regret matching ignores scale, so nothing else stops the outputs from growing. Once they dwarf
# the regrets, an action that has fallen below zero never comes back.
_LARGEST, _RESTRAINT = np.float32(3), np.float32(0.05)


class HandWeights(NamedTuple):
    """A hand counts by `even`, plus `by_reach` times its own reach."""

    counts: Indices  # [D] of rows
    own_row: Indices  # [D] in `reach`
    reach: Floats  # [R + 1, N]
    even: Floats  # [D]
    by_reach: Floats  # [D]


@kernel
def regret_errors(
    regrets: Floats,
    outputs: Floats,
    scales: Floats,
    pull: np.float32,
    slack: np.float32,
    weights: HandWeights,
) -> None:
    """Regret matching+: an output gains its regret, and one below zero is pulled back up."""
    stop, zero, one = 0, np.float32(0), np.float32(1)
    softness = one / (slack * slack)
    for decision, count in enumerate(weights.counts):
        start, stop, scale = stop, stop + count, scales[decision]
        reach = weights.reach[weights.own_row[decision]]
        even, by_reach = weights.even[decision], weights.by_reach[decision]
        for row in range(start, stop):
            regret, output = regrets[row], outputs[row]
            for hand in range(len(regret)):
                below = min(output[hand], zero)
                gain = (scale * regret[hand] - pull * below) / (one + below * below * softness)
                excess = output[hand] - max(-_LARGEST, min(output[hand], _LARGEST))
                regret[hand] = (even + by_reach * reach[hand]) * (gain - _RESTRAINT * excess)


@kernel
def hedge_errors(
    regrets: Floats,
    logits: Floats,
    strategy: Floats,
    scales: Floats,
    temperature: np.float32,
    weights: HandWeights,
) -> None:
    """Hedge: a logit gains its regret and fades, so it rests at the regret over the temperature.

    An action counts by the root of its probability, as a bad one's logit need not be accurate.
    """
    stop, hands = 0, regrets.shape[1]
    gained, total = np.empty(hands, np.float32), np.empty(hands, np.float32)
    for decision, count in enumerate(weights.counts):
        start, stop, scale = stop, stop + count, scales[decision]
        reach = weights.reach[weights.own_row[decision]]
        even, by_reach = weights.even[decision], weights.by_reach[decision]
        gained[:], total[:] = 0, 0
        for row in range(start, stop):
            gain, logit, played = regrets[row], logits[row], strategy[row]
            for hand in range(hands):
                gain[hand] = scale * gain[hand] - temperature * logit[hand]
                gained[hand] += np.sqrt(played[hand]) * gain[hand]
                total[hand] += np.sqrt(played[hand])
        gained /= total  # moving all of a hand's logits alike would change nothing
        for row in range(start, stop):
            gain, played = regrets[row], strategy[row]
            for hand in range(hands):
                weight = (even + by_reach * reach[hand]) * np.sqrt(played[hand])
                gain[hand] = weight * (gain[hand] - gained[hand])


@kernel
def strategy_errors(predicted: Floats, played: Floats, weights: HandWeights) -> None:
    """Of the logits, by cross-entropy."""
    stop = 0
    for decision, count in enumerate(weights.counts):
        start, stop = stop, stop + count
        reach = weights.reach[weights.own_row[decision]]
        even, by_reach = weights.even[decision], weights.by_reach[decision]
        for row in range(start, stop):
            guess, target = predicted[row], played[row]
            for hand in range(len(guess)):
                guess[hand] = (even + by_reach * reach[hand]) * (target[hand] - guess[hand])
