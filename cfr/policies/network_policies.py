"""The policies that a run gives: one network a seat, or SD-CFR's average of all iterations."""

import copy
import threading
from collections.abc import Sequence

import numpy as np

from cfr.networks.building import NetworkStack, load_network
from cfr.networks.network import Network, network_inputs, passes
from cfr.networks.spec import IterationStrategy, SavedNetwork
from cfr.policies.policy import EpisodePlayer, Policy, by_seat, greedy
from cfr.policies.table import TablePolicy
from games.capabilities import PerfectRecall
from games.common.compiling import njit
from games.common.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, InfosetTree, Keys
from games.keys import group_keys
from games.tree import with_ancestors

_BLOCK = 1024  # iterations are stacked so many at a time, so that few are ever held twice
_STACKING = threading.Lock()  # evaluators query from several threads


_ROWS_AT_ONCE = 8192  # over all the networks of one product, so that activations stay in the cache


def strategy_at(keys: Keys, networks: Sequence[Network]) -> Floats:
    """[N, A] for the game's keys, in memory that does not grow with their features."""
    game = networks[0].game
    outputs = by_seat(game, keys, lambda seat: networks[seat].outputs_at_infosets)
    return networks[0].strategy(outputs, game.legal(keys))


def strategy_of_rows(keys: Keys, networks: Sequence[Network]) -> Floats:
    """The same for keys of the rows that the networks are fitted to, with all of a row's width."""
    rows = networks[0].rows
    outputs = by_seat(rows, keys, lambda seat: networks[seat].outputs_at)
    return networks[0].strategy(outputs, rows.legal(keys))


def deployed(game: Game, mass: Floats | Doubles) -> Doubles:
    """A lone player gains nothing by mixing, so it takes its likeliest action."""
    return greedy(normalised(mass)) if game.players == 1 else normalised(mass)


def normalised(mass: Floats | Doubles) -> Doubles:
    return mass / mass.sum(axis=1, keepdims=True, dtype=np.float64)


class NetworkPolicy(Policy):
    """The `current` advantage networks, or Deep CFR's `average` networks."""

    def __init__(
        self, game: Game, name: str, iteration: int, networks: Sequence[SavedNetwork]
    ) -> None:
        super().__init__(game, name, iteration)
        self.networks = [load_network(game, saved) for saved in networks]

    def at_keys(self, keys: Keys) -> Doubles:
        groups = group_keys(keys)
        strategy = strategy_at(groups.keys, self.networks)
        return deployed(self.game, strategy)[groups.of_row]


class SinglePolicy(Policy):
    """Single Deep CFR. Play and queries give the same distribution over episodes."""

    def __init__(self, game: Game) -> None:
        super().__init__(game, "single", 0)
        self._weights: list[float] = []
        self._stacked: list[list[NetworkStack]] = []  # by block, then by seat
        self._unstacked: list[Sequence[IterationStrategy]] = []

    @property
    def passes(self) -> int:
        return len(self._weights)

    @property
    def chances(self) -> Doubles:
        """[passes] with which a seat draws each iteration."""
        return np.array(self._weights) / np.sum(self._weights)

    def append(self, strategies: Sequence[IterationStrategy]) -> None:
        """Take the next iteration, by seat."""
        self._unstacked.append(strategies)
        self._weights.append(strategies[0].weight)
        self.iteration = strategies[0].iteration
        if len(self._unstacked) == _BLOCK:
            self._blocks()

    def so_far(self) -> Policy:
        """One that later iterations leave as it is. They share the networks."""
        twin = copy.copy(self)
        twin._stacked, twin._unstacked = list(self._blocks()), []
        twin._weights = list(self._weights)
        return twin

    def at_keys(self, keys: Keys) -> Doubles:
        if self.game.players == 1:
            groups = group_keys(keys)
            roots = InfosetTree(groups.keys, np.full(len(groups.keys), -1))
            return self.along(roots)[groups.of_row]
        if not isinstance(self.game, PerfectRecall) or not self.game.recalls:
            raise UsageError(
                "a query of `single` needs the player's earlier decisions, which keys here lack."
                " Use the `average` policy"
            )
        infosets, rows = with_ancestors(self.game, keys)
        return self.along(infosets)[rows]

    def along(self, infosets: InfosetTree) -> Doubles:
        average, weights = ReachAverage(self.game, infosets), np.array(self._weights)
        for stacks in self._blocks():
            average.add(stacks, weights[: len(stacks[0])])
            weights = weights[len(stacks[0]) :]
        return average.strategy()

    def begin_episodes(self, count: int, rng: np.random.Generator) -> EpisodePlayer:
        """Each seat draws an iteration of its own for each episode, and keeps it to the end."""
        if self.game.players == 1:
            return super().begin_episodes(count, rng)
        drawn, seats = self._draw(count, rng), range(self.game.players)
        networks = [load_network(self.game, self.network(seat, 0)) for seat in seats]

        def play(episodes: Indices, keys: Keys) -> Doubles:
            seats = self.game.seats(keys)
            indices, acting = drawn[seats, episodes], np.unique(seats).tolist()
            strategy = np.empty((len(keys), self.game.actions))
            for index in np.unique(indices).tolist():
                rows = np.flatnonzero(indices == index)
                for seat in acting:
                    networks[seat].load(self.network(seat, index).weights)
                groups = group_keys(keys[rows])
                strategy[rows] = strategy_at(groups.keys, networks)[groups.of_row]
            return normalised(strategy)

        return play

    def for_one_match(self, rng: np.random.Generator) -> Policy:
        networks = [self.network(*drawn) for drawn in enumerate(self._draw(1, rng)[:, 0])]
        return NetworkPolicy(self.game, self.name, self.iteration or 0, networks)

    def _draw(self, count: int, rng: np.random.Generator) -> Indices:
        """[P, count] places among the iterations, each drawn by weight."""
        return rng.choice(self.passes, (self.game.players, count), p=self.chances)

    def network(self, seat: int, index: int) -> SavedNetwork:
        for stacks in self._blocks():
            if index < len(stacks[seat]):
                break
            index -= len(stacks[seat])
        return stacks[seat].network(index)

    def _blocks(self) -> list[list[NetworkStack]]:
        with _STACKING:
            if self._unstacked:
                self._stacked.append(_stacks(self.game, self._unstacked))
                self._unstacked = []
        return self._stacked


class RunningSingle:
    """`single` on one tree, where a running average can stand in for the networks."""

    def __init__(self, game: Game, infosets: InfosetTree) -> None:
        self._game, self._keys = game, infosets.keys
        self._running = ReachAverage(game, infosets)
        self._iteration = 0

    def append(self, strategies: Sequence[IterationStrategy]) -> None:
        self._running.add(_stacks(self._game, [strategies]), np.array([strategies[0].weight]))
        self._iteration = strategies[0].iteration

    def so_far(self) -> Policy:
        strategy = self._running.strategy()
        return TablePolicy(self._game, "single", self._iteration, self._keys, strategy)


def _stacks(game: Game, iterations: Sequence[Sequence[IterationStrategy]]) -> list[NetworkStack]:
    by_seat = zip(*iterations, strict=True)
    return [NetworkStack.of(game, [one.network for one in strategies]) for strategies in by_seat]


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
