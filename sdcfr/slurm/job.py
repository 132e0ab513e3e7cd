"""What a batch script runs: train or resume on the allocation, and requeue when time is up."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from chief.backends.slurm import START_SECONDS, allocated_nodes, ray_on_allocation, requeue
from chief.run_folder import RunFolder
from chief.signals import handling
from games.common.errors import TrainingError
from sdcfr.api.runs import Outcome, resume_run, start_run
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_arguments, read_mapping


class _TimeIsUp(BaseException):
    pass


def run_job(run: str, arguments: Sequence[str]) -> Outcome | None:
    """Returns None if the job is to run again."""

    def time_is_up(_number: int) -> NoReturn:
        raise _TimeIsUp

    folder = RunFolder(Path(run))
    before = _reached(folder)
    try:
        with handling([signal.SIGUSR1], time_is_up):
            return _train(folder, arguments)
    except _TimeIsUp:
        if (reached := _reached(folder)) == before:  # it would be requeued for ever
            raise TrainingError(
                "the time limit came before any progress was saved. Raise --time"
            ) from None
    print(f"Time is up. Requeueing, to go on from iteration {reached[0]:,}.", file=sys.stderr)
    requeue()
    return None


def _train(folder: RunFolder, arguments: Sequence[str]) -> Outcome:
    config, given = read_arguments(arguments)
    with ray_on_allocation() as address:
        where = {"backend": "ray", "address": address, "cluster.nodes": allocated_nodes()}
        if all(setting.key != "cluster.wait" for setting in given):
            where["cluster.wait"] = START_SECONDS
        given += read_mapping(where)
        if folder.marker.exists():
            return resume_run(folder.path, given, quiet=False)
        return start_run(load_plan(config, given), folder.path, quiet=False)


def _reached(folder: RunFolder) -> tuple[int, int]:
    """The newest checkpoint and average network."""
    return max(folder.checkpoints.stored(), default=0), max(folder.stored("average"), default=0)
