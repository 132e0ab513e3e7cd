"""From information sets to the earlier decisions of their players."""

import numpy as np
from numba import njit

from games.game import Doubles, Indices, InfosetTree, Keys, PerfectRecall
from games.keys import group_keys


def with_ancestors(game: PerfectRecall, keys: Keys) -> tuple[InfosetTree, Indices]:
    """The keys and their players' earlier ones, and each key's row among those."""
    generations = [keys]
    while len(generations[-1]):
        earlier, actions = game.previous(generations[-1])
        generations.append(group_keys(earlier[actions >= 0]).keys)
    tree = group_keys(np.concatenate(generations[::-1]))
    earlier, actions = game.previous(tree.keys)
    count = len(tree.keys)
    earlier_row = group_keys(np.concatenate([tree.keys, earlier])).of_row[count:]
    parent = np.where(actions >= 0, earlier_row * game.actions + actions, -1)
    return InfosetTree(tree.keys, parent), tree.of_row[len(tree.of_row) - len(keys) :]


@njit(cache=True)
def sequence_reach(parent: Indices, strategy: Doubles) -> Doubles:
    """[I * A + 1] the product of a player's own probabilities along each sequence."""
    infosets, actions = strategy.shape
    reach = np.ones(infosets * actions + 1)
    for infoset in range(infosets):
        for action in range(actions):
            reach[infoset * actions + action] = reach[parent[infoset]] * strategy[infoset, action]
    return reach
