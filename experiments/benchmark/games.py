"""The defaults on games of unlike kinds, beside OpenSpiel's C++ MCCFR, each on one core.

python -m experiments.benchmark.games                  # about six hours
python -m experiments.benchmark.games --seconds 60 --seeds 0 --games leduc blotto

A line of JSON for each run goes to the file, and runs that are there already are not made again.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pyspiel

import sdcfr
from cfr.evaluators.exact import TreeBestResponse
from cfr.parallel import Threads
from experiments.benchmark.machine import one_core, processor

TUNED_ON = {
    "kuhn": "kuhn_poker",
    "leduc": "leduc_poker",
    "liars_dice": "liars_dice",
    "goofspiel": "goofspiel(num_cards=5,imp_info=true,points_order=descending)",
    "battleship": (
        "battleship(board_width=2,board_height=2,ship_sizes=[2],ship_values=[2],num_shots=3)"
    ),
    "oshi_zumo": "oshi_zumo(coins=6,size=2,min_bid=1)",
    "blotto": "blotto",
    "connect_three": "connect_four(rows=3,columns=4,x_in_row=3)",
}
KEPT_OUT = {
    "dark_hex": "dark_hex(num_rows=3,num_cols=2)",
    "no_limit": (
        "universal_poker(betting=nolimit,numPlayers=2,numRounds=2,blind=1 1,firstPlayer=1 1,"
        "numSuits=2,numRanks=4,numHoleCards=1,numBoardCards=0 1,stack=12 12,"
        "bettingAbstraction=fcpa)"
    ),
    "random_prizes": "goofspiel(num_cards=4,imp_info=true,returns_type=point_difference)",
    "dots_and_boxes": "dots_and_boxes(num_rows=1,num_cols=2)",
}
GAMES = TUNED_ON | KEPT_OUT
_SOLVED = 1e-5  # a lower NashConv counts as this, or one solved game would decide a mean


def ours(name: str, seconds: float, seed: int) -> dict[str, float]:
    """A whole run with so much time, its average networks included."""
    settings: dict[str, Any] = {"backend": "inline", "learners": 1, "eval.share": 0, "seed": seed}
    with tempfile.TemporaryDirectory() as run:
        sdcfr.train(
            f"openspiel:{GAMES[name]}", out=run, quiet=True, minutes=seconds / 60, **settings
        )
        single, average = (sdcfr.load(f"{run}:{one}") for one in ("single", "average"))
        respond = TreeBestResponse(single.game).exploitability
        found = {one.name: respond(one, Threads(1)).nash_conv for one in (single, average)}
    return found | {"iterations": single.passes}


def mccfr(name: str, marks: Sequence[float], seed: int) -> Iterator[float]:
    """One run by external sampling, after each number of CPU seconds."""
    game = sdcfr.make_game(f"openspiel:{GAMES[name]}").openspiel_game()  # type: ignore[attr-defined]
    solver, spent = pyspiel.ExternalSamplingMCCFRSolver(game, seed), 0.0
    for mark in marks:
        started = time.process_time() - spent
        while (spent := time.process_time() - started) < mark:
            for _ in range(20):
                solver.run_iteration()
        yield pyspiel.nash_conv(game, solver.average_policy(), True)


def summary(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Geometric means over the seeds, and of the ratios over the games, by the seconds."""

    def mean(name: str, seconds: float, figure: str) -> float | None:
        own = [row for row in rows if (row["game"], row["seconds"]) == (name, seconds)]
        found = [max(_SOLVED, row[figure]) for row in own if figure in row]
        return geometric_mean(found) if found else None

    result: dict[str, Any] = {}
    for seconds in sorted({row["seconds"] for row in rows}):
        games, ratios = {}, {}
        for name in filter({row["game"] for row in rows}.__contains__, GAMES):
            games[name] = {one: mean(name, seconds, one) for one in ("single", "average", "mccfr")}
            if (single := games[name]["single"]) and (peer := games[name]["mccfr"]):
                ratios[name] = single / peer
        result[f"{seconds:g}"] = {"games": games, "ratios": ratios} | {
            title: geometric_mean(found)
            for title, names in (("all", GAMES), ("tuned_on", TUNED_ON), ("kept_out", KEPT_OUT))
            if (found := [ratios[name] for name in names if name in ratios])
        }
    return result


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmark.games", description=__doc__)
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES), metavar="GAME")
    parser.add_argument("--seconds", nargs="+", type=float, default=[15.0, 60.0, 240.0])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--only", choices=("single", "mccfr"), help="run just sdcfr or its peer")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark/games.jsonl"))
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.touch()

    def rows() -> list[dict[str, Any]]:
        return list(map(json.loads, options.out.read_text().splitlines()))

    def missing(figure: str) -> list[float]:
        own = [row for row in rows() if (row["game"], row["seed"]) == (name, seed)]
        done = {row["seconds"] for row in own if figure in row}
        return sorted({*options.seconds} - done) if options.only in (None, figure) else []

    def record(seconds: float, figures: dict[str, float]) -> None:
        row = {"game": name, "seed": seed, "seconds": seconds, "processor": processor()}
        with options.out.open("a") as file:
            print(json.dumps(row | figures), file=file)

    with one_core():
        for seed, name in product(options.seeds, options.games):
            for seconds in missing("single"):
                record(seconds, ours(name, seconds, seed))
            for seconds, found in zip(
                marks := missing("mccfr"), mccfr(name, marks, seed), strict=True
            ):
                record(seconds, {"mccfr": found})
    print(json.dumps(summary(rows())))


if __name__ == "__main__":
    main()
