"""From a network's outputs to a strategy."""

import numpy as np
from numba import njit

from games.game import Floats, Mask


@njit(cache=True, error_model="numpy")
def regret_matching(regrets: Floats, legal: Mask) -> Floats:
    """[N, A] in proportion to positive regret, or the best legal actions if none is positive.

    Ties for the best share it equally, so an untrained network, all zeros, plays uniformly.
    """
    strategy = np.zeros(regrets.shape, np.float32)
    for row in range(len(regrets)):
        best = -np.inf
        for action in range(regrets.shape[1]):
            if legal[row, action]:
                best = max(best, regrets[row, action])
        total = 0.0
        for action in range(regrets.shape[1]):
            if legal[row, action]:
                regret = regrets[row, action]
                strategy[row, action] = max(regret, 0) if best > 0 else regret == best
                total += strategy[row, action]
        for action in range(regrets.shape[1]):
            strategy[row, action] /= total
    return strategy
