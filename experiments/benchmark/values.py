"""`solve --fast` beside the exact solver, on the same spots and cores. Linux only.

It prints a JSON line for each spot, and one that sums up each part. All parts take half an hour.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

import sdcfr
from cfr.networks.spec import Weights
from cfr.parallel import kernel_threads
from cfr.poker.solver.by_ranges import solve_subgame
from cfr.poker.solver.locked import locked_loss
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.values.networks import Stage
from cfr.poker.values.rounds import one_round, solve_round
from cfr.poker.values.solution import USUAL_LIMITS
from cfr.poker.values.stakes import SCALE
from cfr.poker.values.training.memory import as_batch
from cfr.poker.values.training.model import mean_errors
from cfr.poker.values.training.targets import SpotMaker
from cfr.solvers.iterations import Limits
from experiments.benchmark.machine import CORES, processor
from experiments.benchmark.real_spots import real_spots
from games.poker.engine.cards import deck_of
from games.poker.spot.game import SpotGame
from games.poker.spot.parameters import Spot
from sdcfr.poker.values import load_values

Row = dict[str, Any]
_SPOTS = Path(__file__).parents[1] / "spots"
_TIMED = Limits(accuracy=0.3)
_ITERATIONS = 10  # of training
_HELD_OUT = 400


def main() -> None:
    parts: dict[str, Callable[[argparse.Namespace], Row]] = {
        "commands": _commands,
        "learners": _learners,
        "errors": _errors,
        "turns": partial(_beside_exact, 4, 40e6, Limits(2000, accuracy=0.05)),
        "flops": partial(_beside_exact, 3, 1.2e9, Limits(2000, accuracy=0.15)),
    }
    parser = argparse.ArgumentParser("python -m experiments.benchmark.values", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--values", metavar="FILE", help="in place of the shipped networks")
    parser.add_argument("--earlier", nargs="*", default=[], metavar="RUN@N", help="for errors")
    parser.add_argument("--spots", type=int, default=20)
    parser.add_argument(
        "--seed", type=int, default=0, help="keep 0 for results, and tune on others"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    for name in options.parts or parts:
        _show({"part": name, "processor": processor()} | parts[name](options))


def _beside_exact(
    cards: int, most_bytes: float, locked: Limits, options: argparse.Namespace
) -> Row:
    weights, rows = load_values(options.values).weights, list[Row]()
    for name, spot in islice(real_spots(cards, options.seed, most_bytes), options.spots):
        if not rows:  # loads the kernels
            solve_subgame(game := SpotGame(spot), Limits(1)).values()
            solve_round(game, one_round(game), weights, Limits(1)).values()
        started, game = time.perf_counter(), SpotGame(spot)
        solved = solve_round(game, one_round(game), weights, USUAL_LIMITS[cards])
        policy, fast = RangeTable(game, "fast", 0, solved.finish()), time.perf_counter() - started
        exact = _exact_seconds(spot)
        with kernel_threads() as spread:
            loss, least, most = locked_loss(game, policy, locked, spread)
        rows.append(
            {"loss": loss, "at_least": least, "at_most": most, "fast": fast, "exact": exact}
        )
        menus = {menu: getattr(spot, menu).ip.model_dump() for menu in ("bets", "raises")}
        _show({"pot": name, "board": spot.board, "depth": spot.stack / spot.pot} | rows[-1] | menus)
    column = {key: [row[key] for row in rows] for key in rows[0]}
    return {
        **{f"mean_{key}": statistics.mean(column[key]) for key in ("loss", "at_least", "at_most")},
        "worst_loss": max(column["loss"]),
        **{f"median_{key}_seconds": statistics.median(column[key]) for key in ("fast", "exact")},
        "median_time_ratio": statistics.median(row["fast"] / row["exact"] for row in rows),
    }


def _exact_seconds(spot: Spot) -> float:
    started = time.perf_counter()
    solve_subgame(SpotGame(spot), _TIMED)
    return time.perf_counter() - started


def _commands(options: argparse.Namespace) -> Row:
    """Whole ones, with Python's start and the file. Each is the median of three, after one more."""
    fast, found = ["--fast", *["--values", options.values] * bool(options.values)], Row()
    for name, flags in (("river", []), ("wide_flop", fast)):
        runs = [_command(str(_SPOTS / f"{name}.yaml"), *flags) for _ in range(4)][1:]
        seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
        found |= {f"{name}_seconds": seconds, f"{name}_megabytes": megabytes}
    return found


def _command(*words: str) -> tuple[float, float]:
    # A child of this large process would count its memory too, so a small one stands between.
    measure = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - started, resource.getrusage(-1).ru_maxrss * 1024e-6)"
    )
    with tempfile.TemporaryDirectory() as folder:
        solve = [sys.executable, "-m", "sdcfr", "solve", *words, f"--out={folder}/out"]
        seconds, megabytes = subprocess.check_output(
            [sys.executable, "-c", measure, *solve]
        ).split()
    return float(seconds), float(megabytes)


def _errors(options: argparse.Namespace) -> Row:
    """On exactly solved spots, which are the same for any networks, and by their kind."""
    weights, by_stage = load_values(options.values).weights, defaultdict(list)
    maker = SpotMaker(np.array(deck_of(13, 4)), 64, weights, np.random.default_rng(options.seed))
    for _ in range(_HELD_OUT):
        for stage, rows in maker.from_nothing().rows.items():
            by_stage[stage].append(rows)
    batches = {
        stage: as_batch(torch.tensor(np.concatenate(rows)[None]))
        for stage, rows in by_stage.items()
    }

    def errors(weights: Weights, stage: Stage) -> torch.Tensor:
        layers = {name: torch.tensor(layer[stage, None]) for name, layer in weights.items()}
        return mean_errors(layers, batches[stage])[0]

    for name in options.earlier:
        networks = load_values(name)
        minutes = networks.training["seconds"] * networks.training["config"]["learners"] / 60
        means = {stage.label: float(errors(networks.weights, stage).mean()) for stage in batches}
        _show({"core_minutes": minutes} | means)
    _, shares, values, stakes = (part[0] for part in batches[Stage.TURN])
    depth, hands = (2 * stakes[:, 0, SCALE]).expm1(), 1 / shares.square().sum(-1).amax(-1)
    kinds = {
        f"under_{most}_pots": (least <= depth) & (depth < most)
        for least, most in pairwise((0, 1, 3, 10, 101))
    }
    kinds |= {"under_8_hands": hands < 8, "more_hands": hands >= 8}
    found = {stage.label: float(errors(weights, stage).mean()) for stage in batches}
    found["turn_by_equity"] = 100 * float((values.abs() * shares).sum(-1).mean())
    return found | {
        f"turn_{name}": float(errors(weights, Stage.TURN)[own].mean())
        for name, own in kinds.items()
    }


def _learners(options: argparse.Namespace) -> Row:
    """Spots a second of the whole training, fits included."""
    rates = []
    for learners in (1, CORES):
        with tempfile.TemporaryDirectory() as folder:
            settings: Row = {"learners": learners, "iterations": _ITERATIONS, "eval.share": 0}
            run = sdcfr.train("holdem_values", out=folder, quiet=True, **settings)
        rates.append((run.traversals / run.seconds.total, run.decisions / run.seconds.total))
    (spots, work), (more_spots, more_work) = rates
    return {
        "one": spots,
        "two": more_spots,
        "gain": more_spots / spots,
        "by_work": more_work / work,
    }


def _show(row: Row) -> None:
    rounded = {
        key: float(f"{one:.3g}") if isinstance(one, float) else one for key, one in row.items()
    }
    print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
