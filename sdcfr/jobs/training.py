"""What a batch script runs: it trains until SLURM says that time is up, and then requeues."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, TypeVar

from chief.backends.slurm import START_SECONDS, allocated_nodes, ray_on_allocation, requeue
from chief.run_folder import RunFolder
from chief.signals import handling
from games.common.errors import TrainingError, UsageError
from sdcfr.api.runs import Outcome, resume_run, start_run
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_arguments, read_mapping
from sdcfr.sweeps.folder import SweepFolder
from sdcfr.sweeps.running import train_one
from sdcfr.sweeps.tasks import sweep_task
from sdcfr.terminal.result_text import printable

Trained = TypeVar("Trained")


class _TimeIsUp(BaseException):
    pass


def run_job(run: str, arguments: Sequence[str]) -> Outcome | None:
    """Train or resume on the allocation. When time is up, it requeues and returns None."""
    folder = RunFolder(Path(run))
    if (task := _array_task()) is not None:
        if folder.marker.exists():
            raise UsageError(f"{run} is one run, which an array cannot resume")
        folder = RunFolder(folder.path / f"task-{task}")
    return _within_the_limit(folder, lambda: _train(folder, arguments))


def run_sweep_task(file: Path, out: Path, name: str) -> None:
    folder = SweepFolder(out)
    trials = folder.trials_of(file)
    if (trial := next((one for one in trials if one.name == name), None)) is None:
        raise UsageError(f"{file} no longer has the run {name}. Write the script again")
    with sweep_task(file.name, trials, trial, folder, _notice):
        if folder.is_done(trial):
            _notice(f"{name} was already done.")
        else:
            run = RunFolder(folder.run(trial))
            _within_the_limit(run, lambda: train_one(trial, trials, folder, _notice))


def _within_the_limit(folder: RunFolder, train: Callable[[], Trained]) -> Trained | None:
    def time_is_up(_number: int) -> NoReturn:
        raise _TimeIsUp

    before = _reached(folder)
    try:
        with handling([signal.SIGUSR1], time_is_up):
            return train()
    except _TimeIsUp:
        if (reached := _reached(folder)) == before:  # it would be requeued for ever
            raise TrainingError(
                "the time limit came before any progress was saved. Raise --time"
            ) from None
    _notice(f"Time is up. Requeueing, to go on from iteration {reached[0]:,}.")
    requeue()
    return None


def _train(folder: RunFolder, arguments: Sequence[str]) -> Outcome:
    config, given = read_arguments(arguments)
    with ray_on_allocation() as address:
        where = {"backend": "ray", "address": address, "cluster.nodes": allocated_nodes()}
        if all(setting.key != "cluster.wait" for setting in given):
            where["cluster.wait"] = START_SECONDS
        given += read_mapping(where)
        task = _array_task() or 0
        if folder.marker.exists():
            kept = [setting for setting in given if not (task and setting.key == "seed")]
            return resume_run(folder.path, kept, quiet=False)
        plan = load_plan(config, given)
        plan = replace(plan, run=plan.run.with_values({"seed": plan.run.seed + task}))
        return start_run(plan, folder.path, quiet=False)


def _array_task() -> int | None:
    """Each task of a job array adds its number to the seed, and has a folder of its own."""
    task = os.environ.get("SLURM_ARRAY_TASK_ID")
    return int(task) if task else None


def _reached(folder: RunFolder) -> tuple[int, int]:
    """The newest checkpoint and average network."""
    return max(folder.checkpoints.stored(), default=0), max(folder.stored("average"), default=0)


def _notice(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
