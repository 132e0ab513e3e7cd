"""`solve` for spots and other heads-up poker: size it up, solve it by ranges, and write it."""

import os
import time
from collections.abc import Callable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from cfr.evaluators.best_response import Exploitability
from cfr.poker.solver.by_ranges import RangeSolver, SolverSize, equity, solve_subgame
from cfr.poker.values.rounds import one_round, solve_round
from cfr.poker.values.solution import (
    USUAL_LIMITS,
    FastSolution,
    fast_tensors,
    first_round,
    why_not_fast,
)
from cfr.poker.values.stakes import LEAST_SIZE, MOST_SIZE
from cfr.poker.walks.walk import Subgame
from cfr.policies.policy_file import Accuracy, encode_policy
from cfr.solvers.iterations import RANGE_VARIANTS, Limits
from chief.signals import signals_held
from games.common.cgroups import free_memory
from games.common.errors import UsageError
from games.game import Report
from games.poker.spot.game import SpotGame
from games.poker.spot.parameters import SEATS, Spot
from games.poker.table import PokerTable
from games.registry import EnvBuilder
from games.tree import CannotEnumerateError
from sdcfr.inputs.game_spec import game_section
from sdcfr.outputs import write_solution
from sdcfr.poker.results import RangeSolveResult, SpotResult
from sdcfr.poker.values import load_values
from sdcfr.results import FastSolveResult

_MEMORY_SHARE = 0.9  # of what is free, which leaves room for the walks and for writing the file
_FEW_HANDS = 20


def solve_by_ranges(
    game: PokerTable, env: EnvBuilder, name: str, limits: Limits, path: Path, report: Report
) -> RangeSolveResult:
    started, needed = time.monotonic(), _require_room(game, env, report)
    with _stops() as signals:
        try:
            solved = solve_subgame(
                game, limits, variant=RANGE_VARIANTS[name], report=report, stops=signals
            )
        except MemoryError:
            raise UsageError(f"{env} needs {needed}, which was refused. {_remedy(game)}") from None
        is_finished = not signals()
        chips, percent = solved.responses(), solved.percent_of_pot()
        spent, tensors = time.monotonic() - started, solved.finish()
        facts, accuracy = (game_section(env), [name]), Accuracy(percent, "% of the pot")
        content = encode_policy(*facts, solved.iteration, tensors, {}, True, accuracy=accuracy)
        path = write_solution(path, content, is_finished)
        reached = f"iteration {solved.iteration:,}, at {accuracy}"
        if signals():
            report(f"{path} has the strategy of {reached}.", 0)
        elif limits.accuracy and percent > limits.accuracy:
            report(f"It ended at {reached}, short of {limits.accuracy:g}%.", 0)
    measured = Exploitability(*chips.times(game.unit.per_payoff / game.scale))
    figures = list(measured.value), measured.nash_conv, measured.exploitability
    fields = name, solved.iteration, game.unit.name, *figures, str(path), spent, percent
    if not isinstance(game, SpotGame):
        return RangeSolveResult(*fields)
    return SpotResult(
        *fields, [value + game.spot.pot / 2 for value in measured.value], equity(game)
    )


def solve_fast(
    game: SpotGame,
    env: EnvBuilder,
    name: str,
    limits: Limits,
    is_limited: bool,
    values: str | os.PathLike[str] | None,
    path: Path,
    report: Report,
) -> RangeSolveResult | FastSolveResult:
    """Unless the user `is_limited` it, it takes the usual iterations. A river needs no network."""
    started, networks = time.monotonic(), load_values(values)
    if len(game.spot.rounds) == 1:
        return solve_by_ranges(game, env, name, limits, path, report)
    if is_limited and limits.accuracy:
        raise UsageError(
            "--fast cannot stop at an accuracy, as it does not know the networks' error. Give"
            " iterations or minutes"
        )
    if reason := why_not_fast(game.rules, game.deck, networks):
        raise UsageError(f"--fast cannot solve {env}, as {reason}")
    subgame = _first_round(game, report)
    limits = limits if is_limited else USUAL_LIMITS[game.spot.board_mask.bit_count()]
    with _stops() as signals:
        solved = solve_round(
            game,
            subgame,
            networks.weights,
            limits,
            variant=RANGE_VARIANTS[name],
            report=report,
            stops=signals,
        )
        is_finished = not signals()
        spent, tensors = time.monotonic() - started, fast_tensors(solved, networks)
        content = encode_policy(game_section(env), [name], solved.iteration, tensors, {}, True)
        path = write_solution(path, content, is_finished)
        if signals():
            report(f"{path} has the strategy of iteration {solved.iteration:,}.", 0)
    chips = FastSolution(game, name, solved.iteration, tensors).estimated_values()
    checks = SpotGame(game.spot.without_bets())
    checked = solve_round(checks, one_round(checks), networks.weights, Limits(1)).responses().played
    value = [one / game.scale for one in chips]
    return FastSolveResult(
        *(name, solved.iteration, game.unit.name, str(path), spent, value),
        ev=[one + game.spot.pot / 2 for one in value],
        equity=[0.5 + one / game.starting_pot for one in checked],
    )


@contextmanager
def _stops() -> Iterator[Callable[[], Sized]]:
    """Once there is a strategy, a signal waits until what was reached is written."""
    with ExitStack() as stack:
        yield cache(lambda: stack.enter_context(signals_held()))


def _first_round(game: SpotGame, report: Report) -> Subgame:
    """State its size, and where the networks are out of their depth."""
    subgame, spot = first_round(game, _MEMORY_SHARE * free_memory()), game.spot
    hands = [len(own.holdings) for own in game.ranges]
    first = f"The {spot.rounds[0]} has {len(subgame.tree.decisions):,} betting decisions"
    notes = [f"{first}, and ranges of {hands[0]:,} and {hands[1]:,} hands.", *_notes(spot)]
    if min(hands) < _FEW_HANDS:
        notes.append("The networks are weakest on ranges of so few hands. Try without --fast.")
    later = [spot.bets.offered(seat, name) for seat in (0, 1) for name in spot.rounds[1:]]
    if any(not LEAST_SIZE <= float(size) <= MOST_SIZE for menu in later for size in menu):
        notes.append(
            f"The networks know later bets of {LEAST_SIZE:.0%} to {MOST_SIZE:.0%} of the pot, and"
            " are much weaker on others."
        )
    for note in notes:
        report(note, 0)
    return subgame


def _require_room(game: PokerTable, env: EnvBuilder, report: Report) -> str:
    """State the tree's size. Returns the memory that it needs, in words."""
    try:
        size = RangeSolver(game).size(free := free_memory())
    except CannotEnumerateError as error:
        raise UsageError(f"{env} is too large: {error.reason}. {_remedy(game)}") from None
    needed = f"{'about' if size.is_listed else 'over'} {_in_units(sum(size.bytes))}"
    stated = f"{_size_text(game, size)}, and needs {needed} of memory"
    if sum(size.bytes) > _MEMORY_SHARE * free:
        raise UsageError(f"{env} has {stated}, but {_in_units(free)} is free. {_remedy(game)}")
    report(f"The tree has {stated}.", 0)
    for note in _notes(game.spot) if isinstance(game, SpotGame) else []:
        report(note, 0)
    return needed


def _size_text(game: PokerTable, size: SolverSize) -> str:
    hands = " and ".join(f"{len(own.holdings):,}" for own in game.ranges)
    boards = f"{sum(size.boards):,} boards" if sum(size.boards) > 1 else "one board"
    over = "" if size.is_listed else "over "
    return f"{size.decisions:,} betting decisions, {over}{boards} and ranges of {hands} hands"


def _remedy(game: PokerTable) -> str:
    if not isinstance(game, SpotGame):
        return "Use `sdcfr train`, or a game with fewer ranks, rounds or bet sizes"
    cuts = "sizes from bets and raises, the small ones and the river's first"
    if len(game.spot.rounds) == 1:
        return f"Cut {cuts}. Or narrow the ranges, or lower the stack"
    return (
        "Add --fast, which solves one round at a time, down to value networks. For an exact solve,"
        f" cut {cuts}. Or narrow the ranges, lower the stack, or start a round later"
    )


def _notes(spot: Spot) -> list[str]:
    """A round that was left out of `bets` is more often a slip than a wish."""
    silent = [
        f"{name} on the {round_}"
        for round_ in spot.rounds
        for seat, name in enumerate(SEATS)
        if not spot.bets.offered(seat, round_) and not spot.all_in
    ]
    return [f"There is no bet size for {', '.join(silent)}."] if silent else []


def _in_units(size: float) -> str:
    return (
        f"{size / 1e9:,.{int(size < 1e11)}f} GB" if size >= 1e9 else f"{max(1, size / 1e6):.0f} MB"
    )
