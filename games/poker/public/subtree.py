"""A random part of the public tree, in which each node has a known chance to be walked."""

from typing import NamedTuple

import numpy as np

from games.compiling import kernel
from games.game import Doubles, Indices
from games.poker.parameters import MAX_ROUNDS
from games.poker.public.tree import DEAL, Links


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
    links: Links, rounds: Indices, parent: Indices, chances: Doubles, rng: np.random.Generator
) -> Subtree:
    """`chances` are by node of the tree, and never rise from parent to child.

    A decision that goes on has all its actions. A deal goes on unless the players are all in.
    """
    found, boost = np.empty((6, len(chances)), np.int64), np.empty(len(chances))
    waiting = [(0, 0, -1, -1, -1)]
    filled, size = np.zeros(MAX_ROUNDS + 1, np.int64), 0
    while waiting:
        node, depth, row, first_source, second_source = waiting.pop()
        kind, child, chance = links.kind[node], links.child[node], chances[node]
        can_go_on = kind < DEAL or (kind == DEAL and links.kind[child] < DEAL)
        given_parent = chance / chances[parent[node]]
        goes_on = can_go_on and rng.random() < given_parent
        first, boost[size] = -1, goes_on / given_parent
        if goes_on and kind == DEAL:
            waiting.append((child, depth + 1, -1, first_source, second_source))
        elif goes_on:
            # Until all are counted, a row holds its round in its lowest digit.
            first = filled[rounds[node] + 1] * MAX_ROUNDS + rounds[node]
            filled[rounds[node] + 1] += links.children[node]
            for action in range(links.children[node]):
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
