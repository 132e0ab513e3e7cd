"""Training runs for a benchmark: short ones, ones that take turns, and what they logged.

A shared machine's speed drifts by more than the differences to be shown, hence the turns.
"""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

import sdcfr
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping
from sdcfr.results import TrainResult

_ITERATIONS_ALONE: dict[str, Any] = {"backend": "inline", "learners": 1, "eval.share": 0}


def logged(run: str, tag: str) -> list[dict[str, float]]:
    lines = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if tag in line]


def iterate(config: str, overrides: dict[str, Any]) -> TrainResult:
    """With no evaluation and next to no average fit."""
    settings = _ITERATIONS_ALONE | overrides
    if load_plan(config, read_mapping(settings)).algorithm.sampler.name != "block":
        settings["average.steps"] = 1
    with tempfile.TemporaryDirectory() as folder:
        return sdcfr.train(config, out=folder, quiet=True, **settings)


class PausedRun:
    """It starts at once, in a process of its own. Its clock stands still between turns."""

    def __init__(self, config: str, folder: str, overrides: dict[str, Any]) -> None:
        context = get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_train, args=(theirs, config, folder, overrides))
        self._process.start()
        theirs.close()  # so that a run that fails is an error here, and no endless wait
        self._frozen: list[psutil.Process] = []
        self.iterations: list[dict[str, float]] = []  # the metrics of each
        self.is_over = False

    def go_on(self) -> None:
        self._thaw()
        self._pipe.send(False)

    def wait(self) -> None:
        if metrics := self._pipe.recv():
            self.iterations.append(metrics)
        self.is_over = not metrics

    def freeze(self) -> None:
        """Even an idle Ray would take time from the run whose turn it is."""
        driver = psutil.Process(self._process.pid)
        for process in (driver, *driver.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.suspend()
                self._frozen.append(process)

    def stop(self) -> None:
        self._thaw()
        with suppress(BrokenPipeError):
            self._pipe.send(True)
        self._process.join()

    def _thaw(self) -> None:
        while self._frozen:
            with suppress(psutil.NoSuchProcess):
                self._frozen.pop().resume()


@contextmanager
def paused_runs(config: str, overrides: Mapping[str, dict[str, Any]]) -> Iterator[list[PausedRun]]:
    """A run for each folder in `overrides`, after its first iteration."""
    runs = []
    try:
        for folder, own in overrides.items():
            runs.append(run := PausedRun(config, folder, own))
            run.wait()
            run.freeze()
        yield runs
    finally:
        for run in runs:
            run.stop()


def take_turn(*together: PausedRun) -> None:
    for step in (PausedRun.go_on, PausedRun.wait, PausedRun.freeze):
        for run in together:
            step(run)


def _train(pipe: Connection, config: str, folder: str, overrides: dict[str, Any]) -> None:
    def is_stopped(metrics: dict[str, float]) -> bool:
        pipe.send(metrics)
        return bool(pipe.recv())

    sdcfr.train(config, out=folder, quiet=True, callback=is_stopped, **overrides)
    pipe.send(None)
