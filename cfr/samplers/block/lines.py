"""How often each betting line is played, and from that, how often it is walked."""

import numpy as np

from games.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.public.tree import DEAL, PublicTree

_LEAST_FREQUENCY = 0.02  # an action that is never played is still walked at times
_REACH_EXPONENT = 0.42  # far below 1, as an opponent can steer into rare lines
_RECENCY, _MOST_RECENCY = 0.02, 0.3  # a walk's share in a frequency, if its node is always walked


class Lines:
    """Arrays are by node. `usual` and `chances` change only in `settle`."""

    def __init__(self, tree: PublicTree, breadth: float, whole_last_round: bool) -> None:
        self._tree, self._breadth = tree, breadth
        self._walked_with = np.arange(len(tree.parent))  # the node whose chance each one has
        if whole_last_round:
            last = tree.rounds[-1]
            for node in np.setdiff1d(np.arange(last.first, last.last), last.roots):
                self._walked_with[node] = self._walked_with[tree.parent[node]]
        # Of the action that leads to the node, over all hands that come to its decision.
        self.frequencies = (1 / tree.links.children[tree.parent]).astype(np.float32)
        self.settle()

    def settle(self) -> None:
        # [2, nodes] each seat's mean reach
        self.usual = _reaches(self._tree.links.kind, self._tree.parent, self.frequencies)
        played = (self.usual[0] * self.usual[1])[self._walked_with]
        self.chances = np.minimum(1, self._breadth * played**_REACH_EXPONENT)

    def record(self, nodes: Indices, frequencies: Doubles) -> None:
        """Where walks are rare, each counts for more."""
        shares = np.minimum(_RECENCY / self.chances[self._tree.parent[nodes]], _MOST_RECENCY)
        self.frequencies[nodes] += shares * (frequencies - self.frequencies[nodes])


@kernel
def _reaches(kind: Indices, parent: Indices, frequencies: Floats) -> Doubles:
    reach = np.ones((2, len(kind)))
    for node in range(1, len(kind)):
        above = parent[node]
        reach[0, node], reach[1, node] = reach[0, above], reach[1, above]
        if kind[above] < DEAL:
            reach[kind[above], node] *= min(1, max(frequencies[node], _LEAST_FREQUENCY))
    return reach
