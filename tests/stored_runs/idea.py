"""The user's own parts that the format2_own runs were trained with. Never change them."""

import numpy as np
from torch import nn

import sdcfr


class Gated(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.read, self.gate = nn.Linear(features, 4), nn.Linear(features, 4)
        self.write = nn.Linear(4, actions)

    def forward(self, x):
        return self.write(self.read(x) * self.gate(x).sigmoid())


class Predictive:
    def accumulate(self, regrets, new, iteration):
        return np.maximum(regrets + new, 0)

    def predict(self, regrets, new, iteration):
        return regrets + new


class Reinforce(sdcfr.Algorithm):
    def start(self):
        self.state["updates"] = np.zeros(1)

    def learn(self, player, iteration):
        moves, policy = self.play(player), self.policies[player]
        logs = self.log_probabilities(policy, moves.keys)
        taken = logs.gather(1, self.tensor(moves.actions)[:, None])[:, 0]
        self.step(policy, -(taken * self.tensor(moves.returns)).mean())
        self.state["updates"] += 1
