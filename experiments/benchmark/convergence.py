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
from experiments.peak_memory import train_watched

_SEEDS = 3
_POINTS = 24  # that are kept of a curve
# Minutes at which an average fit begins, on the clock. The second ends within ten.
_FHP_MARKS = (1.5, 8, 25)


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


def flop_holdem(share: float) -> dict[str, Any]:
    """The exact NashConv in mbb/g of each `average` policy, at the time when its fit ended.

    The best responses come after the run, which is kept under runs/.
    """
    marks = ",".join(str(share * mark) for mark in _FHP_MARKS)
    settings = [f"minutes={60 * share}", f"average.at_minutes=[{marks}]", "eval.share=0"]
    run = time.strftime("runs/benchmark-fhp-%Y%m%d-%H%M%S")
    facts, curve = _train("fhp", settings, run), []
    for fit in logged(run, "seconds/fit_average"):
        result = sdcfr.evaluate(f"{run}@{int(fit['iteration'])}:average")
        curve.append((fit["seconds"] + fit["seconds/fit_average"], result.nash_conv))
    curve[-1] = facts["seconds"]["total"], curve[-1][1]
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
