"""How long a searching player takes to open a round, which is when it solves.

python experiments/search_speed.py runs/holdem
"""

import argparse
import json
import statistics
import time
from collections import defaultdict

import numpy as np

import sdcfr
from games.poker.engine.batches import as_hands
from games.poker.engine.cards import card_name
from games.poker.game import require_heads_up
from games.poker.notation.moves import moves_text
from games.poker.real.hand import RealHand

_PLAYERS = (("", 3, 100), ("+river", 3, 100), ("+turn", 2, 20), ("+flop", 1, 10))
_RIVERS = 15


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
    for name, round_, count in _PLAYERS:
        player, seconds = sdcfr.load(run + name), []
        for spot in openings(run, round_, count + 1):
            started = time.perf_counter()
            sdcfr.query(player, spot)
            seconds.append(time.perf_counter() - started)
        figures = {"median": statistics.median(seconds[1:]), "most": max(seconds[1:])}
        print(json.dumps({"player": name or "network", **figures}), flush=True)
    own_hands()
    preflop()


def preflop() -> None:
    """What all hands do at 200 blinds, in the small blind and against its smaller raise."""
    player = sdcfr.load("search")
    for spot in ("", "raise to 250"):
        fold, call, *raises = sdcfr.query(player, spot, stacks=200).probabilities
        print(json.dumps({"spot": spot, "fold": fold, "call": call, "raise": sum(raises)}))


def own_hands() -> None:
    """`search` against itself, each hand at a new depth, so that it never knows the solution."""
    player, rng = sdcfr.load("search"), np.random.default_rng(0)
    game, by_round = require_heads_up(player.game, "search"), defaultdict[int, list[float]](list)
    while len(by_round[3]) < _RIVERS:
        stacks, solved = int(rng.integers(40, 200)), -1
        cards = "".join(map(card_name, rng.permutation(game.deck)[:5].tolist()))
        real = RealHand.start(game.rules, [100 * stacks] * 2)
        while not real.is_over:
            spot = " ".join([cards[: (0, 6, 8, 10)[real.round]], *moves_text(real)])
            started = time.perf_counter()
            chances = np.array(sdcfr.query(player, spot, stacks=stacks).probabilities)
            if solved < (solved := real.round):
                by_round[solved].append(time.perf_counter() - started)
            real = real.after(int(rng.choice([*real.offers.values()], p=chances / chances.sum())))
    medians = [statistics.median(by_round[round_]) for round_ in range(4)]
    print(json.dumps({"player": "search", "median_by_round": medians}))


if __name__ == "__main__":
    main()
