"""Policies: what a trained run, or anything else that plays, answers to."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cfr.openspiel import to_tabular_policy
from games.errors import UsageError
from games.game import Doubles, Game, Indices, Keys, Textual
from games.tree import Tree

# [N, A] probabilities, given the episode that each key comes from.
EpisodePlayer = Callable[[Indices, Keys], Doubles]


class Policy(ABC):
    """A strategy for every seat of a game."""

    def __init__(self, game: Game, name: str, iteration: int | None = None) -> None:
        self.game = game
        self.name = name
        self.iteration = iteration

    @property
    def passes(self) -> int:
        """How many networks a query runs."""
        return 1

    def probabilities(self, spots: Sequence[str] | Keys) -> Doubles:
        """[N, A] for spots such as "K Q rc/c", or for keys. Columns follow `game.action_names`."""
        if isinstance(spots, np.ndarray) and spots.dtype == np.uint64:
            if spots.shape[1:] != (self.game.key_words,):
                raise UsageError(f"keys must have the shape [N, {self.game.key_words}]")
            return self.at_keys(spots)
        if not isinstance(self.game, Textual):
            raise UsageError("this game has no spots in text: pass keys from game.keys(states)")
        texts = [spots] if isinstance(spots, str) else [str(spot) for spot in spots]
        return self.at_keys(self.game.parse(texts))

    def to_openspiel(self) -> Any:
        """The same strategy as an OpenSpiel `TabularPolicy`, whose `game` is OpenSpiel's twin."""
        return to_tabular_policy(self.game, self.at_keys)

    @abstractmethod
    def at_keys(self, keys: Keys) -> Doubles: ...

    def on_tree(self, tree: Tree) -> Doubles:
        return self.at_keys(tree.keys)

    def begin_episodes(self, count: int, rng: np.random.Generator) -> EpisodePlayer:
        return lambda _episodes, keys: self.at_keys(keys)
