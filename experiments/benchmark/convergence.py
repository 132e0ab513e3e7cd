"""Exploitability against the time spent training, with the presets' settings."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from open_spiel.python.algorithms.exploitability import exploitability

import sdcfr
from experiments.benchmark import peers
from experiments.benchmark.machine import one_core
from experiments.benchmark.runs import logged, paused_runs, take_turn
from experiments.peak_memory import train_watched

_SEEDS = 3
_EQUAL_SECONDS = 10
# Ours and OpenSpiel's name for the same game.
_LEDUCS = {
    "without_suits": ("leduc", "leduc_poker(suit_isomorphism=True)"),
    "with_suits": ("openspiel:leduc_poker", "leduc_poker"),
}
_POINTS = 12  # that are kept of a curve
_FHP_MARKS = (1, 3, 10, 30)  # minutes


def leduc(share: float) -> dict[str, Any]:
    """In mA/g, for `single` unless named otherwise."""
    seconds, seeds = _EQUAL_SECONDS * share, range(_SEEDS)
    on_one_core = {
        name: {
            "sdcfr": [_on_one_core(ours, seconds, seed) for seed in seeds],
            "openspiel_mccfr": [peers.mccfr_curve(theirs, seconds, seed) for seed in seeds],
        }
        for name, (ours, theirs) in _LEDUCS.items()
    }
    with tempfile.TemporaryDirectory() as folder, one_core():
        table = sdcfr.solve("leduc", out=f"{folder}/table", minutes=seconds / 60, quiet=True)
    return on_one_core | {
        "tabular_cfr_plus": table.exploitability,
        "openspiel_deep_cfr": peers.deep_cfr_curve(seconds),
        "one_minute": [_leduc(share, seed) for seed in seeds],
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


def _on_one_core(game: str, seconds: float, seed: int) -> peers.Curve:
    """With the game's preset. As with the peers, evaluations are off the clock."""
    settings: dict[str, Any] = {"backend": "inline", "learners": 1, "eval.share": 0, "seed": seed}
    with tempfile.TemporaryDirectory() as run, one_core():
        sdcfr.train(game, out=run, quiet=True, minutes=seconds / 60, **settings)
        lines = logged(run, "seconds/fit")
        kept = np.unique(np.geomspace(1, len(lines), _POINTS).round()).astype(int)
        return [(lines[n - 1]["seconds"], _exploitability(f"{run}@{n}:single")) for n in kept]


def _exploitability(player: str) -> float:
    """OpenSpiel's own games count in antes."""
    result = sdcfr.evaluate(player, quiet=True)
    return result.exploitability * (1 if result.unit == "mA/g" else 1000)


def _leduc(minutes: float, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as run:
        facts = _train("leduc", [f"minutes={minutes}", f"seed={seed}"], run)
        twin = sdcfr.load(f"{run}:single").to_openspiel()
        return facts | {
            "single": _exploitability(f"{run}:single"),
            "single_by_openspiel": 1000 * exploitability(twin.game, twin),
            "average": _exploitability(f"{run}:average"),
        }


def _train(preset: str, settings: list[str], run: str) -> dict[str, Any]:
    result = train_watched([preset, *settings, "--out", run])
    stored = sum(file.stat().st_size for file in Path(run).rglob("*"))
    facts = {name: result[name] for name in ("iterations", "seconds", "peak_gib")}
    return facts | {"megabytes_on_disk": stored / 1e6}
