"""Decisions a second on one core: our `external` traversal beside OpenSpiel's PyTorch Deep CFR.

Both sides count every decision node visited. Their time includes the networks and writing to the
memories, and leaves out fitting. They take turns, so that a busy machine slows both alike.

python experiments/traversal_speed.py fhp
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

_HEADS_UP = "universal_poker(numPlayers=2,blind=100 50,numSuits=4,numRanks=13,numHoleCards=2,{})"
OPENSPIEL_GAMES = {
    "leduc": "leduc_poker",
    "fhp": _HEADS_UP.format(
        "betting=limit,numRounds=2,firstPlayer=2 1,numBoardCards=0 3,raiseSize=100 100,"
        "maxRaises=3 4"
    ),
    "holdem": _HEADS_UP.format(
        "betting=nolimit,numRounds=4,firstPlayer=2 1 1 1,numBoardCards=0 3 1 1,stack=10000 10000,"
        "bettingAbstraction=fchpa"
    ),
}
# Leduc gets the peer's network. The others keep their presets', which are at least as large.
OVERRIDES: dict[str, dict[str, Any]] = {
    "leduc": {"advantage": {"hidden": [64, 64, 64]}},
    "fhp": {"sampler": {"name": "external", "traversals": 20_000}, "average": {"steps": 1}},
    "holdem": {"average": {"steps": 1}},
}


class CountingSolver(DeepCFRSolver):  # type: ignore[misc]
    decisions = 0

    def _sample_action_from_advantage(self, state: Any, player: int) -> Any:
        self.decisions += 1  # called once at each decision node
        return super()._sample_action_from_advantage(state, player)


def openspiel_rate(name: str, seconds: float) -> float:
    game = pyspiel.load_game(OPENSPIEL_GAMES[name])
    solver = CountingSolver(game, advantage_network_layers=(64, 64, 64))
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        for player in (0, 1):
            solver._traverse_game_tree(game.new_initial_state(), player)
    return solver.decisions / elapsed


def our_rate(name: str, seconds: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run = sdcfr.train(
            name,
            out=folder,
            quiet=True,
            minutes=seconds / 60,
            backend="inline",
            learners=1,
            eval={"share": 0},
            **OVERRIDES[name],
        )
    return run.decisions / run.seconds.traverse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="leduc", choices=OPENSPIEL_GAMES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=15, help="for each side in each round")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    task = options.game, options.seconds
    rounds = [(our_rate(*task), openspiel_rate(*task)) for _ in range(options.rounds)]
    ours, theirs = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    rates = {"sdcfr": round(ours), "openspiel": round(theirs)}
    print(json.dumps({"decisions_per_second": rates, "ratio": round(ours / theirs)}))


if __name__ == "__main__":
    main()
