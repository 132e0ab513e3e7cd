"""From information sets to the earlier decisions of their players."""

import numpy as np

from games.game import Indices, Keys, Lineage, PerfectRecall
from games.keys import group_keys


def with_ancestors(game: PerfectRecall, keys: Keys) -> tuple[Lineage, Indices]:
    """The keys and their players' earlier ones, and each key's row among those."""
    generations = [keys]
    while len(generations[-1]):
        earlier, actions = game.previous(generations[-1])
        generations.append(group_keys(earlier[actions >= 0]).keys)
    lineage = group_keys(np.concatenate(generations[::-1]))
    earlier, actions = game.previous(lineage.keys)
    count = len(lineage.keys)
    earlier_row = group_keys(np.concatenate([lineage.keys, earlier])).of_row[count:]
    parent = np.where(actions >= 0, earlier_row * game.actions + actions, -1)
    return Lineage(lineage.keys, parent), lineage.of_row[len(lineage.of_row) - len(keys) :]
