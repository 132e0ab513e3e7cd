"""Leduc decisions a second on one core: our traversal beside OpenSpiel's PyTorch Deep CFR.

Both sides count every decision node visited. Their time includes the networks and writing to the
memories, and leaves out fitting. They take turns, so that a busy machine slows both alike.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from typing import Any

import pyspiel
import torch
from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

import sdcfr


class CountingSolver(DeepCFRSolver):  # type: ignore[misc]
    decisions = 0

    def _sample_action_from_advantage(self, state: Any, player: int) -> Any:
        self.decisions += 1  # called once at each decision node
        return super()._sample_action_from_advantage(state, player)


def openspiel_rate(seconds: float) -> float:
    game = pyspiel.load_game("leduc_poker")
    solver = CountingSolver(game, advantage_network_layers=(64, 64, 64))
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        for player in (0, 1):
            solver._traverse_game_tree(game.new_initial_state(), player)
    return solver.decisions / elapsed


def our_rate(seconds: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run = sdcfr.train(
            "leduc",
            out=folder,
            quiet=True,
            minutes=seconds / 60,
            backend="inline",
            learners=1,
            advantage={"hidden": [64, 64, 64]},
            eval={"share": 0},
        )
    return run.decisions / run.seconds.traverse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=15, help="for each side in each round")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rounds = [
        (our_rate(options.seconds), openspiel_rate(options.seconds)) for _ in range(options.rounds)
    ]
    ours, theirs = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    rates = {"sdcfr": round(ours), "openspiel": round(theirs)}
    print(json.dumps({"decisions_per_second": rates, "ratio": round(ours / theirs)}))


if __name__ == "__main__":
    main()
