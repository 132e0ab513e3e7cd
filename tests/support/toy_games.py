"""Games with what poker lacks. This also serves as a user's own game file."""

import time

import numpy as np

from games.capabilities import Enumerable, Outcomes
from games.game import Transition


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


class SlowWeather(Weather):
    """Takes time and no CPU, so that a test can step in while it trains."""

    def start(self, draws):
        time.sleep(0.1)
        return super().start(draws)


class Storm(Weather):
    """With 2,001 traversals, it fails on one of two Learners, and the other waits for that one."""

    def start(self, draws):
        if len(draws) == 1001:
            raise KeyError("a hailstone")
        return super().start(draws)
