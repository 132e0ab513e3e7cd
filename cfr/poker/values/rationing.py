"""Asking a value network about only some of the leaves in each iteration."""

import numpy as np

from games.common.lanes import LANES
from games.game import Floats, Indices

_LEAST_SHARE = 0.02  # a seat must also know what a line is worth that it does not take


class Rationing:
    """For one seat. A leaf that is not asked about keeps its last answer, beyond the equity."""

    def __init__(self, leaves: int, kinds: int) -> None:
        self.beyond = np.zeros((leaves, kinds), np.float32)
        self._overdue = np.full(leaves, np.inf)

    def due(self, leaves: Indices, own: Floats, other: Floats) -> Indices:
        """Places among the `leaves`, given each seat's reach there. They take one call's lanes."""
        overdue = self._overdue
        overdue[leaves] += np.sqrt(other / other.sum() * (own / (own.sum() or 1) + _LEAST_SHARE))
        count = max(LANES, np.isinf(overdue[leaves]).sum())
        chosen = np.sort(np.argsort(-overdue[leaves], kind="stable")[:count])
        overdue[leaves[chosen]] = 0
        return chosen
