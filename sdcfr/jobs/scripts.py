"""Batch scripts, for one run or a sweep. Configs are checked now, and not hours from now."""

import os
import secrets
import shlex
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from chief.run_folder import RunFolder
from games.common.errors import UsageError
from sdcfr.inputs.config import load_plan, resumed_plan
from sdcfr.inputs.layers import as_layer
from sdcfr.inputs.own_code import as_override
from sdcfr.inputs.sweep_file import Trial
from sdcfr.inputs.yaml_source import Setting, read_arguments
from sdcfr.jobs.allocation import Allocation
from sdcfr.outputs import new_run_path

_USUAL_CPUS = 4


class BatchJob(NamedTuple):
    folder: str  # of the run or the sweep
    name: str
    directives: list[str]
    commands: list[str]

    def script(self, setup: Sequence[str]) -> str:
        """`setup` is the user's own shell. All their other text is quoted."""
        lines = [
            "#!/bin/bash",
            f"#SBATCH --job-name=sdcfr-{self.name}",
            *(f"#SBATCH {directive}" for directive in self.directives),
            "",
            "set -e",  # with -u, many a module and conda's activation would fail
            f"cd {shlex.quote(os.getcwd())}",
            "",
            "# Set-up, such as `module load`, goes here. --setup adds a line.",
            *setup,
            "",
            *self.commands,
        ]
        return "\n".join(lines) + "\n"


def job_for_run(arguments: Sequence[str], out: str | None, asked: Allocation) -> BatchJob:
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
        if asked.is_array:
            raise UsageError(f"{config} is one run, which an array cannot resume")
        plan = resumed_plan(RunFolder.open(folder.path).config, given)
        run, arguments = str(folder.path), arguments[1:]
    else:
        plan = load_plan(config, given)
        # The folder appears when the job starts, so jobs' names must differ by themselves.
        path = new_run_path(plan.env, f"-{secrets.token_hex(2)}") if out is None else Path(out)
        run = str(path.expanduser().absolute())
        RunFolder.require_free(Path(run))
        # A resumed run opens no file unless it is told to.
        if plan.env.is_users_code and "game" not in keys:
            added.append(f"game={plan.env.name}")  # its parameters are given already
        parts = plan.own_code().items()
        named = as_layer(given)
        added += [as_override(key, file) for key, file in parts if key not in named]

    commands = [
        "# Starts Ray on the nodes with srun, and trains, or resumes if the run exists. On SIGUSR1",
        "# it checkpoints and requeues the job. `exec` lets that signal reach it.",
        _exec("slurm-job", run, *arguments, *added),
    ]
    return BatchJob(run, plan.env.label, asked.directives(_USUAL_CPUS), commands)


def job_for_sweep(arguments: Sequence[str], out: str | None, asked: Allocation) -> BatchJob:
    """An array, with a task for each run that is not done."""
    from sdcfr.sweeps.folder import SweepFolder

    file = os.path.expanduser(arguments[0])
    if len(arguments) > 1:
        raise UsageError(f"{file} is a sweep, which takes no overrides: put {arguments[1]} in it")
    if out is None:
        raise UsageError(f"{file} is a sweep, so it needs --out FOLDER")
    folder = SweepFolder(Path(out).expanduser().absolute())
    trials = folder.trials_of(Path(file))
    directives = asked.directives(_cpus_for(trials, asked))
    with folder.opened(trials):
        left = [task for task, trial in enumerate(trials) if not folder.is_done(trial)]
    if not left:
        raise UsageError(f"all runs in {out} are done. `sdcfr sweep` writes their figures again")
    if not asked.is_array:
        directives.append(f"--array={_as_ranges(left)}")
    commands = [
        "# By task. They are named here, so that a change to the sweep's file cannot shift them.",
        "runs=(",
        *(f"  {shlex.quote(trial.name)}" for trial in trials),
        ")",
        "task=${SLURM_ARRAY_TASK_ID:?this script runs as a job array: submit it with sbatch}",
        "run=${runs[task]:?the sweep has no run for this task}",
        "",
        "# Trains that run, or resumes it, and the last task to end writes the figures. On SIGUSR1",
        "# it checkpoints and requeues the task. `exec` lets that signal reach it.",
        _exec("slurm-task", file, str(folder.path)) + ' "$run"',
    ]
    return BatchJob(str(folder.path), "sweep", directives, commands)


def _cpus_for(trials: Sequence[Trial], asked: Allocation) -> int:
    """What the largest run needs. It refuses an allocation that does not suit the runs."""
    run, learners = trials[0].plan.run, max(int(trial.plan.run.learners) for trial in trials)
    if asked.nodes != "1":
        raise UsageError("each run of a sweep has one node: leave out --nodes")
    if run.address != "local":
        raise UsageError("each run of a sweep trains on its task's node: leave out address")
    if asked.cpus and int(asked.cpus) < learners:
        raise UsageError(f"--cpus must be at least the {learners} learners of the sweep's runs")
    if asked.gpus and not run.device.may_use_gpu:
        raise UsageError("the runs would not use the GPUs: put `device: cuda` in the sweep's file")
    return learners


def _as_ranges(tasks: Sequence[int]) -> str:
    """Rising numbers, as in 0-3,7."""
    groups = groupby(enumerate(tasks), lambda pair: pair[1] - pair[0])
    stretches = ([task for _, task in group] for _, group in groups)
    return ",".join(f"{one[0]}-{one[-1]}" if len(one) > 1 else str(one[0]) for one in stretches)


def _exec(command: str, *arguments: str) -> str:
    return f"exec {shlex.join([sys.executable, '-P', '-m', 'sdcfr', command, '--', *arguments])}"
