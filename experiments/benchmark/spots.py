"""The solver beside b-inary/postflop-solver, on the same spots, cores and accuracy. Linux only.

    python -m experiments.benchmark.spots --peer PROGRAM

PROGRAM is your own small program on that library. docs/results.md says what it takes and prints.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import sdcfr
from cfr.poker.solver.by_ranges import RangeSolver
from experiments.benchmark.machine import CORES, processor
from games.poker.spot.game import SpotGame
from games.poker.spot.parameters import SEATS, Spot
from sdcfr.poker.spot_file import read_spot

ACCURACY = {"river": 0.1, "deep_river": 0.5, "turn": 0.1, "flop": 0.5}
_FOLDER = Path(__file__).parents[1] / "spots"


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmark.spots", description=__doc__)
    parser.add_argument("spots", nargs="*", metavar="SPOT", help=f"of {', '.join(ACCURACY)}")
    parser.add_argument("--peer", metavar="PROGRAM")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()
    if unknown := set(options.spots) - set(ACCURACY):
        parser.error(f"there is no spot {min(unknown)}")
    cores = sorted(os.sched_getaffinity(0))
    _ours(_FOLDER / "turn.yaml", 10)  # loads the kernels
    for name in options.spots or ACCURACY:
        for count in (1, CORES):
            os.sched_setaffinity(0, cores[:count])
            row = _side_by_side(name, options.peer, options.repeats)
            print(
                json.dumps({"spot": name, "cores": count, "processor": processor()} | row),
                flush=True,
            )


def _side_by_side(name: str, peer: str | None, repeats: int) -> dict[str, Any]:
    """They take turns, so that a slow minute hits both."""
    file, accuracy = _FOLDER / f"{name}.yaml", ACCURACY[name]
    spot, runs = read_spot(str(file)), dict[str, list[dict[str, Any]]]()
    for _ in range(repeats):
        runs.setdefault("sdcfr", []).append(_ours(file, accuracy))
        if peer:
            runs.setdefault("peer", []).append(_peer(peer, spot, accuracy))
    row = {who: min(own, key=lambda run: run["seconds"]) for who, own in runs.items()}
    row["sdcfr"] |= {"bytes": _bytes(spot), "command_seconds": _command_seconds(file, accuracy)}
    return row


def _ours(file: Path, accuracy: float) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        result = sdcfr.solve(file, out=Path(folder, "out"), accuracy=accuracy, quiet=True)
    return {key: getattr(result, key) for key in ("seconds", "percent_of_pot", "ev", "iteration")}


def _bytes(spot: Spot) -> int:
    solver = RangeSolver(SpotGame(spot))
    solver.prepare()
    return int(solver.bytes)


def _command_seconds(file: Path, accuracy: float) -> float:
    """With Python's start, and writing the file."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["solve", str(file), f"--out={folder}/out", f"--accuracy={accuracy}"]
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "sdcfr", *words], check=True, capture_output=True)
        return time.perf_counter() - started


def _peer(program: str, spot: Spot, accuracy: float) -> dict[str, Any]:
    given = spot.model_dump(include={"board", "pot", "stack", *SEATS}) | {"accuracy": accuracy}
    for menu in ("bets", "raises"):
        for round_ in spot.rounds:
            for seat, name in enumerate(SEATS):
                sizes = getattr(spot, menu).offered(seat, round_)
                words = [one if one.endswith("x") else f"{100 * float(one):g}%" for one in sizes]
                given[f"{round_}_{name}_{menu}"] = ",".join(words + ["a"] * spot.all_in)
    arguments = [f"{key}={value}" for key, value in given.items()]
    return json.loads(subprocess.check_output([program, *arguments]))


if __name__ == "__main__":
    main()
