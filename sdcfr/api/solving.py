"""`solve`: from a spot file or a GAME string to a file that is a PLAYER."""

import math
import os
import pkgutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, overload

from pydantic import BeforeValidator, Field

from cfr.policies.policy_file import Accuracy, encode_policy
from cfr.solvers.iterations import Limits, iterate_within
from cfr.solvers.tabular import TabularSolver
from chief.signals import signals_held
from games.adapters.waiting import quietly
from games.common.compiling import announcing_compiles
from games.common.errors import UsageError
from games.common.settings import Real, Settings, Whole
from games.game import Report
from games.registry import SPOT, EnvBuilder, for_family
from games.tree import CannotEnumerateError
from sdcfr.inputs.game_spec import game_section, parse_game
from sdcfr.inputs.players import files_behind
from sdcfr.inputs.validation import checked_options
from sdcfr.outputs import reserved_file, write_solution
from sdcfr.results import BoardsResult, DryRunResult, FastSolveResult, SolveResult
from sdcfr.terminal.task_display import show_tasks

_BY_RANGES = {"poker": "sdcfr.poker.solving:solve_by_ranges"}  # by family
_FAST = {"poker": "sdcfr.poker.solving:solve_fast"}
_OWN_SOLVER = {"poker": "sdcfr.poker.push_fold:solver_for"}  # of a game, or else None
_DRY_RUN = {"poker": "sdcfr.poker.tree_size:dry_run"}
_MANY_BOARDS = "sdcfr.poker.boards.solving:solve_boards"
_ITERATIONS = 1000
_SPOT_ACCURACY = 0.1
_MOST_ITERATIONS = 100_000  # for an accuracy that is never reached, as may be with rake
_OTHER_NAMES = {
    "cfrplus": "cfr+",
    "lcfr": "linear",
    "linearcfr": "linear",
    "dcfr": "discounted",
    "discountedcfr": "discounted",
}
Solvable = str | os.PathLike[str] | Mapping[str, Any]
Boards = str | os.PathLike[str] | int | Sequence[str] | Mapping[str, float]


def _usual_name(given: Any) -> str:
    name = "".join(letter for letter in str(given).lower() if letter not in " -_")
    return _OTHER_NAMES.get(name, name)


def _without_percent_sign(given: Any) -> Any:
    return given.strip().removesuffix("%") if isinstance(given, str) else given


class _SolveOptions(Settings):
    algorithm: Annotated[
        Literal["cfr", "cfr+", "linear", "discounted"], BeforeValidator(_usual_name)
    ] = "cfr+"
    iterations: Whole | None = Field(default=None, ge=1, le=10**9)
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    accuracy: Annotated[Real | None, BeforeValidator(_without_percent_sign)] = Field(
        default=None, ge=0.001, le=100
    )


@overload
def solve(game: Solvable, *, dry_run: Literal[True], **options: Any) -> DryRunResult: ...


@overload
def solve(game: Solvable, *, boards: Boards, **options: Any) -> BoardsResult: ...


@overload
def solve(game: Solvable, *, fast: Literal[False] = False, **options: Any) -> SolveResult: ...


@overload
def solve(game: Solvable, *, fast: bool, **options: Any) -> SolveResult | FastSolveResult: ...


def solve(  # type: ignore[misc]
    game: Solvable,
    *,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    algorithm: str | None = None,
    iterations: int | str | None = None,
    minutes: float | str | None = None,
    accuracy: float | str | None = None,
    fast: bool = False,
    values: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    boards: Boards | None = None,
    address: str | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> SolveResult | FastSolveResult | DryRunResult | BoardsResult:
    """Run CFR on the whole tree of a spot or a small game, and write its average strategy.

    A spot is a file, or a dict with its keys. `accuracy` is the exploitability to stop at, in
    percent of the starting pot. With `fast`, a flop or a turn is solved down to value networks:
    those we ship, or else `values`. With `boards`, `out` is a folder for a summary of each.
    """
    stops = {"iterations": iterations, "minutes": minutes, "accuracy": accuracy}
    options = checked_options(_SolveOptions, algorithm=algorithm, **stops)
    game = os.fspath(game) if isinstance(game, os.PathLike) else game
    name = options.algorithm if algorithm else "discounted"  # by ranges
    is_limited = options != _SolveOptions(algorithm=options.algorithm)
    _require_suited(out, fast, values, dry_run, boards, address)
    if boards is not None:
        with show_tasks(quiet) as report, announcing_compiles(report):
            return pkgutil.resolve_name(_MANY_BOARDS)(
                game,
                overrides,
                boards,
                algorithm=name,
                limits=_limits(options, is_spot=True),
                is_limited=is_limited,
                fast=fast,
                values=values,
                out=out,
                address=address,
                overwrite=overwrite,
                report=report,
            )
    env = parse_game(game, overrides)
    with quietly(quiet):
        rules, limits = env.build(), _limits(options, env.name == SPOT)
    by_ranges = for_family(_BY_RANGES, rules) if rules.players == 2 else None
    own_solver = (solver_for := for_family(_OWN_SOLVER, rules)) and solver_for(rules)
    if options.accuracy and not (by_ranges or own_solver):
        raise UsageError(
            "accuracy is for a spot file, push or fold, or other heads-up poker with blinds. For"
            " other games, give iterations or minutes"
        )
    if (fast or dry_run) and env.name != SPOT:
        option = "--fast" if fast else "--dry-run"
        raise UsageError(f"{option} is for a spot file, and {env} is a whole game")
    if dry_run:
        with show_tasks(quiet) as report, announcing_compiles(report):
            return for_family(_DRY_RUN, rules)(rules, fast, values)
    assert out is not None
    inputs = files_behind([values or ""], game if isinstance(game, str) else None)
    reserved = reserved_file(out, overwrite, inputs)
    with reserved as path, show_tasks(quiet) as report, announcing_compiles(report):
        rules.report_notes(report)
        if fast:
            return for_family(_FAST, rules)(
                rules, env, name, limits, is_limited, values, path, report
            )
        if own_solver:
            return own_solver(rules, env, options.model_dump(exclude_unset=True), path, report)
        try:
            if not options.accuracy:
                solver = TabularSolver(rules, options.algorithm)
                return _solve_by_table(solver, env, limits, path, report)
        except CannotEnumerateError as error:
            if not by_ranges:
                raise UsageError(
                    f"a tabular solver needs the whole game tree, but {error.reason}. Use"
                    " `sdcfr train`"
                ) from None
        assert by_ranges
        return by_ranges(rules, env, name, limits, path, report)


def _require_suited(
    out: object, fast: bool, values: object, dry_run: bool, boards: object, address: object
) -> None:
    if values is not None and not fast:
        raise UsageError("value networks are used only with --fast")
    if address is not None and boards is None:
        raise UsageError("an address is used only with --boards")
    if dry_run and boards is not None:
        raise UsageError("--dry-run shows one board. In place of --boards, give board=Ks9h4d")
    if out is None and not dry_run:
        raise UsageError(f"give --out, the {'file' if boards is None else 'folder'} to write")


def _limits(options: _SolveOptions, is_spot: bool) -> Limits:
    if options.iterations or options.minutes:
        seconds = 60 * (options.minutes or math.inf)
        return Limits(options.iterations or math.inf, seconds, options.accuracy)
    if options.accuracy or is_spot:
        return Limits(_MOST_ITERATIONS, accuracy=options.accuracy or _SPOT_ACCURACY)
    return Limits(_ITERATIONS)


def _solve_by_table(
    solver: TabularSolver, env: EnvBuilder, limits: Limits, path: Path, report: Report
) -> SolveResult:

    solver.iterate()
    started = time.monotonic()
    with signals_held() as signals:  # what was reached is written, and the stop then follows
        iterate_within(limits, solver.iterate, report, signals)
        spent, policy, is_finished = time.monotonic() - started, solver.policy(), not signals
        result, unit = solver.exploitability(policy), policy.game.unit.name
        table = {"keys": policy.keys, "strategy": policy.strategy}
        facts = game_section(env), [policy.name], solver.iteration
        accuracy = Accuracy(max(0, result.exploitability), unit)
        content = encode_policy(*facts, table, fingerprint=env.fingerprint(), accuracy=accuracy)
        path = write_solution(path, content, is_finished)
        if signals:
            report(f"{path} has the strategy of iteration {solver.iteration:,}, at {accuracy}.", 0)
    figures = list(result.value), result.nash_conv, result.exploitability
    return SolveResult(policy.name, solver.iteration, unit, *figures, str(path), spent)
