"""DREAM's baseline: a network for the return that each of a player's actions leads to."""

import numpy as np

from cfr.fitting.fit import fit
from cfr.fitting.settings import FitSettings
from cfr.networks.row_network import RowNetwork
from cfr.samplers.move_rows import MoveRows
from cfr.samples import concatenate, empty_samples
from cfr.team import Team, merge_across
from games.game import Doubles, Floats, Keys


class Baseline:
    """It is fitted after the traversals that use it, so its errors add noise and no bias."""

    def __init__(self, network: RowNetwork, settings: FitSettings, team: Team) -> None:
        self.network = network
        self._settings = settings
        self._team = team
        self._moves = MoveRows(network.game)
        self._fresh = [empty_samples(self._moves)]

    def values(self, keys: Keys) -> Floats:
        return self.network.outputs_at(keys)

    def record(self, keys: Keys, expected: Floats, surprises: Doubles, taken: Doubles) -> None:
        """[N, A] `surprises` are sums over visits whose weights add up to `taken`."""
        rows, actions = moves = np.nonzero(taken)
        returns = expected[moves] + surprises[moves] / taken[moves]
        self._fresh.append(self._moves.samples(keys[rows], actions, returns, taken[moves]))

    def refit(self, rng: np.random.Generator) -> float:
        """To what was recorded since the last fit. The whole team calls this. Returns the loss."""
        rows, self._fresh = concatenate(self._fresh), [empty_samples(self._moves)]
        rows = merge_across(self._team, rows)
        # By the root of their visits: the actions that are seldom tried are the ones to get right.
        rows = rows._replace(weights=np.sqrt(rows.weights))
        return fit(self.network, self._moves, rows, self._settings, self._team, rng)
