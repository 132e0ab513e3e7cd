"""Exploitability against the time spent training, with the presets' settings."""

import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from open_spiel.python.algorithms.exploitability import exploitability

import sdcfr
from experiments.benchmark import peers
from experiments.benchmark.runs import logged
from experiments.peak_memory import train_watched

_SEEDS = 3
_POINTS = 24  # that are kept of a curve
_FHP_MARKS = (1, 3, 10, 30)  # minutes


def leduc(share: float) -> dict[str, Any]:
    """In mA/g, for `single` unless named otherwise."""
    short = [_leduc(share, seed) for seed in range(_SEEDS)]
    return {
        "median_after_one_minute": statistics.median(run["single"] for run in short),
        "openspiel_mccfr": peers.mccfr_curve(60 * share),
        "openspiel_deep_cfr": peers.deep_cfr_curve(60 * share),
        "one_minute": short,
        "ten_minutes": _leduc(10 * share, seed=0),
    }


def flop_holdem(preset: str, share: float) -> dict[str, Any]:
    return _flop_holdem(preset, 60 * share, _FHP_MARKS)


def flop_holdem_by_cores(share: float) -> dict[str, Any]:
    """The preset's own ten minutes, on one Learner and on two."""
    return {
        name: _flop_holdem("fhp", 10 * share, (), f"learners={count}")
        for count, name in enumerate(("one", "two"), start=1)
    }


def _flop_holdem(preset: str, minutes: float, marks: Sequence[int], *more: str) -> dict[str, Any]:
    """The exact NashConv in mbb/g of each `average` policy, against the seconds of training.

    The best responses come after the run, which is kept under runs/.
    """
    stops = [mark for mark in marks if mark < 0.9 * minutes]
    settings = [f"minutes={minutes}", f"average.at_minutes={stops}", "eval.share=0", *more]
    run = time.strftime(f"runs/benchmark-{preset}-%Y%m%d-%H%M%S")
    facts, curve = _train(preset, settings, run), []
    for fit in logged(run, "seconds/fit_average"):
        result = sdcfr.evaluate(f"{run}@{int(fit['iteration'])}:average")
        curve.append((fit["seconds"], result.nash_conv))
    return facts | {"curve": curve}


def _leduc(minutes: float, seed: int) -> dict[str, Any]:
    tag = "exploitability/single"
    with tempfile.TemporaryDirectory() as run:
        facts = _train("leduc", [f"minutes={minutes}", f"seed={seed}"], run)
        policy, lines = sdcfr.load(f"{run}:single"), logged(run, tag)
        twin, kept = policy.to_openspiel(), np.geomspace(1, len(lines), _POINTS).round()
        return facts | {
            "single": sdcfr.evaluate(policy).exploitability,
            "single_by_openspiel": 1000 * exploitability(twin.game, twin),
            "average": sdcfr.evaluate(f"{run}:average").exploitability,
            "curve": [
                (lines[n - 1]["seconds"], lines[n - 1][tag]) for n in np.unique(kept).astype(int)
            ],
        }


def _train(preset: str, settings: list[str], run: str) -> dict[str, Any]:
    result = train_watched([preset, *settings, "--out", run])
    stored = sum(file.stat().st_size for file in Path(run).rglob("*"))
    facts = {name: result[name] for name in ("iterations", "seconds", "peak_gib")}
    return facts | {"megabytes_on_disk": stored / 1e6}
