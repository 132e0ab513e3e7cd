"""How long a searching player takes to open a round, which is when it solves.

python experiments/search_speed.py runs/holdem
"""

import argparse
import json
import statistics
import time

import numpy as np

import sdcfr
from games.poker.engine.batches import as_hands
from games.poker.game import require_heads_up


def openings(run: str, round_: int, count: int) -> list[str]:
    """First decisions of that round, in hands that the network plays against itself."""
    policy, rng, spots = sdcfr.load(run), np.random.default_rng(0), list[str]()
    game = require_heads_up(policy.game, "this benchmark")
    while len(spots) < count:
        state, done = game.start(rng.random(1)), np.zeros(1, bool)
        while not done[0] and as_hands(state)["round"][0] < round_:
            action = rng.choice(game.actions, 1, p=policy.at_keys(game.keys(state))[0])
            state, _, done = game.step(state, action, rng.random(1))
        spots += [] if done[0] else game.describe(game.keys(state))
    return spots


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    run = parser.parse_args().run
    for name, round_, count in (("", 3, 100), ("+river", 3, 100), ("+turn", 2, 20)):
        player, seconds = sdcfr.load(run + name), []
        for spot in openings(run, round_, count + 1):
            started = time.perf_counter()
            sdcfr.query(player, spot)
            seconds.append(time.perf_counter() - started)
        figures = {"median": statistics.median(seconds[1:]), "most": max(seconds[1:])}
        print(json.dumps({"player": name or "network", **figures}), flush=True)


if __name__ == "__main__":
    main()
