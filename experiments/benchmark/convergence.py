"""Exploitability against the time spent training, with the presets' settings."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from open_spiel.python.algorithms.exploitability import exploitability

import sdcfr
from experiments.benchmark import peers
from experiments.benchmark.runs import logged
from experiments.benchmark.turns import paused_runs, take_turn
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
    settings, run = _flop_holdem_settings(60 * share), _kept_folder(preset)
    facts = _train(preset, [f"{key}={value}" for key, value in settings.items()], run)
    return facts | {"curve": _nash_convs(run)}


def flop_holdem_by_cores(share: float) -> dict[str, Any]:
    """The preset's own ten minutes, on one Learner and on two."""
    settings = _flop_holdem_settings(10 * share)
    cases = {_kept_folder(f"fhp-{count}"): settings | {"learners": count} for count in (1, 2)}
    with paused_runs("fhp", cases) as runs:
        while going := [run for run in runs if not run.is_over]:
            take_turn(min(going, key=lambda run: run.iterations[-1]["seconds"]))
    return {
        name: {"iterations": len(run.iterations), "curve": _nash_convs(folder)}
        for name, run, folder in zip(("one", "two"), runs, cases, strict=True)
    }


def _flop_holdem_settings(minutes: float) -> dict[str, Any]:
    stops = [mark for mark in _FHP_MARKS if mark < 0.9 * minutes]
    return {"minutes": minutes, "average.at_minutes": stops, "eval.share": 0}


def _kept_folder(name: str) -> str:
    return time.strftime(f"runs/benchmark-{name}-%Y%m%d-%H%M%S")


def _nash_convs(run: str) -> list[tuple[float, float | None]]:
    """The exact NashConv in mbb/g of each `average` policy, against the seconds of training."""
    return [
        (fit["seconds"], sdcfr.evaluate(f"{run}@{int(fit['iteration'])}:average").nash_conv)
        for fit in logged(run, "seconds/fit_average")
    ]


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
