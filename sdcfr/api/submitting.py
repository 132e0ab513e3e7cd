"""`slurm`: a batch script for a run or a sweep, and handing it to sbatch."""

import os
import subprocess
from collections.abc import Sequence

from games.common.errors import TrainingError, UsageError
from sdcfr.inputs.sweep_file import names_a_sweep
from sdcfr.jobs.allocation import Allocation
from sdcfr.jobs.scripts import job_for_run, job_for_sweep
from sdcfr.results import SlurmResult


def slurm(
    *arguments: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    nodes: int | str = 1,
    cpus: int | str | None = None,
    gpus: int | str | None = None,
    memory: str | None = None,
    time: int | str = "4:00:00",
    margin: int | str | None = None,
    partition: str | None = None,
    account: str | None = None,
    sbatch: str | Sequence[str] = (),
    setup: str | Sequence[str] = (),
    submit: bool = False,
) -> SlurmResult:
    """The arguments are the command's: a CONFIG and `key=value` texts, a run, or a sweep's file."""
    asked = Allocation(
        nodes=str(nodes),
        cpus=_text(cpus),
        gpus=_text(gpus),
        memory=_text(memory),
        time=str(time),
        margin=_text(margin),
        partition=_text(partition),
        account=_text(account),
        sbatch=_lines(sbatch),
    )
    words = list(map(str, arguments))
    make_job = job_for_sweep if words and names_a_sweep(words[0]) else job_for_run
    job = make_job(words, _text(out), asked)
    script = job.script(_lines(setup))
    return SlurmResult(script, job.folder, _submit(script) if submit else None)


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _lines(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _submit(script: str) -> str:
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
