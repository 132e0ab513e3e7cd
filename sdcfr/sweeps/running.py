"""Training a sweep's runs side by side, each in a process of its own."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cfr.parallel import usable_cores
from chief.backends.backend import Notice
from chief.machine import PROCESS_BYTES
from chief.placement import FIRST_NODE
from chief.plan_check import check_plan
from chief.run_folder import RunFolder
from chief.settings import Plan, RunSettings
from games.common.cgroups import machine_memory
from games.common.errors import TrainingError, UsageError
from games.common.files import locked
from sdcfr.api.runs import Outcome, resume_run, start_run
from sdcfr.inputs.config import flat_settings
from sdcfr.inputs.sweep_file import Trial
from sdcfr.inputs.yaml_source import read_mapping
from sdcfr.sweeps.folder import SweepFolder, may_change

_POLL_SECONDS = 0.1
_STATUS_SECONDS = 30
_PROCESSES_BESIDE_RAY = 3  # the command, the Chief and the EvalMaster all stay on this machine


class _Job(NamedTuple):
    trial: Trial
    process: subprocess.Popen[bytes]
    cores: Counter[str]  # by node


def train_all(trials: Sequence[Trial], folder: SweepFolder, notice: Notice) -> dict[str, str]:
    """Returns the errors of those that failed, by name."""
    waiting, running, errors = deque(trials), list[_Job](), {}
    free, memory = _cores(trials[0].plan.run, notice), machine_memory()
    plans = {trial.case: trial.plan for trial in trials}
    needs = {case: _bytes_here(plan) for case, plan in plans.items()}
    most = max(1, min(free.total(), memory // min(needs.values())))
    notice(f"Training {len(trials):,} of them, up to {most:,} at once.")
    is_warm = False  # numba's cache on disk has no lock, so the first run compiles alone
    next_status = time.monotonic() + _STATUS_SECONDS
    try:
        while waiting or running:
            runs = (RunFolder(folder.run(job.trial)) for job in running)
            is_warm = is_warm or any(run.stored("advantage") for run in runs)
            wanted = int(waiting[0].plan.run.learners) if waiting else 0
            together = [*(job.trial for job in running), *islice(waiting, 1)]
            fits = sum(needs[trial.case] for trial in together) <= memory
            has_room = is_warm and fits and wanted <= free.total()
            if waiting and (has_room or not running):
                roomiest_first = [node for node, count in free.most_common() for _ in range(count)]
                cores = Counter(roomiest_first[:wanted])
                running.append(_start(waiting.popleft(), folder, cores))
                free -= cores
                continue
            time.sleep(_POLL_SECONDS)
            if time.monotonic() > next_status:
                next_status = time.monotonic() + _STATUS_SECONDS
                notice(_status(running, len(waiting), folder))
            for job in [job for job in running if job.process.poll() is not None]:
                running.remove(job)
                job.process.communicate()
                free += job.cores
                name = job.trial.name
                if job.process.returncode:
                    errors[name] = _error(job, folder)
                ending = f"failed: {errors[name]}" if name in errors else "is done"
                ended = len(trials) - len(waiting) - len(running)
                notice(f"{ended:,} of {len(trials):,}: {name} {ending}")
    finally:
        _stop(running, notice)
    return errors


def train_one(trial: Trial, trials: Sequence[Trial], folder: SweepFolder, notice: Notice) -> None:
    """While other commands, on any machines, train the other trials."""
    run, running = RunFolder(folder.run(trial)), list[_Job]()
    try:
        with locked(folder.path / "lock.compiling", wait=True):  # the first run compiles alone
            is_warm = any(RunFolder(folder.run(one)).stored("advantage") for one in trials)
            notice(f"Training {trial.name}, which prints to {folder.log(trial)}")
            running.append(job := _start(trial, folder, Counter()))
            while not (is_warm or run.stored("advantage")) and job.process.poll() is None:
                time.sleep(_POLL_SECONDS)
        job.process.wait()
        running.pop().process.communicate()
    finally:
        _stop(running, notice)
    if job.process.returncode:
        raise TrainingError(f"{trial.name} failed: {_error(job, folder)}")
    notice(f"{trial.name} is done.")


def _status(running: Sequence[_Job], waiting: int, folder: SweepFolder) -> str:
    runs = (RunFolder(folder.run(job.trial)) for job in running)
    reached = ", ".join(f"{max(run.stored('advantage'), default=0):,}" for run in runs)
    return f"{len(running):,} training and {waiting:,} waiting. Iterations so far: {reached}"


def _cores(run: RunSettings, notice: Notice) -> Counter[str]:
    if run.address == "local":
        return Counter({"": usable_cores()})
    from chief.backends.cluster import survey

    layout = survey(run.with_values({"learners": "auto"}), notice)
    return Counter(place.node.id for place in layout.places)


def _bytes_here(plan: Plan) -> int:
    """The memory that a run takes on this machine."""
    with suppress(UsageError):  # the run's own process will say what is wrong
        if local := check_plan(plan, lambda *_: None).local:
            return local.memory
    return _PROCESSES_BESIDE_RAY * PROCESS_BYTES


def _start(trial: Trial, folder: SweepFolder, cores: Counter[str]) -> _Job:
    with folder.log(trial).open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sdcfr", "sweep-run"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | {FIRST_NODE: next(iter(cores), "")},
            start_new_session=True,  # Ctrl-C reaches it once, through us
        )
    assert process.stdin
    with suppress(OSError):  # it has already failed, as its log will say
        pickle.dump((trial.plan, folder.run(trial)), process.stdin)
        process.stdin.flush()
    return _Job(trial, process, cores)


def _stop(running: Sequence[_Job], notice: Notice) -> None:
    """Each writes a checkpoint first, unless a second Ctrl-C comes."""
    try:
        for job in running:
            assert job.process.stdin
            with suppress(OSError):
                job.process.stdin.close()
        if running:
            notice("Stopping the runs, each with a checkpoint. Ctrl-C stops at once.")
        for job in running:
            job.process.wait()
    finally:
        for job in running:
            job.process.kill()
            job.process.wait()


def _error(job: _Job, folder: SweepFolder) -> str:
    if (status := job.process.returncode) < 0:
        return f"its process was ended by signal {-status}"
    text = folder.log(job.trial).read_text(encoding="utf-8", errors="replace")
    lines = text.strip().splitlines() or [f"its process exited with {status}"]
    said = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    return (said or lines)[-1]


def train_as_told() -> Outcome:
    """In the process of one run. Its plan comes on stdin, and it stops when that closes."""
    plan: Plan
    path: Path
    plan, path = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_with_the_sweep, daemon=True).start()
    if not RunFolder(path).marker.exists():
        return start_run(plan, path, quiet=False)
    named = {*plan.own_code(), *["game.name"] * plan.env.is_users_code}
    settings = flat_settings(plan) | {"address": plan.run.address}
    kept = {key: one for key, one in settings.items() if key in named or may_change(key)}
    return resume_run(path, read_mapping(kept), quiet=False)


def _stop_with_the_sweep() -> None:
    """Also if the sweep is killed outright."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
