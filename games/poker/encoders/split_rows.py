"""Poker's features in their two parts, the cards and the betting."""

from typing import TYPE_CHECKING

import numpy as np

from games.game import Floats, Indices, Keys, Mask, SplitRows
from games.poker.encoders.betting_features import round_flags
from games.poker.engine.infosets import ROUND_SHIFT
from games.poker.table import signed

if TYPE_CHECKING:
    from games.poker.game import Poker


class PokerSplitRows(SplitRows):
    card_groups = 0
    decisions_a_row = 1

    def __init__(self, game: "Poker") -> None:
        self._game, self.rounds = game, game.parameters.rounds
        self.key_words, self.feature_size = game.key_words, game.feature_size
        self.hand_size = self.hand_features(np.empty(0, np.int64)).shape[1]
        self.round_flags = round_flags(self.rounds)

    @property
    def actions(self) -> int:
        return self._game.actions

    def seats(self, keys: Keys) -> Indices:
        return self._game.seats(keys)

    def legal(self, keys: Keys) -> Mask:
        return self._game.legal(keys)

    def features(self, keys: Keys) -> Floats:
        return self._game.features(keys)

    def split(self, keys: Keys) -> tuple[Keys, Indices]:
        return self._game.split(keys)

    def rounds_of(self, keys: Keys) -> Indices:
        return signed(keys)[:, 0] >> ROUND_SHIFT & 3

    def hand_features(self, hands: Indices) -> Floats:
        return self._game.card_features(hands.view(np.uint64).reshape(-1, 1))

    def decision_features(self, decisions: Keys) -> Floats:
        return self._game.betting_features(decisions)
