"""Slow, plain references, and a toy game with what poker lacks."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

import sdcfr
from games.game import Enumerable, Outcomes, Transition


class Weather(Enumerable):
    """Two players, four moves, skewed chance between moves, rewards along the way, not zero-sum.

    A state is [moves made, history]. Each move appends its action and a public coin.
    """

    players = 2
    action_names = ("stay", "go", "wait")
    key_words = 2
    feature_size = 13
    heads = 0.15

    def start(self, draws):
        return np.zeros((len(draws), 2), np.int64)

    def step(self, states, actions, draws):
        return self._move(states, actions, (draws < self.heads).astype(np.int64))

    def keys(self, states):
        return states.astype(np.uint64)

    def seats(self, keys):
        return (keys[:, 0] % 2).astype(np.int64)

    def legal(self, keys):
        legal = np.ones((len(keys), 3), bool)
        legal[:, 1] = keys[:, 1] % 2 == 0
        return legal

    def features(self, keys):
        bits = (keys[:, 1:].astype(np.int64) >> np.arange(12)) & 1
        return np.hstack([bits, keys[:, :1]]).astype(np.float32)

    def start_outcomes(self):
        return self.start(np.zeros(1)), np.ones(1)

    def step_outcomes(self, states, actions):
        source = np.repeat(np.arange(len(states)), 2)
        coins = np.tile([0, 1], len(states))
        probability = np.where(coins, self.heads, 1 - self.heads)
        return Outcomes(source, probability, self._move(states[source], actions[source], coins))

    def _move(self, states, actions, coins):
        moved = np.column_stack([states[:, 0] + 1, states[:, 1] * 8 + actions * 2 + coins])
        rewards = np.column_stack([np.sin(moved[:, 1]) + 3 * coins, np.cos(3.0 * moved[:, 1])])
        return Transition(moved, rewards.astype(np.float32), moved[:, 0] == 4)


def game_named(name):
    return Weather() if name == "weather" else sdcfr.make_game(name)


def random_profile(game, seed):
    """A fixed, fully mixed strategy, as a function of keys."""

    def profile(keys):
        mass = np.zeros((len(keys), game.actions))
        for row, key in enumerate(keys):
            mass[row] = np.random.default_rng([seed, *key.tolist()]).random(game.actions) + 0.1
        mass *= game.legal(keys)
        return (mass / mass.sum(axis=1, keepdims=True)).astype(np.float32)

    return profile


def exact_regrets(game, profile, player):
    """Counterfactual regrets by key, and the player's value, from the textbook recursion."""
    regrets = defaultdict(lambda: np.zeros(game.actions))

    def value(state, others_reach):
        key = game.keys(state)
        own, legal, strategy = game.seats(key)[0] == player, game.legal(key)[0], profile(key)[0]
        values = np.zeros(game.actions)
        for action in np.flatnonzero(legal):
            _, chances, children = game.step_outcomes(state, np.array([action]))
            for chance, child, reward, done in zip(chances, *children, strict=True):
                reach = others_reach * chance * (1 if own else strategy[action])
                values[action] += chance * (
                    reward[player] + (0 if done else value(child[None], reach))
                )
        if own:
            regrets[tuple(key[0])] += others_reach * (values - strategy @ values) * legal
        return strategy @ values

    starts = zip(*game.start_outcomes(), strict=True)
    total = sum(chance * value(state[None], chance) for state, chance in starts)
    return dict(regrets), total


def train_inline(out, config="kuhn", **overrides):
    limits = {} if "minutes" in overrides else {"iterations": 4}
    settings = {"backend": "inline", "learners": 1} | limits | overrides
    return sdcfr.train(config, out=out, quiet=True, **settings)


def metric(run, name):
    lines = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return {line["iteration"]: line[name] for line in lines if name in line}
