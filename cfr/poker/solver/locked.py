"""The locked loss: what a strategy for the first round gives up, if all else is played perfectly.

One seat's first round is locked, and the rest of the game is solved exactly. In a zero-sum game
the two seats' losses add up to the gap between the two solves, so the true value is not needed.
"""

from functools import partial
from typing import NamedTuple

from cfr.parallel import Spread
from cfr.poker.range_policy import RangePolicy
from cfr.poker.solver.by_ranges import RangeSolver
from cfr.poker.walks.walk import Responses
from cfr.solvers.iterations import Limits, iterate_within
from games.game import Report, unreported
from games.poker.table import PokerTable


class LockedLoss(NamedTuple):
    """The mean over seats, in percent of the starting pot."""

    percent: float
    least: float  # the bounds that best responses set, which are strict if the game is zero-sum
    most: float


def locked_loss(
    game: PokerTable,
    policy: RangePolicy,
    limits: Limits,
    spread: Spread = map,
    report: Report = unreported,
) -> LockedLoss:
    """`limits` are for each of the two solves."""
    first, second = (_with_lock(game, policy, seat, limits, spread, report) for seat in (0, 1))
    # What each seat wins when the other is locked, beyond what it wins when it is locked itself.
    gaps = second.played[0] - first.played[0] + first.played[1] - second.played[1]
    gains = [[one.best[seat] - one.played[seat] for seat in (0, 1)] for one in (first, second)]
    to_percent = 100 / game.starting_pot
    percent = to_percent * gaps / 4
    least = percent - to_percent * (gains[0][0] + gains[1][1]) / 2
    most = percent + to_percent * (gains[0][1] + gains[1][0]) / 2
    return LockedLoss(max(0, percent), max(0, least), max(0, most))


def _with_lock(
    game: PokerTable, policy: RangePolicy, seat: int, limits: Limits, spread: Spread, report: Report
) -> Responses:
    def tell(task: str, done: float) -> None:
        report(f"with seat {seat} locked: {task}", done)

    solver = RangeSolver(game, threads=1 if spread is map else None)
    solver.prepare(report, spread)
    solver.fix_first_round(seat, policy)
    iterate = partial(solver.iterate, spread)
    iterate()
    iterate_within(limits, iterate, tell, (), solver.percent_of_pot)
    return solver.responses()
