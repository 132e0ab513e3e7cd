"""The policies that a run gives: one network a seat, or SD-CFR's average of all iterations."""

from collections.abc import Sequence

import numpy as np

from cfr.network import Network
from cfr.policy import EpisodePlayer, Policy
from cfr.profile import ReachAverage, normalised, strategy_at
from cfr.strategy_buffer import IterationStrategy, StrategyBuffer, Weights
from games.errors import UsageError
from games.game import Doubles, Game, Indices, Keys, PerfectRecall
from games.keys import group_keys
from games.tree import Tree


class NetworkPolicy(Policy):
    """The `current` advantage networks, or Deep CFR's `average` networks."""

    def __init__(self, game: Game, name: str, iteration: int, networks: Sequence[Weights]) -> None:
        super().__init__(game, name, iteration)
        self._networks = [Network.from_weights(game, weights) for weights in networks]

    def at_keys(self, keys: Keys) -> Doubles:
        groups = group_keys(keys)
        return normalised(strategy_at(self.game, groups.keys, self._networks))[groups.of_row]


class SinglePolicy(Policy):
    """Single Deep CFR. Play and queries give the same distribution over episodes."""

    def __init__(self, game: Game) -> None:
        super().__init__(game, "single", 0)
        self._buffers = [StrategyBuffer() for _ in range(game.players)]

    @property
    def passes(self) -> int:
        return len(self._buffers[0])

    def append(self, strategies: Sequence[IterationStrategy]) -> None:
        """Take the next iteration, by seat."""
        for buffer, strategy in zip(self._buffers, strategies, strict=True):
            buffer.append(strategy)
        self.iteration = strategies[0].iteration

    def at_keys(self, keys: Keys) -> Doubles:
        if not isinstance(self.game, PerfectRecall):
            raise UsageError("a query needs the player's earlier decisions, which keys here lack")
        lineage, parent, rows = _with_ancestors(self.game, keys)
        return self._average(lineage, parent)[rows]

    def on_tree(self, tree: Tree) -> Doubles:
        return self._average(tree.keys, tree.parent)

    def begin_episodes(self, count: int, rng: np.random.Generator) -> EpisodePlayer:
        """Each seat draws an iteration of its own for each episode, and keeps it to the end."""
        drawn = np.stack([buffer.draw(count, rng) for buffer in self._buffers])
        networks = [Network.from_weights(self.game, b.at(1).network) for b in self._buffers]

        def play(episodes: Indices, keys: Keys) -> Doubles:
            seats = self.game.seats(keys)
            iterations, acting = drawn[seats, episodes], np.unique(seats).tolist()
            strategy = np.empty((len(keys), self.game.actions))
            for iteration in np.unique(iterations).tolist():
                rows = np.flatnonzero(iterations == iteration)
                for seat in acting:
                    networks[seat].load(self._buffers[seat].at(iteration).network)
                groups = group_keys(keys[rows])
                strategy[rows] = strategy_at(self.game, groups.keys, networks)[groups.of_row]
            return normalised(strategy)

        return play

    def _average(self, keys: Keys, parent: Indices) -> Doubles:
        average = ReachAverage(self.game, keys, parent)
        for iteration in range(1, len(self._buffers[0]) + 1):
            average.add([buffer.at(iteration) for buffer in self._buffers])
        return average.strategy()


class RunningSinglePolicy(SinglePolicy):
    """For one tree alone, on which it keeps a running average in place of the networks."""

    def __init__(self, game: Game, tree: Tree) -> None:
        super().__init__(game)
        self._running = ReachAverage(game, tree.keys, tree.parent)

    def append(self, strategies: Sequence[IterationStrategy]) -> None:
        self._running.add(strategies)
        self.iteration = strategies[0].iteration

    def on_tree(self, tree: Tree) -> Doubles:
        return self._running.strategy()


def _with_ancestors(game: PerfectRecall, keys: Keys) -> tuple[Keys, Indices, Indices]:
    """The keys and their players' earlier ones, parents first; their sequences; each key's row."""
    generations = [keys]
    while len(generations[-1]):
        earlier, actions = game.previous(generations[-1])
        generations.append(group_keys(earlier[actions >= 0]).keys)
    lineage = group_keys(np.concatenate(generations[::-1]))
    earlier, actions = game.previous(lineage.keys)
    count = len(lineage.keys)
    earlier_row = group_keys(np.concatenate([lineage.keys, earlier])).of_row[count:]
    parent = np.where(actions >= 0, earlier_row * game.actions + actions, -1)
    return lineage.keys, parent, lineage.of_row[len(lineage.of_row) - len(keys) :]
