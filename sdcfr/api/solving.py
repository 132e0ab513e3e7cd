"""`solve`: a tabular solver, from a GAME string to a file that is a PLAYER."""

import math
import os
import time
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from games.errors import UsageError
from games.settings import Real, Settings, Whole
from sdcfr.inputs.game_spec import game_section, parse_game
from sdcfr.inputs.validation import checked_options
from sdcfr.outputs import require_new_file, write_output
from sdcfr.results import SolveResult

_ITERATIONS = 1000
_OTHER_NAMES = {
    "cfrplus": "cfr+",
    "lcfr": "linear",
    "linearcfr": "linear",
    "dcfr": "discounted",
    "discountedcfr": "discounted",
}


def _usual_name(given: Any) -> str:
    name = "".join(letter for letter in str(given).lower() if letter not in " -_")
    return _OTHER_NAMES.get(name, name)


class _Options(Settings):
    algorithm: Annotated[
        Literal["cfr", "cfr+", "linear", "discounted"], BeforeValidator(_usual_name)
    ] = "cfr+"
    iterations: Whole | None = Field(default=None, ge=1, le=10**9)
    minutes: Real | None = Field(default=None, gt=0, le=10**7)


def solve(
    game: str,
    *,
    out: str | os.PathLike[str],
    algorithm: str | None = None,
    iterations: int | str | None = None,
    minutes: float | str | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> SolveResult:
    """Run `cfr`, `cfr+`, `linear` or `discounted` on the whole tree, and write its average."""
    options = checked_options(_Options, algorithm=algorithm, iterations=iterations, minutes=minutes)
    env, path = parse_game(game), require_new_file(out, overwrite)
    from cfr.policies.policy_file import encode_policy
    from cfr.solvers.tabular import TabularSolver
    from chief.signals import signals_held
    from games.tree import CannotEnumerateError
    from sdcfr.terminal.task_display import show_tasks

    try:
        solver = TabularSolver(rules := env.build(), options.algorithm)
    except CannotEnumerateError as error:
        raise UsageError(
            f"a tabular solver needs the whole game tree, but {error.reason}. Use `sdcfr train`"
        ) from None
    most = options.iterations or (math.inf if options.minutes else _ITERATIONS)
    seconds = 60 * (options.minutes or math.inf)
    solver.iterate()  # it compiles, so the clock starts after it
    started = time.monotonic()
    with show_tasks(quiet) as report, signals_held() as signals:
        while (done := max(solver.iteration / most, (time.monotonic() - started) / seconds)) < 1:
            if signals:  # what was reached is written, and the stop then follows
                break
            solver.iterate()
            report("solving", done or 1e-9)
        spent, policy = time.monotonic() - started, solver.policy()
        table = {"keys": policy.keys, "strategy": policy.strategy}
        write_output(path, encode_policy(game_section(env), [policy.name], solver.iteration, table))
    result = solver.exploitability(policy)
    figures = list(result.value), result.nash_conv, result.exploitability
    return SolveResult(policy.name, solver.iteration, rules.unit.name, *figures, str(path), spent)
