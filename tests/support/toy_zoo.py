"""PettingZoo environments with what the classic ones lack. This also serves as a user's file."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils import parallel_to_aec

SPACES = {
    "scout": (spaces.Discrete(4), spaces.Discrete(2, start=5)),
    "guard": (spaces.Box(0, 3, (2,)), spaces.MultiDiscrete([2, 2])),
    "thief": (spaces.MultiDiscrete([4, 4, 4]), spaces.Discrete(3)),
}


class Heist(ParallelEnv):
    """All are paid at every step. The scout may leave early, and the others are truncated."""

    render_mode = None

    def __init__(self, rounds=3):
        self.metadata, self.possible_agents, self._rounds = {}, list(SPACES), rounds

    def observation_space(self, agent):
        return SPACES[agent][0]

    def action_space(self, agent):
        return SPACES[agent][1]

    def reset(self, seed=None, options=None):
        self.agents, self._round, self._rng = list(SPACES), 0, np.random.default_rng(seed)
        return self._seen()

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(self.action_space(agent).contains(one) for agent, one in actions.items())
        assert actions["thief"] != self._die % 3, "a masked action was taken"
        assert actions["guard"][0] == 0 or self._die, "a masked action was taken"
        total = sum(np.sum(one) for one in actions.values())
        rewards = {agent: float(np.sum(one) * self._die - total) for agent, one in actions.items()}
        self._round += 1
        ended = {agent: agent == "scout" and actions[agent] == 6 for agent in actions}
        truncated = dict.fromkeys(actions, self._round == self._rounds)
        seen, infos = self._seen()
        self.agents = [agent for agent in actions if not (ended[agent] or truncated[agent])]
        return seen, rewards, ended, truncated, infos

    def _seen(self):
        die = self._die = int(self._rng.integers(4))
        thief = {"observation": np.full(3, die), "action_mask": np.arange(3) != die % 3}
        seen = {"scout": die, "guard": np.array([die, -0.0], np.float32), "thief": thief}
        infos = {"guard": {"action_mask": (np.array([1, die > 0]), np.ones(2))}}
        return {one: seen[one] for one in self.agents}, {
            one: infos.get(one, {}) for one in self.agents
        }


class raw_env(Heist):
    def __init__(self, rounds=3, N=None):
        super().__init__(N or rounds)


def parallel_env(**options):
    return raw_env(**options)


def env(**options):
    return parallel_to_aec(Heist(**options))
