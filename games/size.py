"""How large a walk through a game is, by Knuth's estimate from random paths."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from games.game import Doubles, Game, Indices

# The number of branches, given the depth and how many actions are legal.
Width = Callable[[int, Indices], Doubles | Indices]

EXPLOSIVE = 1e7  # decisions in one traversal
MAX_BRANCHING_DEPTH = 900  # a branching walk recurses once for each level
_PROBES = 512
_SLOW_PROBES = 16


class Footprint(NamedTuple):
    """Of one traversal."""

    rows: float  # decisions of the traverser
    others: float  # and of everyone else
    levels: list[float]  # states at each depth

    @property
    def explodes(self) -> bool:
        return self.rows + self.others > EXPLOSIVE or len(self.levels) > MAX_BRANCHING_DEPTH


def footprint(game: Game, width: Width) -> Footprint:
    """The estimate stops early once it is past `EXPLOSIVE`."""
    if game.batch_limit:  # its states step one by one
        return _probe(game, width, _SLOW_PROBES, None)
    # Trained players make for longer games than uniform ones, so try a liking for each action.
    return max(_probe(game, width, _PROBES, liked) for liked in range(min(game.actions, 32)))


def _probe(game: Game, width: Width, probes: int, liked: int | None) -> Footprint:
    """A random path stands for the product of the branches that it skipped."""
    rng = np.random.default_rng(0)
    states, traverser = game.start(rng.random(probes)), np.arange(probes) % game.players
    stands_for, rows, levels = np.full(probes, 1 / probes), 0.0, list[float]()
    while len(states) and rows <= EXPLOSIVE:
        keys = game.keys(states)
        legal, own = game.legal(keys), game.seats(keys) == traverser
        rows += stands_for[own].sum()
        levels.append(stands_for.sum())
        appeal = rng.random(legal.shape)
        if liked is not None:
            appeal[~own, liked] += 0.4
        actions = (appeal + 2 * legal).argmax(axis=1)
        branches = width(len(levels) - 1, legal.sum(axis=1))
        states, _, done = game.step(states, actions, rng.random(len(states)))
        stands_for = np.where(own, stands_for * branches, stands_for)[~done]
        states, traverser = states[~done], traverser[~done]
    return Footprint(rows, sum(levels) - rows, levels)
