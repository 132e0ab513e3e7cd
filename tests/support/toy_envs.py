"""Gymnasium environments with what the classic ones lack. This also serves as a user's file."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Harvest(gymnasium.Env):
    """Growing pays 3 two steps later and picking 1 at once, so the time limit decides."""

    action_space = spaces.Discrete(3, start=5)
    observation_space = spaces.Dict(
        {"field": spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1)]), "x": spaces.MultiBinary(2)}
    )

    def __init__(self, mask_in="info"):
        if mask_in == "method":
            self.action_masks = self._mask
        self._in_info = mask_in == "info"

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._grown = False
        return self._seen(), self._info()

    def step(self, action):
        assert self._mask()[action - 5], "a masked action was taken"
        reward, self._grown = {5: 1, 6: 0, 7: 3}[action], action == 6
        return self._seen(), reward, False, False, self._info()

    def _seen(self):
        return {"field": (int(self._grown), np.ones(1, np.float32)), "x": np.array([0, 1], np.int8)}

    def _mask(self):
        return np.array([not self._grown, not self._grown, self._grown], np.int8)

    def _info(self):
        return {"action_mask": self._mask()} if self._in_info else {}


class Switches(gymnasium.Env):
    """It truncates by itself, after two steps."""

    action_space = spaces.MultiDiscrete([2, 3])
    observation_space = spaces.MultiDiscrete([3])

    def reset(self, *, seed=None, options=None):
        self._steps = 0
        return np.array([0]), {}

    def step(self, action):
        self._steps += 1
        return np.array([self._steps]), float(action.sum()), False, self._steps == 2, {}


if __name__ == "tests.support.toy_envs":
    gymnasium.register("Switches-v0", entry_point=Switches)
