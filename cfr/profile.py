"""What networks play at a fixed batch of information sets, one iteration or averaged over many."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from cfr.best_response import sequence_reach
from cfr.network import ROWS_A_PASS, Network, network_inputs, passes
from cfr.regret_matching import regret_matching, softmax
from cfr.strategy_buffer import IterationStrategy
from games.game import Doubles, Floats, Game, Indices, Keys, Mask

_Pass = tuple[int, Indices, torch.Tensor]  # a seat, some of its rows, and their features


def strategy_at(game: Game, keys: Keys, networks: Sequence[Network]) -> Floats:
    """[N, A] for keys of any seats, in memory that does not grow with their features."""
    return _play(_inputs(game, keys, networks[0].rows_a_pass), game.legal(keys), networks)


class Infosets:
    """Keys of any seats, with their features made once."""

    def __init__(self, game: Game, keys: Keys) -> None:
        self._legal = game.legal(keys)
        self._inputs = list(_inputs(game, keys))

    def strategy(self, networks: Sequence[Network]) -> Floats:
        return _play(self._inputs, self._legal, networks)


def _inputs(game: Game, keys: Keys, size: int = ROWS_A_PASS) -> Iterator[_Pass]:
    seats = game.seats(keys)
    for seat in range(game.players):
        rows = np.flatnonzero(seats == seat)
        for part in passes(len(rows), size):
            yield seat, rows[part], network_inputs(game, keys.take(rows[part], axis=0))


def _play(inputs: Iterable[_Pass], legal: Mask, networks: Sequence[Network]) -> Floats:
    outputs = np.empty(legal.shape, np.float32)
    with torch.inference_mode():
        for seat, rows, features in inputs:
            outputs[rows] = networks[seat].outputs(features)
    return (softmax if networks[0].softmax else regret_matching)(outputs, legal)


class ReachAverage:
    """Steinberger 2019: each iteration counts by its weight times the player's own reach.

    `keys` come parents first, and `parent` holds each one's sequence as in `games.tree`.
    """

    def __init__(self, game: Game, keys: Keys, parent: Indices) -> None:
        self._game = game
        self._infosets = Infosets(game, keys)
        self._parent = parent
        self._networks: list[Network] = []
        self._reached = np.zeros((len(keys), game.actions))
        self._unreached = np.zeros_like(self._reached)

    def add(self, strategies: Sequence[IterationStrategy]) -> None:
        """Take one iteration, by seat."""
        if not self._networks:
            self._networks = [Network.from_weights(self._game, s.network) for s in strategies]
        for network, stored in zip(self._networks, strategies, strict=True):
            network.load(stored.network)
        strategy = self._infosets.strategy(self._networks).astype(np.float64)
        reach = sequence_reach(self._parent, strategy)[:-1].reshape(strategy.shape)
        self._reached += strategies[0].weight * reach
        self._unreached += strategies[0].weight * strategy

    def strategy(self) -> Doubles:
        """[N, A]. Where no iteration's own play leads, their weights alone decide."""
        mass = np.where(self._reached.any(axis=1, keepdims=True), self._reached, self._unreached)
        return normalised(mass)


def normalised(mass: Floats | Doubles) -> Doubles:
    return mass / mass.sum(axis=1, keepdims=True, dtype=np.float64)
