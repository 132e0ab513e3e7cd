"""From a network's outputs to a strategy."""

import numpy as np
from numba import njit

from games.game import Floats, Mask

_NEGLIGIBLE = 20  # logits this far below the best give 0, not numbers so small that they are slow


@njit(cache=True, nogil=True, error_model="numpy")
def regret_matching(regrets: Floats, legal: Mask) -> Floats:
    """[N, A] in proportion to positive regret, or the best legal actions if none is positive.

    Ties for the best share it equally, so an untrained network, all zeros, plays uniformly.
    """
    strategy = np.zeros(regrets.shape, np.float32)
    for row in range(len(regrets)):
        best, total = _best(regrets, legal, row), 0.0
        for action in range(regrets.shape[1]):
            if legal[row, action]:
                regret = regrets[row, action]
                strategy[row, action] = max(regret, 0) if best > 0 else regret == best
                total += strategy[row, action]
        for action in range(regrets.shape[1]):
            strategy[row, action] /= total
    return strategy


@njit(cache=True, nogil=True, error_model="numpy")
def softmax(logits: Floats, legal: Mask) -> Floats:
    """[N, A] over the legal actions."""
    strategy = np.zeros(logits.shape, np.float32)
    for row in range(len(logits)):
        best, total = _best(logits, legal, row), 0.0
        for action in range(logits.shape[1]):
            if legal[row, action] and logits[row, action] > best - _NEGLIGIBLE:
                strategy[row, action] = np.exp(logits[row, action] - best)
                total += strategy[row, action]
        for action in range(logits.shape[1]):
            strategy[row, action] /= total or 1.0
    return strategy


@njit(inline="always")
def _best(outputs: Floats, legal: Mask, row: int) -> float:
    best = np.float32(-np.inf)
    for action in range(outputs.shape[1]):
        if legal[row, action]:
            best = max(best, outputs[row, action])
    return best  # type: ignore[return-value]
