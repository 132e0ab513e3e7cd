"""SD-CFR's average of many iterations' strategies, at a fixed batch of information sets."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from cfr.networks.network import network_inputs, passes
from cfr.networks.network_stack import NetworkStack
from cfr.policies.profile import deployed
from games.game import Doubles, Floats, Game, Indices, InfosetTree

_ROWS_AT_ONCE = 8192  # over all the networks of one product, so that activations stay in the cache


class ReachAverage:
    """Steinberger 2019: each iteration counts by its weight times the player's own reach.

    With one player, the iterations vote by their weight alone.
    """

    def __init__(self, game: Game, infosets: InfosetTree) -> None:
        keys, parent = infosets
        self._game = game
        self._legal = game.legal(keys)
        seats, self._inputs = game.seats(keys), []
        for seat in range(game.players):
            own = np.flatnonzero(seats == seat)
            for rows in (own[part] for part in passes(len(own))):
                self._inputs.append((seat, rows, keys[rows], network_inputs(game, keys[rows])))
        self._parent = parent if game.players > 1 else np.full(len(keys), -1)
        self._reached, self._unreached = np.zeros((2, len(keys), game.actions))

    def add(self, stacks: Sequence[NetworkStack], weights: Doubles) -> None:
        """Take some iterations: their networks by seat, and their weights."""
        size = max(1, _ROWS_AT_ONCE // max(1, len(self._legal)))
        for index, part in enumerate(zip(*(stack.split(size) for stack in stacks), strict=True)):
            outputs = np.empty((len(part[0]), *self._legal.shape), np.float32)
            for seat, rows, keys, features in self._inputs:
                outputs[:, rows] = part[seat].outputs(keys, features)
            played = part[0].strategy(outputs, np.tile(self._legal, (len(outputs), 1)))
            own = weights[index * size :][:size]
            _accumulate(played, own, self._parent, self._reached, self._unreached)

    def strategy(self) -> Doubles:
        """[N, A]. Where no iteration's own play leads, their weights alone decide."""
        mass = np.where(self._reached.any(axis=1, keepdims=True), self._reached, self._unreached)
        return deployed(self._game, mass)


@njit(cache=True, nogil=True)
def _accumulate(
    played: Floats, weights: Doubles, parent: Indices, reached: Doubles, unreached: Doubles
) -> None:
    _, infosets, actions = played.shape
    reach = np.ones(infosets * actions + 1)
    for iteration, weight in enumerate(weights):
        for infoset in range(infosets):
            for action in range(actions):
                chance = played[iteration, infoset, action]
                reach[infoset * actions + action] = reach[parent[infoset]] * chance
                reached[infoset, action] += weight * reach[infoset * actions + action]
                unreached[infoset, action] += weight * chance
