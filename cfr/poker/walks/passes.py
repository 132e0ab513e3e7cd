"""The two passes over the betting on one board: reaches go down, and values come up.

Reaches and values have a row for each node of the part, and strategies one for each action. A row
has `width` numbers, one for each holding, filled up to whole lanes. All are flat arrays.
"""

from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.common.lanes import LANES, Lanes, if_greater, load, prefetch, splat, store
from games.game import Floats, Indices
from games.poker.public.tree import DEAL, FlatTree, TreePart

PLAYED, BEST, LEARNED = range(3)  # what a seat does at its decisions, on the way up
_NEGLIGIBLE = 1e-18  # what only shrinks is cut to 0, as tiny numbers are very slow
_LEAST_REACH = 1e-28  # likewise, for a product of many unlikely actions
_ROUNDING = 1e-6  # what shares that add up to one may leave
_ROWS_AHEAD = 6  # a table's rows are too short for the processor to foresee them itself


class StrategyTable(NamedTuple):
    """One seat's strategy. All but `table` is for a solver."""

    table: Floats  # probabilities or, if `matched`, weights whose positive parts give them
    matched: bool = False
    plans: Floats = np.empty(0, np.float32)  # if any, sums of the reach after each action
    keep: float = 1.0  # of those sums, before adding to them
    positive: float = 1.0  # factors for regrets by their sign, after adding to them
    negative: float = 1.0
    is_fixed: bool = False  # it is played, whatever the goal


class LockedShares(NamedTuple):
    """Of one seat's hands, on a batch of boards. The rest of a hand plays by the strategy."""

    row: Indices  # [nodes of the part] of a locked decision's first action, or -1; or else empty
    shares: Floats  # [rows, hands] one board after another


NO_LOCKS = LockedShares(np.empty(0, np.int64), np.empty((0, 0), np.float32))


@kernel
def descend(
    flat: FlatTree,
    part: TreePart,
    seat: int,
    strategy: StrategyTable,
    start: int,
    width: int,
    reach: Floats,
    locks: LockedShares | None = None,
) -> None:
    """Fill the seat's `reach` from the roots' rows. Its table for this board is at `start`.

    A solver's tables leave the `locks` out, and a finished strategy has them built in.
    """
    table, plans, keep, zero = strategy.table, strategy.plans, splat(strategy.keep), splat(0)
    ahead = _ROWS_AHEAD * width
    for node in range(part.first, part.last):
        kind, child, count = flat.kind[node], flat.child[node], flat.children[node]
        here, below = (flat.source[seat, node] - part.first) * width, (child - part.first) * width
        if kind == seat:
            first = start + (flat.row[node] - part.first_rows[seat]) * width
            for hand in range(0, width, LANES):
                even, scale = _matching(table, first + hand, count, width, strategy.matched)
                arriving = load(reach, here + hand) * scale
                for action in range(count):
                    at = action * width + hand
                    weight = load(table, first + at)
                    after = arriving * if_greater(weight, zero, weight, even)
                    store(reach, below + at, if_greater(after, splat(_LEAST_REACH), after, zero))
                    prefetch(table, first + at + ahead)
                    if len(plans):
                        prefetch(plans, first + at + ahead)
                        plan = load(plans, first + at) * keep + after
                        store(plans, first + at, if_greater(plan, splat(_NEGLIGIBLE), plan, zero))
            if locks is not None:  # noqa: SIM102 - alone, numba drops it where there are none
                if len(locks.row) and locks.row[node - part.first] >= 0 and strategy.matched:
                    locked = locks.shares[locks.row[node - part.first] :][:count]
                    _lock_reach(locked, start // part.rows[seat], width, reach, here, below)
        elif kind == DEAL and child < part.last:
            for hand in range(0, width, LANES):
                store(reach, below + hand, load(reach, here + hand))


@kernel
def ascend(
    flat: FlatTree,
    part: TreePart,
    seat: int,
    goal: int,
    strategy: StrategyTable,
    start: int,
    width: int,
    values: Floats,
    locks: LockedShares | None = None,
) -> None:
    """Fill the seat's `values` from those of the ends, and of the deals that leave the part."""
    table, zero, ahead = strategy.table, splat(0), _ROWS_AHEAD * width
    positive, negative = splat(strategy.positive), splat(strategy.negative)
    goal = PLAYED if strategy.is_fixed else goal
    is_free_part = strategy.matched or goal == BEST
    for node in range(part.last - 1, part.first - 1, -1):
        child, count = flat.child[node], flat.children[node]
        if not count or child >= part.last:
            continue
        here, below = (node - part.first) * width, (child - part.first) * width
        first = start + (flat.row[node] - part.first_rows[seat]) * width
        acts = flat.kind[node] == seat
        for hand in range(0, width, LANES):
            if not acts or goal == BEST:
                value = load(values, below + hand)
                for action in range(1, count):
                    later = load(values, below + action * width + hand)
                    value = if_greater(later, value, later, value) if acts else value + later
            else:
                even, scale = _matching(table, first + hand, count, width, strategy.matched)
                value = zero
                for action in range(count):
                    weight = load(table, first + action * width + hand)
                    prefetch(table, first + action * width + hand - ahead)
                    later = load(values, below + action * width + hand)
                    value += later * if_greater(weight, zero, weight, even)
                value = value * scale
                for action in range(count if goal == LEARNED else 0):
                    at = action * width + hand
                    regret = load(table, first + at) + (load(values, below + at) - value)
                    owed = if_greater(splat(-_NEGLIGIBLE), regret, regret * negative, zero)
                    store(table, first + at, if_greater(regret, zero, regret * positive, owed))
            store(values, here + hand, value)
        if locks is not None:  # noqa: SIM102
            if len(locks.row) and locks.row[node - part.first] >= 0 and is_free_part:
                locked = locks.shares[locks.row[node - part.first] :][:count]
                _lock_value(locked, start // part.rows[seat], width, values, here, below)


@kernel
def _lock_reach(
    locked: Floats, column: int, width: int, reach: Floats, here: int, below: int
) -> None:
    """From the reach after each action as if all hands were free."""
    for hand in range(0, width, LANES):
        free = _free_share(locked, column + hand)
        for action in range(len(locked)):
            at = below + action * width + hand
            forced = load(reach, here + hand) * load(locked[action], column + hand)
            store(reach, at, forced + free * load(reach, at))


@kernel
def _lock_value(
    locked: Floats, column: int, width: int, values: Floats, here: int, below: int
) -> None:
    """From the value as if all hands were free."""
    for hand in range(0, width, LANES):
        value = _free_share(locked, column + hand) * load(values, here + hand)
        for action in range(len(locked)):
            later = load(values, below + action * width + hand)
            value += later * load(locked[action], column + hand)
        store(values, here + hand, value)


@kernel
def _free_share(locked: Floats, column: int) -> Lanes:
    free = splat(1)
    for action in range(len(locked)):
        free = free - load(locked[action], column)
    return if_greater(free, splat(_ROUNDING), free, splat(0))


@kernel
def _matching(
    table: Floats, first: int, count: int, width: int, matched: bool
) -> tuple[Lanes, Lanes]:
    """What an action without a positive weight gets, and what makes all add up to one."""
    zero, one = splat(0), splat(1)
    if not matched:
        return zero, one
    total = zero
    for action in range(count):
        weight = load(table, first + action * width)
        total += if_greater(weight, zero, weight, zero)
    return if_greater(total, zero, zero, one), one / if_greater(total, zero, total, splat(count))
