"""Train each game that OpenSpiel registers for one small iteration, and print what became of it."""

import argparse
import multiprocessing
import tempfile
import time
from typing import Any

import open_spiel.python.games  # noqa: F401 - it registers them
import pyspiel

import sdcfr

_SMALL: dict[str, Any] = {
    "iterations": 1,
    "backend": "inline",
    "learners": 1,
    "eval": {"share": 0},
    "sampler": {"traversals": 2},
    "advantage": {"steps": 1, "hidden": [8], "batch": 8},
    "average": {"steps": 1, "hidden": [8], "batch": 8},
}


def train(name: str) -> None:
    started, outcome = time.monotonic(), "trains"
    with tempfile.TemporaryDirectory() as folder:
        try:
            sdcfr.load(sdcfr.train(f"openspiel:{name}", out=folder, quiet=True, **_SMALL))
        except (sdcfr.UsageError, sdcfr.TrainingError) as error:
            outcome = f"is refused: {error}"
    print(f"{name} {outcome} ({time.monotonic() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=sorted(pyspiel.registered_names()))
    parser.add_argument("--seconds", type=float, default=300, help="for each game")
    options = parser.parse_args()
    train("kuhn_poker")  # so that each child has the imports and kernels
    for game in options.games:
        child = multiprocessing.get_context("fork").Process(target=train, args=(game,))
        child.start()
        child.join(options.seconds)
        if child.exitcode != 0:
            child.kill()
            print(f"{game} {'crashed' if child.exitcode else 'took too long'}", flush=True)
