"""Train a game of OpenSpiel's or Gymnasium's with its defaults, and let that library judge it.

python experiments/other_games.py openspiel:liars_dice --minutes 3
"""

import argparse
import json
import tempfile
from typing import Any

import gymnasium
import numpy as np
from open_spiel.python.algorithms.exploitability import nash_conv
from open_spiel.python.policy import TabularPolicy, UniformRandomPolicy

import sdcfr
from cfr.evaluators.estimate import Estimate


def by_openspiel(policy: Any, episodes: int) -> dict[str, Any]:
    twin = policy.to_openspiel()
    uniform = UniformRandomPolicy(twin.game)
    if isinstance(twin, TabularPolicy):
        return {"nash_conv": nash_conv(twin.game, twin), "uniform": nash_conv(twin.game, uniform)}
    rng, winnings = np.random.default_rng(0), []
    for episode in range(episodes):
        state, seat = twin.game.new_initial_state(), episode % twin.game.num_players()
        while not state.is_terminal():
            if state.is_chance_node():
                chances = dict(state.chance_outcomes())
            else:
                chances = (twin if state.current_player() == seat else uniform)(state)
            state.apply_action(rng.choice(list(chances), p=list(chances.values())))
        winnings.append(state.returns()[seat])
    return {"against_uniform": Estimate.of(np.array(winnings))._asdict()}


def by_gymnasium(policy: Any, name: str, episodes: int) -> dict[str, Any]:
    env, returns = gymnasium.make(name), np.zeros(episodes)
    for episode in range(episodes):
        (observation, info), steps, over = env.reset(seed=episode), 0, False
        while not over:
            key = policy.game.observe(observation, steps, info.get("action_mask"))
            action = policy.game.env_actions[policy.probabilities(key).argmax()]
            observation, reward, ended, truncated, info = env.step(action)
            returns[episode] += float(reward)
            steps, over = steps + 1, ended or truncated
    return {"return": Estimate.of(returns)._asdict()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--episodes", type=int, default=10_000, help="where nothing is exact")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = sdcfr.train(arguments.game, out=folder, minutes=arguments.minutes)
        policy = sdcfr.load(run)
    library, _, name = arguments.game.partition(":")
    if library == "gym":
        figures = by_gymnasium(policy, name, arguments.episodes)
    else:
        figures = by_openspiel(policy, arguments.episodes)
    facts = {"game": arguments.game, "policy": policy.name, "iterations": run.iterations}
    print(json.dumps(facts | figures))


if __name__ == "__main__":
    main()
