"""Exploitability after a fixed time, by seed, checked by OpenSpiel and set beside its C++ MCCFR.

python experiments/convergence.py leduc minutes=1 --plot docs/leduc.png
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import pyspiel
import yaml
from open_spiel.python.algorithms.exploitability import exploitability

import sdcfr

Curve = list[tuple[float, float]]  # seconds, and mA/g


def train_and_check(config: str, overrides: dict[str, Any], seed: int) -> tuple[Any, Curve, Any]:
    with tempfile.TemporaryDirectory() as folder:
        run = sdcfr.train(config, out=folder, seed=seed, **overrides)
        policy = sdcfr.load(f"{folder}:single")
        twin = policy.to_openspiel()
        row = {
            "seed": seed,
            "iterations": run.iterations,
            "seconds": run.seconds.total,
            "single": sdcfr.evaluate(policy).exploitability,
            "single_by_openspiel": 1000 * exploitability(twin.game, twin),
            "average": sdcfr.evaluate(f"{folder}:average").exploitability,
            "megabytes": sum(file.stat().st_size for file in Path(folder).rglob("*")) / 1e6,
        }
        lines = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    tag = "exploitability/single"
    return row, [(line["seconds"], line[tag]) for line in lines if tag in line], twin.game


def tabular_mccfr(game: Any, seconds: float) -> Curve:
    """On one core, as it has no threads. Its evaluations are off its clock."""
    solver, spent, curve = pyspiel.ExternalSamplingMCCFRSolver(game), 0.0, []
    for halvings in range(5, -1, -1):
        started = time.perf_counter() - spent
        while (spent := time.perf_counter() - started) < seconds / 2**halvings:
            for _ in range(100):
                solver.run_iteration()
        curve.append((spent, 1000 * pyspiel.exploitability(game, solver.average_policy())))
    return curve


def plot(curves: list[Curve], peer: Curve, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for index, curve in enumerate(curves):
        label = f"sdcfr, SD-CFR policy ({len(curves)} seeds)" if index == 0 else None
        axes.plot(*zip(*curve, strict=True), color="tab:blue", linewidth=1.2, label=label)
    label = "OpenSpiel's C++ tabular MCCFR (one core)"
    axes.plot(*zip(*peer, strict=True), "o--", color="tab:gray", markersize=4, label=label)
    axes.set(title=title, yscale="log", xlabel="seconds of training")
    axes.set(ylabel="exploitability (mA/g)", xlim=(0, None))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--seeds", type=int, default=3)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--plot", type=Path, help="write the curves to this picture")
    either.add_argument("--no-peer", action="store_true", help="skip MCCFR")
    options = parser.parse_intermixed_args()
    pairs = (item.split("=", 1) for item in options.overrides)
    overrides = {key: yaml.safe_load(value) for key, value in pairs}

    runs = [train_and_check(options.config, overrides, seed) for seed in range(options.seeds)]
    rows, curves, games = zip(*runs, strict=True)
    result = {"runs": rows, "median": statistics.median(row["single"] for row in rows)}
    if not options.no_peer:
        peer = tabular_mccfr(games[0], max(row["seconds"] for row in rows))
        result["tabular_mccfr"] = peer[-1][1]
        if options.plot:
            plot(list(curves), peer, f"sdcfr train {options.config}", options.plot)
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
