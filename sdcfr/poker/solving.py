"""`solve` for spots and other heads-up poker: size it up, solve it by ranges, and write it."""

import time
from pathlib import Path

from cfr.evaluators.best_response import Exploitability
from cfr.parallel import kernel_threads
from cfr.poker.solver.by_ranges import RangeSolver, Size, equity
from cfr.poker.solver.range_table import as_tensors
from cfr.policies.policy_file import encode_policy
from cfr.solvers.iterations import RANGE_VARIANTS, Limits, iterate_within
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
from sdcfr.outputs import write_output
from sdcfr.poker.results import RangeSolveResult, SpotResult

_MEMORY_SHARE = 0.9  # of what is free, which leaves room for the walks and for writing the file


def solve_by_ranges(
    game: PokerTable,
    env: EnvBuilder,
    name: str,
    limits: Limits,
    path: Path,
    report: Report,
) -> RangeSolveResult:
    started = time.monotonic()
    with kernel_threads() as spread:
        try:
            solver = RangeSolver(game, RANGE_VARIANTS[name], spread)
        except CannotEnumerateError as error:
            raise UsageError(f"{env} is too large: {error.reason}. {_remedy(game)}") from None
        _prepare(solver, env, report)
        solver.iterate()
        with signals_held() as signals:  # what was reached is written, and the stop then follows
            iterate_within(limits, solver.iterate, report, signals, solver.percent_of_pot)
            chips, percent = solver.responses(), solver.percent_of_pot()
            spent, tensors = time.monotonic() - started, as_tensors(solver.finish())
            content = encode_policy(game_section(env), [name], solver.iteration, tensors, {}, True)
            write_output(path, content)
            reached = f"iteration {solver.iteration:,}, at {percent:.3g}% of the pot"
            if signals:
                report(f"{path} has the strategy of {reached}.", 0)
            elif limits.accuracy and percent > limits.accuracy:
                report(f"It ended at {reached}, short of {limits.accuracy:g}%.", 0)
        measured = Exploitability(*chips.times(game.unit.per_payoff))
        figures = list(measured.value), measured.nash_conv, measured.exploitability
        fields = name, solver.iteration, game.unit.name, *figures, str(path), spent, percent
        if not isinstance(game, SpotGame):
            return RangeSolveResult(*fields)
        ev = [value + game.spot.pot / 2 for value in chips.played]
        return SpotResult(*fields, ev, equity(game, spread))


def _prepare(solver: RangeSolver, env: EnvBuilder, report: Report) -> None:
    game, free = solver.game, free_memory()
    size = solver.size(free)
    needed = f"{'about' if size.is_listed else 'over'} {_in_units(sum(size.bytes))}"
    stated = f"{_size_text(game, size)}, and needs {needed} of memory"
    if sum(size.bytes) > _MEMORY_SHARE * free:
        raise UsageError(f"{env} has {stated}, but {_in_units(free)} is free. {_remedy(game)}")
    report(f"The tree has {stated}.", 0)
    for note in _notes(game.spot) if isinstance(game, SpotGame) else []:
        report(note, 0)
    try:
        solver.prepare(report)
    except MemoryError:
        raise UsageError(f"{env} needs {needed}, which was refused. {_remedy(game)}") from None


def _size_text(game: PokerTable, size: Size) -> str:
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
