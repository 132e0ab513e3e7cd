"""Solving the rest of a hand from the start of a round, between the ranges that get there."""

from collections.abc import Iterator, Sequence, Sized
from contextlib import suppress
from typing import NamedTuple

from cfr.poker.range_policy import RangePolicy
from cfr.poker.solver.by_ranges import RangeSolver, solve_subgame
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.study.ranges import TableRanges
from cfr.poker.values.networks import ValueNetworks
from cfr.poker.values.rounds import solve_round
from cfr.poker.values.solution import (
    USUAL_LIMITS,
    FastSolution,
    fast_tensors,
    first_round,
    why_not_fast,
)
from cfr.solvers.iterations import Limits
from games.common.errors import UsageError
from games.game import Indices, Report
from games.poker.engine.betting import Rules
from games.poker.public.symmetry import Range
from games.poker.real.heads_up import first_to_act, from_here, keep_one_size
from games.poker.spot.game import FromBoard
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

_LIMITS = Limits(iterations=2000, accuracy=0.5)
_RARE = 0.01  # of the weight of a range's most frequent holding
_QUICK_BYTES = 300e6  # a larger tree gets fewer sizes


class Resolved(NamedTuple):
    policy: RangePolicy  # of a game that starts there
    seats: list[int]  # at the table, of that game's two
    percent_of_pot: float | None  # it is not known if the solve stops at value networks
    menu: str  # what was left out, if anything


def resolve(
    game: PokerTable,
    table: TableRanges,
    networks: ValueNetworks,
    most_bytes: float,
    report: Report,
    stops: Sized,
) -> Resolved | None:
    """None if `stops` gets an entry first."""
    real = table.real
    seats = sorted(real.live, key=lambda seat: seat != first_to_act(real))
    rules = from_here(real, seats, int(game.rules["first_board"]) + sum(table.board))
    ranges = [_common(table.ranges[seat], table.peaks[seat]) for seat in seats]
    if not (ranges[0].holdings[:, None] & ranges[1].holdings == 0).any():
        raise UsageError("These two ranges cannot meet, as they hold each other's cards.")
    if rules["rounds"] > 2 and not why_not_fast(rules, game.deck, networks):
        rest = FromBoard(rules, game.deck, ranges)
        solved = solve_round(
            rest,
            first_round(rest, most_bytes),
            networks.weights,
            USUAL_LIMITS[3],
            report=report,
            stops=lambda: stops,
        )
        fast = FastSolution(rest, "solved", solved.iteration, fast_tensors(solved, networks))
        return None if stops else Resolved(fast, seats, None, "Later rounds are solved when shown.")
    rest, menu = _bearable(rules, game.deck, ranges, most_bytes)
    solved = solve_subgame(rest, _LIMITS, report=report, stops=lambda: stops)
    if stops:
        return None
    policy = RangeTable(rest, "solved", solved.iteration, solved.finish())
    return Resolved(policy, seats, solved.percent_of_pot(), menu)


def _common(own: Range, peak: float) -> Range:
    """In its true weights, unless those are so small that the solver would drop them."""
    holdings, weights = own.only(own.weights >= _RARE)
    return Range(holdings, weights * max(peak, 1e-6))


def _bearable(
    rules: Rules, deck: Indices, ranges: Sequence[Range], most_bytes: float
) -> tuple[FromBoard, str]:
    """With the first menu that is quick, or else the smallest."""
    found, size = None, float("inf")
    for thinned, menu in _menus(rules):
        with suppress(CannotEnumerateError):
            rest = FromBoard(thinned, deck, ranges)
            if (needed := sum(RangeSolver(rest).size(most_bytes).bytes)) < size:
                found, size = (rest, menu), needed
        if size <= _QUICK_BYTES:
            break
    if not found or size > most_bytes:
        raise UsageError(
            f"Solving from here needs more than the {most_bytes / 1e9:.1f} GB that can be spared."
            " Start a round later, or in a larger pot."
        )
    return found


def _menus(rules: Rules) -> Iterator[tuple[Rules, str]]:
    yield rules.copy(), ""
    for round_ in range(1, rules["rounds"]):
        keep_one_size(rules, round_, raising=False)
        keep_one_size(rules, round_, raising=True)
    yield rules.copy(), "Later rounds have one size to bet, and one to raise."
    rules["offered"][1:, :, 1] = 0
    keep_one_size(rules, 0, raising=True)
    yield rules.copy(), "This round has one size to raise, and later ones have none."
    rules["all_in"] = False
    yield rules, "This round has one size to raise, later ones have none, and all-in is left out."
