"""DREAM's baseline: a network for the return that each of a player's actions leads to."""

import numpy as np

from cfr.fitting.fit import fit
from cfr.fitting.settings import FitSettings
from cfr.networks.layered import LayeredNetwork
from cfr.samples import Samples, concatenate, empty_samples
from cfr.team import Team, merge_across
from games.game import Doubles, Floats, Game, Indices, Keys, Mask


class Baseline:
    """It is fitted after the traversals that use it, so its errors add noise and no bias."""

    def __init__(self, network: LayeredNetwork, settings: FitSettings, team: Team) -> None:
        self.network = network
        self._game = network.game
        self._settings = settings
        self._team = team
        self._moves = _Moves(network.game)
        self._fresh = [empty_samples(self._moves)]

    def values(self, keys: Keys) -> Floats:
        return self.network.outputs_at(keys)

    def record(self, keys: Keys, expected: Floats, surprises: Doubles, taken: Doubles) -> None:
        """[N, A] `surprises` are sums over visits whose weights add up to `taken`."""
        rows, actions = moves = np.nonzero(taken)
        returns = np.zeros((len(rows), self._game.actions), np.float32)
        returns[np.arange(len(rows)), actions] = expected[moves] + surprises[moves] / taken[moves]
        move_keys = np.column_stack([keys[rows], actions.astype(np.uint64)])
        self._fresh.append(Samples(move_keys, returns, taken[moves].astype(np.float32)))

    def refit(self, rng: np.random.Generator) -> float:
        """To what was recorded since the last fit. The whole team calls this. Returns the loss."""
        rows, self._fresh = concatenate(self._fresh), [empty_samples(self._moves)]
        rows = merge_across(self._team, rows)
        # By the root of their visits: the actions that are seldom tried are the ones to get right.
        rows = rows._replace(weights=np.sqrt(rows.weights))
        return fit(self.network, self._moves, rows, self._settings, self._team, rng)


class _Moves:
    """Keys with an action as their last word. A row's loss counts that action alone."""

    decisions_a_row = 1

    def __init__(self, game: Game) -> None:
        self._game = game
        self.key_words, self.actions = game.key_words + 1, game.actions
        self.feature_size, self.card_groups = game.feature_size, game.card_groups

    def seats(self, keys: Keys) -> Indices:
        return self._game.seats(np.ascontiguousarray(keys[:, :-1]))

    def legal(self, keys: Keys) -> Mask:
        return keys[:, -1:] == np.arange(self._game.actions, dtype=np.uint64)

    def features(self, keys: Keys) -> Floats:
        return self._game.features(np.ascontiguousarray(keys[:, :-1]))
