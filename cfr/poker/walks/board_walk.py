"""One round of betting on a batch of boards, for the values of one seat.

Between rounds, reaches and values have a row for each root and a column for each holding of the
range. On a board they have only the holdings that it leaves, in their order there.
"""

from typing import NamedTuple

import numpy as np

from cfr.poker.walks.boards import SeatHands, hands_on
from cfr.poker.walks.ends import value_ends
from cfr.poker.walks.passes import LockedShares, StrategyTable, ascend, descend
from games.common.compiling import kernel
from games.common.lanes import aligned, padded
from games.game import Doubles, Floats, Indices
from games.poker.public.tree import FlatTree, TreePart


class BettingRound(NamedTuple):
    flat: FlatTree
    part: TreePart
    seat: int
    own: SeatHands
    other: SeatHands
    own_strategy: StrategyTable  # its tables hold one board after another
    other_strategy: StrategyTable
    own_locks: LockedShares
    other_locks: LockedShares


class NodeRows(NamedTuple):
    """With a row for each node of the round."""

    reach: Floats  # the other seat's
    values: Floats


@kernel
def walk_last_round(
    round_: BettingRound, goals: Indices, chances: Doubles, arriving: Floats, sums: Floats
) -> None:
    """Add each board's values at the roots, times its chance, to `sums`, which are by goal."""
    rows = make_rows(round_)
    for board, chance in enumerate(chances):
        enter(round_, board, arriving, rows)
        for index, goal in enumerate(goals):
            leave(round_, board, goal, chance, rows, sums[index])


@kernel
def make_rows(round_: BettingRound) -> NodeRows:
    nodes = round_.part.last - round_.part.first
    own, other = padded(len(round_.own.holdings)), padded(len(round_.other.holdings))
    return NodeRows(aligned(nodes * other), aligned(nodes * own))


@kernel
def enter(round_: BettingRound, board: int, arriving: Floats, rows: NodeRows) -> None:
    """Bring the other seat's reach down from the roots, and value the ends."""
    flat, part, seat, own, other = round_[:5]
    bring_down(round_, board, arriving, rows)
    hands = hands_on(own, board), hands_on(other, board)
    value_ends(flat, part, seat, *hands, rows.reach, rows.values)


@kernel
def bring_down(round_: BettingRound, board: int, arriving: Floats, rows: NodeRows) -> None:
    flat, part, seat, _, other, _, strategy, _, locks = round_
    start, count = other.starts[board], other.counts[board]
    places, width = other.places[start : start + count], padded(count)
    for index, root in enumerate(part.roots):
        source, target = arriving[index], rows.reach[(root - part.first) * width :]
        for hand in range(count):
            target[hand] = source[np.uint16(places[hand])]
        for hand in range(count, width):
            target[hand] = 0
    descend(flat, part, 1 - seat, strategy, start * part.rows[1 - seat], width, rows.reach, locks)


@kernel
def leave(
    round_: BettingRound, board: int, goal: int, chance: float, rows: NodeRows, sums: Floats
) -> None:
    """Bring the values up to the roots, and add them to `sums`."""
    flat, part, seat, own, _, strategy, _, locks, _ = round_
    start, count = own.starts[board], own.counts[board]
    places, width = own.places[start : start + count], padded(count)
    ascend(flat, part, seat, goal, strategy, start * part.rows[seat], width, rows.values, locks)
    for index, root in enumerate(part.roots):
        source, target = rows.values[(root - part.first) * width :], sums[index]
        for hand in range(count):
            target[np.uint16(places[hand])] += np.float32(chance) * source[hand]


@kernel
def reach_at_deals(round_: BettingRound, rows: NodeRows) -> Floats:
    """What arrives at the next round, from a batch of one board."""
    flat, part, seat, _, other = round_[:5]
    reach = np.zeros((len(part.deals), len(other.holdings)), np.float32)
    for index, deal in enumerate(part.deals):
        start = (flat.source[1 - seat, deal] - part.first) * other.starts[1]
        for hand in range(other.counts[0]):
            reach[index, other.places[hand]] = rows.reach[start + hand]
    return reach


@kernel
def value_deals(round_: BettingRound, later: Doubles, rows: NodeRows) -> None:
    """Take the next round's sums. A board there stood for others, so twins share their mean."""
    part, own = round_.part, round_.own
    count, width = own.counts[0], own.starts[1]
    for index, deal in enumerate(part.deals):
        total, members = np.zeros(count), np.zeros(count)
        for hand in range(count):
            total[own.twins[hand]] += later[index, own.places[hand]]
            members[own.twins[hand]] += 1
        target = rows.values[(deal - part.first) * width :]
        for hand in range(width):
            target[hand] = total[own.twins[hand]] / members[own.twins[hand]] if hand < count else 0
