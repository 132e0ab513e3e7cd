"""Regrets on sampled boards, for H holdings a seat on each of B.

A board is dealt whole, so the public tree is walked in one go. Plays and results are [B * H, W],
and `columns` tells which of the W belongs to each of a seat's rows in the tree.
"""

from typing import NamedTuple

import numpy as np

from cfr.poker.walks.ends import Hands, value_ends
from cfr.poker.walks.passes import PLAYED, StrategyTable, ascend, descend
from games.common.compiling import kernel
from games.common.lanes import aligned, padded
from games.game import Floats, Indices
from games.poker.public.tree import FlatTree, TreePart


class Seat(NamedTuple):
    holdings: Indices  # [B, H] in the order of `sorted_holdings`
    ranks: Indices
    play: Floats
    columns: Indices


@kernel
def sampled_regrets(
    flat: FlatTree, part: TreePart, seat: int, own: Seat, other: Seat
) -> tuple[Floats, Floats, Floats]:
    """The seat's regrets, the other's reach after each of its actions, and its mean at each node.

    Regrets are summed over the other's holdings.
    """
    (boards, hands), nodes = own.holdings.shape, part.last
    width, twins = padded(hands), np.arange(hands)
    regrets, plans = np.zeros_like(own.play), np.zeros_like(other.play)
    mean_reach = np.zeros(nodes, np.float32)
    reach, values = aligned(nodes * width), aligned(nodes * width)
    table = np.zeros(max(part.rows) * width, np.float32)
    play = StrategyTable(table, False, table[:0], 1.0, 1.0, 1.0)
    for hand in range(width):
        reach[hand] = hand < hands
    for board in range(boards):
        first = board * hands
        _fill(table, other, first, hands)
        descend(flat, part, 1 - seat, play, 0, width, reach)
        mine = Hands(own.holdings[board], own.ranks[board], twins)
        theirs = Hands(other.holdings[board], other.ranks[board], twins)
        value_ends(flat, part, seat, mine, theirs, reach, values)
        _fill(table, own, first, hands)
        ascend(flat, part, seat, PLAYED, play, 0, width, values)
        for node in range(nodes):
            if flat.kind[node] == seat:
                start = flat.source[1 - seat, node] * width
                mean_reach[node] += reach[start : start + hands].sum() / (boards * hands)
            for action in range(flat.children[node] if flat.kind[node] < 2 else 0):
                row, below = flat.row[node] + action, (flat.child[node] + action) * width
                if flat.kind[node] == seat:
                    for hand in range(hands):
                        gain = values[below + hand] - values[node * width + hand]
                        regrets[first + hand, own.columns[row]] = gain
                else:
                    for hand in range(hands):
                        plans[first + hand, other.columns[row]] = reach[below + hand]
    return regrets, plans, mean_reach


@kernel
def _fill(table: Floats, seat: Seat, first: int, hands: int) -> None:
    for row, column in enumerate(seat.columns):
        target = table[row * padded(hands) :]
        for hand in range(hands):
            target[hand] = seat.play[first + hand, column]
