"""Outlaw's share of the optimum after a fixed time, beside Stable-Baselines3's DQN on one core.

python experiments/outlaw_against_dqn.py --minutes 1
"""

import argparse
import itertools
import json
import tempfile
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback

import sdcfr
from cfr.policies.policy import Policy
from games.game import Doubles, Keys
from games.outlaw.rules import MAX_POINTS, MAX_STACKS

CELLS = (MAX_STACKS + 1) * (MAX_POINTS + 1)


class Deadline(BaseCallback):  # type: ignore[misc]
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._end = time.monotonic() + seconds

    def _on_step(self) -> bool:
        return time.monotonic() < self._end


class Rotation(Policy):
    def __init__(self, game: str, actions: Any) -> None:
        super().__init__(sdcfr.make_game(game), "dqn")
        self._actions = actions

    def at_keys(self, keys: Keys) -> Doubles:
        return np.eye(self.game.actions)[self._actions[keys[:, 0] % CELLS]]


def share_of_optimum(player: Any) -> float:
    result = sdcfr.evaluate(player)
    return round(100 * result.value[0] / (result.value[0] + result.nash_conv), 3)


def dqn(game: str, options: dict[str, Any], seed: int, seconds: float) -> float:
    """With its defaults, but rewards near 1 and a rate and target updates that suit a short run."""
    torch.set_num_threads(1)
    env = gymnasium.make("sdcfr/Outlaw-v0", max_episode_steps=100, **options)
    env = gymnasium.wrappers.TransformReward(env, lambda damage: float(damage) / 30_000)
    model = DQN("MlpPolicy", env, 1e-3, target_update_interval=500, gamma=0.95, seed=seed)
    model.exploration_schedule = lambda _progress: 0.2  # it cannot know how far it will get
    model.learn(10**9, callback=Deadline(seconds))
    cells = np.array(list(np.ndindex(MAX_STACKS + 1, MAX_POINTS + 1)), np.uint8)
    return share_of_optimum(Rotation(game, model.predict(cells, deterministic=True)[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--peer-seeds", type=int, nargs="*", default=[0], help="those DQN runs too")
    arguments = parser.parse_args()
    for broadsides, skull, seed in itertools.product((False, True), (False, True), arguments.seeds):
        options, game = (
            {"broadsides": broadsides, "skull": skull},
            f"outlaw({broadsides=},{skull=})",
        )
        with tempfile.TemporaryDirectory() as folder:
            run = sdcfr.train(game, out=folder, seed=seed, minutes=arguments.minutes, quiet=True)
            row = {**options, "seed": seed, "sdcfr": share_of_optimum(run)}
        if seed in arguments.peer_seeds:
            row["dqn"] = dqn(game, options, seed, 60 * arguments.minutes)
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
