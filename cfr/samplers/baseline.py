"""The outcome sampler's learned baseline: what each of the traverser's actions will return."""

import numpy as np

from cfr.fitting.fit import Fitter
from cfr.fitting.settings import RefitSettings
from cfr.networks.network import RowNetwork
from cfr.samplers.episodes import MoveRows
from cfr.samplers.sampler import State
from cfr.samples import concatenate, empty_samples
from cfr.team import Team, merge_across
from games.game import Doubles, Floats, Keys

_WEIGHTS, _OPTIMIZER = "baseline.", "baseline_optimizer."


class Baseline:
    """It is fitted after the traversals that use it, so its errors add noise and no bias."""

    def __init__(self, network: RowNetwork, settings: RefitSettings, team: Team) -> None:
        self._network, self._settings, self._team = network, settings, team
        self._fitter, self._moves = Fitter(network, settings, team), MoveRows(network.game)
        self._fresh = [empty_samples(self._moves)]

    def values(self, keys: Keys) -> Floats:
        return self._network.outputs_at(keys)

    def record(self, keys: Keys, expected: Floats, surprises: Doubles, taken: Doubles) -> None:
        """[N, A] `surprises` are sums over visits whose weights add up to `taken`."""
        rows, actions = moves = np.nonzero(taken)
        returns = expected[moves] + surprises[moves] / taken[moves]
        self._fresh.append(self._moves.samples(keys[rows], actions, returns, taken[moves]))

    def refit(self, iteration: int, rng: np.random.Generator) -> float:
        """To what was recorded since the last fit. The whole team calls this. Returns the loss."""
        rows, self._fresh = concatenate(self._fresh), [empty_samples(self._moves)]
        rows = merge_across(self._team, rows)
        # By the root of their visits: the actions that are seldom tried are the ones to get right.
        rows = rows._replace(weights=np.sqrt(rows.weights))
        return self._fitter.fit(self._moves, rows, rng, self._settings.pace(iteration))

    def save(self) -> State:
        weights = {_WEIGHTS + name: value for name, value in self._network.save().weights.items()}
        return weights | self._fitter.save(_OPTIMIZER)

    def restore(self, state: State) -> None:
        self._network.load({name: state[_WEIGHTS + name] for name in self._network.named})
        self._fitter.restore(_OPTIMIZER, state)
