"""Rows for fitting the value of single actions."""

import numpy as np

from cfr.samples import Samples
from games.game import Doubles, Floats, Game, Indices, Keys, Mask


class MoveRows:
    """Keys with an action as their last word. A row's loss counts that action alone."""

    decisions_a_row = 1

    def __init__(self, game: Game) -> None:
        self._game = game
        self.key_words, self.actions = game.key_words + 1, game.actions
        self.feature_size, self.card_groups = game.feature_size, game.card_groups

    def samples(
        self, keys: Keys, actions: Indices, values: Doubles | Floats, weights: Doubles | Floats
    ) -> Samples:
        """For the game's keys, each with one action and its value."""
        columns = np.zeros((len(keys), self.actions), np.float32)
        columns[np.arange(len(keys)), actions] = values
        move_keys = np.column_stack([keys, actions.astype(np.uint64)])
        return Samples(move_keys, columns, weights.astype(np.float32))

    def seats(self, keys: Keys) -> Indices:
        return self._game.seats(np.ascontiguousarray(keys[:, :-1]))

    def legal(self, keys: Keys) -> Mask:
        return keys[:, -1:] == np.arange(self._game.actions, dtype=np.uint64)

    def features(self, keys: Keys) -> Floats:
        return self._game.features(np.ascontiguousarray(keys[:, :-1]))
