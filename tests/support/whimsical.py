import numpy as np

import sdcfr
from cfr.poker.search.searcher import Searcher
from cfr.poker.search.settings import SearchSettings
from cfr.policies.policy import Policy
from games.keys import hash_keys


class Whimsical(Policy):
    """A fixed strategy that differs in every information set, with some actions never taken."""

    def __init__(self, spec, seed=0):
        super().__init__(sdcfr.make_game(spec), "whimsical")
        self.seed = seed

    def at_keys(self, keys):
        mass = hash_keys(keys)[:, None] >> 5 * np.arange(self.game.actions) + self.seed & 3
        mass[:, 1] += 1
        mass[:, -1] += 1
        mass = mass * self.game.legal(keys)
        return mass / mass.sum(axis=1, keepdims=True)


def translating(spec):
    return Searcher(Whimsical(spec), SearchSettings(round="translate"))
