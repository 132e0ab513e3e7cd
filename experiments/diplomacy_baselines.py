"""A trained power beside uniform play and each fixed order set, against six uniform players.

python experiments/diplomacy_baselines.py runs/france --games 300
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import torch

import sdcfr
from cfr.policies.policy import Policy
from games.extras.diplomacy.plans import DEFEND, PLANS
from games.game import Doubles, Game, Keys


class Fixed(Policy):
    """Where its order set is not legal, it takes neutrals, or else defends."""

    def __init__(self, game: Game, name: str) -> None:
        super().__init__(game, name)
        self._liking = np.array([PLANS.index(name), PLANS.index("take_neutrals"), DEFEND])

    def at_keys(self, keys: Keys) -> Doubles:
        return np.eye(len(PLANS))[self._liking[self.game.legal(keys)[:, self._liking].argmax(1)]]


def measure(run: str, games: int, name: str) -> dict[str, Any]:
    torch.set_num_threads(1)
    trained = sdcfr.load(run)
    uniform = sdcfr.load("uniform", game=str(trained.env))
    player = Fixed(trained.game, name) if name in PLANS else trained if name == run else uniform
    result: Any = sdcfr.match([player, uniform], hands=games, quiet=True)
    figures = {"score": result.mean[0], "ci95": result.ci95[0], "win_rate": result.win_rate}
    return {"player": name, **figures, "centres": result.centres}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--games", type=int, default=300)
    options = parser.parse_args()
    game: Any = sdcfr.load(options.run).game
    names = [options.run, "uniform", *(p for p in PLANS if p != f"attack_{game.parameters.power}")]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for row in pool.map(partial(measure, options.run, options.games), names):
            print(json.dumps(row), flush=True)
