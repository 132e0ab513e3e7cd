"""`sdcfr slurm`: the batch script, and the job that it runs."""

import os
import re
import secrets
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from chief.backends.slurm import START_SECONDS, allocated_nodes, ray_on_allocation, requeue
from chief.run_folder import RunFolder
from chief.signals import handling
from games.common.errors import TrainingError, UsageError
from sdcfr.api.runs import Outcome, resume_run, start_run
from sdcfr.inputs.config import load_plan, resumed_plan
from sdcfr.inputs.layers import as_layer
from sdcfr.inputs.own_code import as_override
from sdcfr.inputs.yaml_source import Setting, read_arguments, read_mapping
from sdcfr.outputs import new_run_path

_COUNT = "[1-9][0-9]{0,5}", "a whole number from 1"
_NAME = r"[\w.,+@-]+", "a name of letters, digits and . , + @ -"
# sbatch has quoting rules of its own, so what would need them is refused.
_FORMS = {
    "nodes": _COUNT,
    "cpus": _COUNT,
    "gpus": (r"([\w.-]+:)?[1-9][0-9]{0,2}", "a number from 1, or TYPE:NUMBER"),
    "memory": ("[0-9]{1,9} ?([KMGT](i?B)?)?", "a whole size such as 16G"),
    "time": ("([0-9]{1,4}-)?[0-9]{1,6}(:[0-9]{1,2}){0,2}", "minutes, H:MM:SS or D-H:MM:SS"),
    "margin": ("[1-9][0-9]{0,4}", "a whole number of seconds from 1"),
    "partition": _NAME,
    "account": _NAME,
    "sbatch": (r"--[a-z][a-z-]*(=[^\s\"'\\#]+)?", "--option or --option=value, with no space"),
}
_SIGNAL_SLACK = 60  # SLURM may send a signal this much early


@dataclass(frozen=True)
class Allocation:
    """As typed. `cpus`, `gpus` and `memory` are for each node."""

    nodes: str
    cpus: str
    gpus: str | None
    memory: str | None
    time: str
    margin: str | None
    partition: str | None
    account: str | None
    sbatch: Sequence[str]

    def __post_init__(self) -> None:
        for name, (pattern, form) in _FORMS.items():
            given = getattr(self, name)
            for value in [given] if isinstance(given, str) else given or []:
                if not re.fullmatch(pattern, value, re.ASCII | re.IGNORECASE):
                    raise UsageError(f"--{name} must be {form}, not {value!r}")

    def directives(self) -> list[str]:
        options = {
            "nodes": self.nodes,
            "ntasks-per-node": "1",
            "cpus-per-task": self.cpus,
            "gres": self.gpus and f"gpu:{self.gpus}",
            "mem": self.memory and re.sub(" |I?B", "", self.memory.upper()),
            "time": self.time,
            "partition": self.partition,
            "account": self.account,
            "signal": f"B:USR1@{self._margin()}",
            "open-mode": "append",
        }
        given = [f"--{name}={value}" for name, value in options.items() if value]
        return [*given, "--requeue", "--no-kill", *self.sbatch]

    def _margin(self) -> int:
        limit = time_limit_seconds(self.time)
        margin = int(self.margin or min(300, max(30, limit // 4)))
        if margin > 65_535:
            raise UsageError(f"--margin must be at most 65,535 seconds, not {margin:,}")
        if limit <= margin + _SIGNAL_SLACK:
            raise UsageError(
                f"--time {self.time} leaves no time to train: it must be more than a minute above"
                f" the --margin of {margin} seconds. A plain number is minutes, and 1:30 is 90"
                " seconds"
            )
        return margin


def time_limit_seconds(text: str) -> int:
    """As sbatch reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    days, dash, clock = text.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    units = (3600, 60, 1) if dash or len(parts) == 3 else (60, 1)
    return 86_400 * int(days or 0) + sum(n * unit for n, unit in zip(parts, units, strict=False))


def batch_script(arguments: Sequence[str], out: str | None, asked: Allocation) -> tuple[str, str]:
    """The script, and the folder of its run. The config is checked now, not hours from now."""
    config, given = read_arguments(arguments)
    keys = {setting.key.removesuffix(".name") for setting in given}
    if taken := keys & {"address", "backend", "cluster.nodes"}:
        raise UsageError(f"a SLURM job sets {min(taken)} itself: leave it out")
    added = [] if "learners" in keys else ["learners=auto"]
    added += ["device=cuda"] if asked.gpus and "device" not in keys else []
    given += [Setting("address", "auto", ""), Setting("backend", "ray", "")]

    if config is not None and (folder := RunFolder(Path(config).expanduser())).marker.is_file():
        if out is not None:
            raise UsageError(f"{config} is a run, and goes on in its own folder: leave out --out")
        if any(option.startswith("--array") for option in asked.sbatch):
            raise UsageError(f"{config} is one run, which an array cannot resume")
        plan = resumed_plan(RunFolder.open(folder.path).config, given)
        run, arguments = str(folder.path), arguments[1:]
    else:
        plan = load_plan(config, given)
        # The folder appears when the job starts, so a sweep's names must differ by themselves.
        path = new_run_path(plan.env, f"-{secrets.token_hex(2)}") if out is None else Path(out)
        run = str(path.expanduser().absolute())
        RunFolder.require_free(Path(run))
        # A resumed run opens no file unless it is told to.
        if plan.env.is_users_code and "game" not in keys:
            added.append(f"game={plan.env}")
        parts = plan.algorithm.own_code().items()
        named = as_layer(given)
        added += [as_override(key, file) for key, file in parts if key not in named]

    job = [sys.executable, "-P", "-m", "sdcfr", "slurm-job", "--", run, *arguments, *added]
    lines = [
        "#!/bin/bash",
        f"#SBATCH --job-name=sdcfr-{plan.env.label}",
        *(f"#SBATCH {directive}" for directive in asked.directives()),
        "",
        "set -euo pipefail",
        f"cd {shlex.quote(os.getcwd())}",
        "",
        "# Starts Ray on the nodes with srun, and trains, or resumes if the run exists. On SIGUSR1",
        "# it checkpoints and requeues the job. `exec` lets that signal reach it.",
        f"exec {shlex.join(job)}",
    ]
    return "\n".join(lines) + "\n", run


def submit_script(script: str) -> str:
    """Returns the job's id."""
    try:
        result = subprocess.run(
            ["sbatch", "--parsable"], input=script, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise UsageError(
            "this machine has no sbatch. Run this on a login node, or leave out --submit"
        ) from None
    if result.returncode:
        raise TrainingError(f"sbatch refused the job: {result.stderr.strip()}")
    return result.stdout.strip().partition(";")[0]


class _TimeIsUp(BaseException):
    pass


def run_job(run: str, arguments: Sequence[str]) -> Outcome | None:
    """Train or resume on the allocation. When time is up, it requeues and returns None."""

    def time_is_up(_number: int) -> NoReturn:
        raise _TimeIsUp

    folder = RunFolder(Path(run))
    if (task := _array_task()) is not None:
        if folder.marker.exists():
            raise UsageError(f"{run} is one run, which an array cannot resume")
        folder = RunFolder(folder.path / f"task-{task}")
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
