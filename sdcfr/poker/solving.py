"""`solve` for spots and other heads-up poker: size it up, solve it by ranges, and write it."""

import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from cfr.evaluators.best_response import Exploitability
from cfr.poker.solver.by_ranges import RangeSolver, SolverSize, equity, solve_subgame
from cfr.policies.policy_file import Accuracy, encode_policy
from cfr.solvers.iterations import Limits
from chief.machine import free_memory
from chief.signals import signals_held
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

_MEMORY_SHARE = 0.9  # of what is free, which leaves room for the walks and for writing the file


def solve_by_ranges(
    game: PokerTable, env: EnvBuilder, name: str, limits: Limits, path: Path, report: Report
) -> RangeSolveResult:
    started, needed = time.monotonic(), _require_room(game, env, report)
    with ExitStack() as stack:
        # Once there is a strategy, a signal waits until what was reached is written.
        signals = cache(lambda: stack.enter_context(signals_held()))
        try:
            solved = solve_subgame(game, limits, variant=name, report=report, stops=signals)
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
    later = ", or start a round later" * (len(game.spot.rounds) > 1)
    return (
        "Cut sizes from bets and raises, the small ones and the river's first. Or narrow the"
        f" ranges, or lower the stack{later}"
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
