"""How often each betting line is played, and a random part of the tree that follows from it."""

from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.parameters import MAX_ROUNDS
from games.poker.public.tree import DEAL, FlatTree, PublicTree

_LEAST_FREQUENCY = 0.02  # an action that is never played is still walked at times
_REACH_EXPONENT = 0.42  # far below 1, as an opponent can steer into rare lines
_RECENCY, _MOST_RECENCY = 0.02, 0.3  # a walk's share in a frequency, if its node is always walked


class Subtree(NamedTuple):
    """M nodes, depth first. The R actions of its decisions are its rows, round by round."""

    nodes: Indices  # [M] in the tree
    depth: Indices  # [M]
    boost: Doubles  # [M] one over the chance to go on from here, or 0 where the subtree stops
    row: Indices  # [M] of the action that leads here, or -1
    first_row: Indices  # [M] of a decision that goes on, or -1
    source: Indices  # [2, M] the row of each seat's last action, or -1
    round_rows: Indices  # [MAX_ROUNDS + 1] where each round's begin

    @property
    def decisions(self) -> Indices:
        """Their places among the M, in the order of their rows."""
        places = np.flatnonzero(self.first_row >= 0)
        return places[self.first_row[places].argsort()]


@kernel
def sample_subtree(
    flat: FlatTree, rounds: Indices, parent: Indices, chances: Doubles, rng: np.random.Generator
) -> Subtree:
    """`chances` are by node of the tree, and never rise from parent to child.

    A decision that goes on has all its actions. A deal goes on unless the players are all in.
    """
    found, boost = np.empty((6, len(chances)), np.int64), np.empty(len(chances))
    waiting = [(0, 0, -1, -1, -1)]
    filled, size = np.zeros(MAX_ROUNDS + 1, np.int64), 0
    while waiting:
        node, depth, row, first_source, second_source = waiting.pop()
        kind, child, chance = flat.kind[node], flat.child[node], chances[node]
        can_go_on = kind < DEAL or (kind == DEAL and flat.kind[child] < DEAL)
        given_parent = chance / chances[parent[node]]
        goes_on = can_go_on and rng.random() < given_parent
        first, boost[size] = -1, goes_on / given_parent
        if goes_on and kind == DEAL:
            waiting.append((child, depth + 1, -1, first_source, second_source))
        elif goes_on:
            # Until all are counted, a row holds its round in its lowest digit.
            first = filled[rounds[node] + 1] * MAX_ROUNDS + rounds[node]
            filled[rounds[node] + 1] += flat.children[node]
            for action in range(flat.children[node]):
                own = first + action * MAX_ROUNDS
                if kind:
                    waiting.append((child + action, depth + 1, own, first_source, own))
                else:
                    waiting.append((child + action, depth + 1, own, own, second_source))
        for field, value in enumerate((node, depth, row, first, first_source, second_source)):
            found[field, size] = value
        size += 1
    starts, kept = filled.cumsum(), found[:, :size].copy()
    for field in range(2, 6):
        for at, row in enumerate(kept[field]):
            kept[field, at] = starts[row % MAX_ROUNDS] + row // MAX_ROUNDS if row >= 0 else -1
    return Subtree(kept[0], kept[1], boost[:size].copy(), kept[2], kept[3], kept[4:], starts)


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
        self.frequencies = (1 / tree.flat.children[tree.parent]).astype(np.float32)
        self.settle()

    def settle(self) -> None:
        # [2, nodes] each seat's mean reach
        self.usual = _reaches(self._tree.flat.kind, self._tree.parent, self.frequencies)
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
