"""`solve` for spots and other heads-up poker: size it up, solve it by ranges, and write it."""

import os
import time
from collections.abc import Callable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from cfr.evaluators.best_response import Exploitability
from cfr.poker.values.solution import estimated_values, fast_tensors
from cfr.policies.policy_file import Accuracy, encode_policy
from cfr.solvers.iterations import Limits
from chief.signals import signals_held
from games.common.errors import UsageError
from games.game import Report
from games.poker.spot.game import SpotGame
from games.poker.table import PokerTable
from games.registry import EnvBuilder
from sdcfr.inputs.game_spec import game_section
from sdcfr.outputs import write_solution
from sdcfr.poker.results import RangeSolveResult, SpotResult
from sdcfr.poker.spot_method import SpotMethod
from sdcfr.poker.tree_size import felt_locks, in_units, remedy, require_room
from sdcfr.results import FastSolveResult, game_lines, with_fields
from sdcfr.terminal.result_text import figure


def solve_by_ranges(
    game: PokerTable, env: EnvBuilder, name: str, limits: Limits, path: Path, report: Report
) -> RangeSolveResult | FastSolveResult:
    return _solve(game, env, SpotMethod(name, limits), path, report)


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
    method = SpotMethod(name, limits).made_fast(game, is_limited, values)
    return _solve(game, env, method, path, report)


def _solve(
    game: PokerTable, env: EnvBuilder, method: SpotMethod, path: Path, report: Report
) -> RangeSolveResult | FastSolveResult:
    """With locks, a second solve without them tells what they cost. It gets half of any time."""
    needed, limits = require_room(game, str(env), method, report), method.limits
    if compares := bool(felt_locks(game, method)):
        method = method._replace(limits=limits._replace(seconds=limits.seconds / 2))
    try:
        result = (_fast if method.networks else _exact)(game, env, method, path, report)
    except MemoryError:
        refused = f"{env} needs about {in_units(needed)}, which was refused"
        raise UsageError(f"{refused}. {remedy(game)}") from None
    if not compares:
        return result
    assert isinstance(game, SpotGame)
    assert isinstance(result, SpotResult | FastSolveResult)
    report(f"{result.file} is written. It is now solved without the locks, to compare the EVs.", 0)
    free = game.as_ev(method.value(method.solve(game.with_locks(()), report)))
    change = [locked - unlocked for locked, unlocked in zip(result.ev, free, strict=True)]
    line = (
        f"oop {figure(change[0], '+')}, ip {figure(change[1], '+')} chips, from the EV without them"
    )
    fields = {"ev_without_locks": free, "ev_change": change}
    return with_fields(result, fields, [*game_lines(result), ("by the locks", line)])


def _exact(
    game: PokerTable, env: EnvBuilder, method: SpotMethod, path: Path, report: Report
) -> RangeSolveResult:
    started, name, wanted = time.monotonic(), method.algorithm, method.limits.accuracy
    with _stops() as signals:
        solved = method.solve(game, report, signals)
        is_finished = not signals()
        chips, percent = solved.responses(), solved.percent_of_pot()
        spent, tensors = time.monotonic() - started, solved.finish()
        facts, accuracy = (game_section(env), [name]), Accuracy(percent, "% of the pot")
        content = encode_policy(*facts, solved.iteration, tensors, {}, True, accuracy=accuracy)
        path = write_solution(path, content, is_finished)
        reached = f"iteration {solved.iteration:,}, at {accuracy}"
        if signals():
            report(f"{path} has the strategy of {reached}.", 0)
        elif wanted and percent > wanted:
            report(f"It ended at {reached}, short of {wanted:g}%.", 0)
    measured = Exploitability(*chips.times(game.unit.per_payoff / game.scale))
    figures = list(measured.value), measured.nash_conv, measured.exploitability
    fields = name, solved.iteration, game.unit.name, *figures, str(path), spent, percent
    if not isinstance(game, SpotGame):
        return RangeSolveResult(*fields)
    return SpotResult(*fields, game.as_ev(measured.value), method.equity(game))


def _fast(
    game: PokerTable, env: EnvBuilder, method: SpotMethod, path: Path, report: Report
) -> FastSolveResult:
    assert isinstance(game, SpotGame)
    assert method.networks
    started, name = time.monotonic(), method.algorithm
    with _stops() as signals:
        solved = method.solve(game, report, signals)
        is_finished = not signals()
        spent, tensors = time.monotonic() - started, fast_tensors(solved, method.networks)
        content = encode_policy(game_section(env), [name], solved.iteration, tensors, {}, True)
        path = write_solution(path, content, is_finished)
        if signals():
            report(f"{path} has the strategy of iteration {solved.iteration:,}.", 0)
    value = estimated_values(game, tensors, method.networks)
    facts = name, solved.iteration, game.unit.name, str(path), spent, value
    return FastSolveResult(*facts, ev=game.as_ev(value), equity=method.equity(game))


@contextmanager
def _stops() -> Iterator[Callable[[], Sized]]:
    """Once there is a strategy, a signal waits until what was reached is written."""
    with ExitStack() as stack:
        yield cache(lambda: stack.enter_context(signals_held()))
