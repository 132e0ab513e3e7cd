"""`train`, `load` and `make_game`. Heavy imports wait until needed."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from games.errors import TrainingError, UsageError
from sdcfr.config import dump_plan, load_plan
from sdcfr.game_spec import parse_game
from sdcfr.results import Seconds, TrainResult
from sdcfr.yaml_source import read_mapping

if TYPE_CHECKING:
    from cfr.policy import Policy
    from chief.run_folder import RunFolder
    from chief.settings import Plan
    from games.game import Game
    from sdcfr.display import Display

PathLike = str | os.PathLike[str]


def train(
    config: PathLike | None = None,
    *,
    out: PathLike | None = None,
    quiet: bool = False,
    **overrides: Any,
) -> TrainResult:
    """Train from a preset's name or a YAML file, showing progress on stderr unless `quiet`.

    Overrides are config keys, nested as dicts: `train("leduc", sampler={"traversals": 8000})`.
    """
    if not isinstance(config, str | os.PathLike | None):
        raise UsageError("config is a preset's name or a file. Pass settings as train(**settings)")
    plan = load_plan(config, read_mapping(overrides))
    from sdcfr.display import make_display

    return train_plan(plan, out, make_display(plan, quiet))


def train_plan(plan: Plan, out: PathLike | None, display: Display) -> TrainResult:
    from chief.run_folder import RunFolder
    from sdcfr.next_steps import measure_command
    from sdcfr.task_display import show_tasks

    if out is not None:
        RunFolder.require_free(Path(out).expanduser())  # before the slow imports and tables
    from chief.training import check_plan, run_training

    with show_tasks(display.quiet) as report:
        memory = check_plan(plan, report)
    path, folder = _new_run(plan, out)
    try:
        with display:
            display.begin(path, memory)
            progress, digest = run_training(plan, folder, display)
    except BaseException as error:
        failure = _explained(error)
        if stored := len(folder.stored("advantage")):
            command = measure_command(
                plan, path, "current" if plan.run.policy == "average" else None
            )
            failure.add_note(f"The run is kept up to iteration {stored}: {command}")
        else:
            folder.clear()
        if failure is error:
            raise
        raise failure from error
    seconds = Seconds(progress.traverse_seconds, progress.fit_seconds, progress.seconds)
    counts = progress.iterations, progress.traversals, progress.decisions
    display.finish(path, progress)
    return TrainResult(path, *counts, seconds, digest)


def load(player: PathLike, *, game: str | None = None) -> Policy:
    """The policy of `RUN[@N][:single|average|current]`, or of a bot such as `uniform`."""
    from sdcfr.players import load_players
    from sdcfr.task_display import show_tasks

    with show_tasks() as report:
        return load_players([player], game, report)[0]


def make_game(spec: str) -> Game:
    """A batched game from a string such as `leduc` or `kuhn(players=3)`."""
    return parse_game(spec).build()


def _explained(error: BaseException) -> BaseException:
    """Failures of the machine as messages. Anything else is a bug, and keeps its traceback."""
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):  # torch's words
        return TrainingError(
            "training ran out of memory. Lower the networks' hidden or batch, the memories' sizes,"
            " or sampler.frontier"
        )
    return TrainingError(f"training stopped: {error}") if isinstance(error, OSError) else error


def _new_run(plan: Plan, out: PathLike | None) -> tuple[str, RunFolder]:
    from chief.run_folder import RunExistsError, RunFolder

    if out is not None:
        path = Path(out).expanduser()
        return str(path), RunFolder.create(path, dump_plan(plan))
    name, attempt = f"{plan.env.name}-{time.strftime('%Y%m%d-%H%M%S')}", 1
    while True:
        try:
            return _new_run(plan, Path("runs", name if attempt == 1 else f"{name}-{attempt}"))
        except RunExistsError:
            attempt += 1
