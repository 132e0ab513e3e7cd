"""The policies that a run gives: one network a seat, or SD-CFR's average of all iterations."""

from collections.abc import Sequence

import numpy as np

from cfr.network import Network
from cfr.policy import EpisodePlayer, Policy
from cfr.profile import Infosets, ReachAverage, normalised
from cfr.strategy_buffer import StrategyBuffer, Weights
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
        return normalised(Infosets(self.game, groups.keys).strategy(self._networks))[groups.of_row]


class SinglePolicy(Policy):
    """Single Deep CFR. Play and queries give the same distribution over episodes."""

    def __init__(self, game: Game, buffers: Sequence[StrategyBuffer]) -> None:
        super().__init__(game, "single", len(buffers[0]))
        self._buffers = buffers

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
            iterations = drawn[self.game.seats(keys), episodes]
            strategy = np.empty((len(keys), self.game.actions))
            for iteration in np.unique(iterations).tolist():
                rows = np.flatnonzero(iterations == iteration)
                for network, buffer in zip(networks, self._buffers, strict=True):
                    network.load(buffer.at(iteration).network)
                groups = group_keys(keys[rows])
                strategy[rows] = Infosets(self.game, groups.keys).strategy(networks)[groups.of_row]
            return normalised(strategy)

        return play

    def _average(self, keys: Keys, parent: Indices) -> Doubles:
        average = ReachAverage(self.game, keys, parent)
        for iteration in range(1, len(self._buffers[0]) + 1):
            average.add([buffer.at(iteration) for buffer in self._buffers])
        return average.strategy()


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
