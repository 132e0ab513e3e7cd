"""Starting and resuming a run. Each returns the result, and the lines that sum it up."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from arena.llm.settings import ModelSettings
from arena.pool import Opponent, Pool, require_suitable
from cfr.policies.bots import bot_named
from cfr.policies.outside import Outsider
from chief.checkpoints import Checkpoint
from chief.progress import Callback
from chief.run_folder import RunExistsError, RunFolder
from chief.settings import Plan, RunSettings
from games.common.errors import TrainingError, UntrustedError, UsageError
from games.fingerprint import require_unchanged
from sdcfr.inputs.config import dump_plan, resumed_plan
from sdcfr.inputs.game_spec import game_section
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import find_player
from sdcfr.inputs.yaml_source import Setting
from sdcfr.outputs import new_run_path, require_lasting
from sdcfr.results import Seconds, TrainResult
from sdcfr.terminal.display import Display, clock, make_display
from sdcfr.terminal.next_steps import measure_command, resume_command
from sdcfr.terminal.result_text import counted
from sdcfr.terminal.task_display import show_tasks

if TYPE_CHECKING:
    from chief.plan_check import CheckedPlan

Outcome = tuple[TrainResult, list[str]]


def start_run(
    plan: Plan, out: str | os.PathLike[str] | None, quiet: bool, callback: Callback | None = None
) -> Outcome:
    if out is not None:
        require_lasting(Path(out).expanduser())
        RunFolder.require_free(Path(out).expanduser())  # before the slow imports and tables
    checked, pool = _check(plan, quiet)
    path, folder = _new_run(plan := checked.plan, pool, out)
    display = make_display(plan, quiet)
    with folder.locked():
        try:
            return _train(checked, pool, path, folder, Checkpoint(), display, callback)
        except BaseException:
            if not folder.stored("advantage"):
                folder.clear()
            raise


def resume_run(
    run: str | os.PathLike[str],
    overrides: Iterable[Setting],
    quiet: bool,
    network: Networks = None,
    callback: Callback | None = None,
) -> Outcome:
    path = str(Path(run).expanduser())
    folder = RunFolder.open(Path(path))
    require_lasting(folder.path)
    plan = resumed_plan(folder.config, overrides, network)
    display = make_display(plan, quiet)
    with folder.locked():
        start = folder.checkpoints.newest(display.notice)
        done = f"{counted(start.iteration, 'iteration')} in {clock(start.progress.seconds)}"
        if plan.run.iterations is not None and plan.run.iterations < start.iteration:
            raise UsageError(f"iterations is a total, and {path} has already trained {done}")
        if is_complete(start, plan.run):
            advice = "To go on, raise minutes or iterations, which are totals for the whole run."
            return _result(path, start), [f"{path} is complete, with {done}.", advice]
        return _train(*_check(plan, quiet, folder), path, folder, start, display, callback)


def _check(plan: Plan, quiet: bool, resumed: RunFolder | None = None) -> tuple[CheckedPlan, Pool]:
    from chief.plan_check import check_plan, for_this_system, require_same_parts
    from chief.sizing import sized

    with show_tasks(quiet) as report:
        if resumed:
            require_unchanged(plan.env.build(), resumed.fingerprint, str(resumed.path))
            require_same_parts(plan, resumed, report)
        checked = check_plan(sized(for_this_system(plan, report), report), report)
    return checked, gather_pool(plan, resumed)


def is_complete(start: Checkpoint, run: RunSettings) -> bool:
    out_of_time = run.minutes is not None and 60 * run.minutes <= start.progress.seconds
    used_up = out_of_time or run.iterations == start.iteration
    return start.finished is not None and (start.finished == run.limits or used_up)


def _train(
    checked: CheckedPlan,
    pool: Pool,
    path: str,
    folder: RunFolder,
    start: Checkpoint,
    display: Display,
    callback: Callback | None,
) -> Outcome:
    from chief.recovery import run_training

    try:
        with display:
            display.begin(path, start.progress)
            config = dump_plan(checked.plan)
            end = run_training(checked, pool, config, folder, start, display, callback)
    except BaseException as error:
        failure = _explained(error)
        with suppress(OSError):
            _say_what_is_kept(failure, checked.plan, path, folder)
        if failure is error:
            raise
        raise failure from error
    return _result(path, end), display.summary(path, end.progress)


def _result(path: str, end: Checkpoint) -> TrainResult:
    progress = end.progress
    seconds = Seconds(progress.traverse_seconds, progress.fit_seconds, progress.seconds)
    counts = progress.iterations, progress.traversals, progress.decisions
    return TrainResult(path, *counts, seconds, end.ledger.digest)


def _say_what_is_kept(failure: BaseException, plan: Plan, path: str, folder: RunFolder) -> None:
    if stored := max(folder.stored("advantage"), default=0):
        command = measure_command(plan, path, "current" if plan.run.policy == "average" else None)
        failure.add_note(f"The run is kept up to iteration {stored}: {command}")
        for saved in folder.checkpoints.stored()[-1:]:
            failure.add_note(f"To go on from iteration {saved}: {resume_command(plan, path)}")


def _explained(error: BaseException) -> BaseException:
    """Failures of the machine as messages. Anything else is a bug, and keeps its traceback."""
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):  # torch's words
        return TrainingError(
            "training ran out of memory. Lower the networks' hidden or batch, the memories' sizes,"
            " or sampler.frontier"
        )
    if "CUDA out of memory" in str(error):
        return TrainingError("a GPU ran out of memory. Lower learners, or the hidden or batch")
    return TrainingError(f"training stopped: {error}") if isinstance(error, OSError) else error


def _new_run(plan: Plan, pool: Pool, out: str | os.PathLike[str] | None) -> tuple[str, RunFolder]:
    from chief.plan_check import fingerprint_of_parts

    if out is None:
        while True:
            with suppress(RunExistsError):  # another command took the name
                return _new_run(plan, pool, new_run_path(plan.env))
    path = Path(out).expanduser()
    fingerprints = plan.env.fingerprint(), fingerprint_of_parts(plan)
    return str(path), RunFolder.create(path, dump_plan(plan), _pool_files(pool), *fingerprints)


def gather_pool(plan: Plan, run: RunFolder | None = None) -> Pool:
    """From the players that the config names, or from a run's copies: the originals may change."""
    settings, opponents = plan.run.matchmaker, {}
    require_suitable(settings, plan.env.build().players)
    for place, entry in enumerate(settings.pool):
        player = entry.player if not run or bot_named(entry.player) else str(run.opponent(place))
        try:
            opponents[entry.key] = _opponent(player, plan)
            opponents[entry.key]()  # here, a damaged one stops the run before anything is written
        except UntrustedError as error:
            raise UntrustedError(
                f"the pool's {entry.key} cannot play. A pool runs only the code that this run names"
                f" as its own game or network: {error.reason}"
            ) from None
        except UsageError as error:
            raise UsageError(f"the pool's {entry.key} cannot play: {error}") from None
    return Pool(settings, opponents)


def _pool_files(pool: Pool) -> dict[int, bytes]:
    sources = (one.source for one in pool.opponents.values() if isinstance(one, Opponent))
    return {place: source for place, source in enumerate(sources) if isinstance(source, bytes)}


def _opponent(player: str, plan: Plan) -> Opponent:
    env, source, *_ = find_player(player, plan.env)
    if isinstance(source, ModelSettings):
        raise UsageError("a language model is far too slow to train against")
    if isinstance(source, Outsider):
        raise UsageError("a run keeps a copy of each opponent, and it keeps no code")
    content = source if isinstance(source, str) else source.encode(game_section(env))
    return Opponent(env, content, plan.algorithm.own_networks)
