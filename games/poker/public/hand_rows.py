"""A small betting tree seen hand by hand. A seat's heads follow its decisions, round by round."""

from collections.abc import Callable

import numpy as np

from games.game import Floats, HandRows, Indices, Keys, Mask
from games.keys import KeyIndex
from games.poker.engine.infosets import ROUND_SHIFT, SEAT_SHIFT, without_cards
from games.poker.parameters import MAX_ROUNDS
from games.poker.table import PokerTable

MAX_DECISIONS = 1000
Encoder = Callable[[Keys], Floats]


class PokerHandRows(HandRows):
    key_words = 1
    card_groups = 0

    def __init__(self, game: PokerTable, card_features: Encoder, betting_features: Encoder) -> None:
        tree = game.require_tree(MAX_DECISIONS, "sampler.heads", "sampler.heads=false")
        by_seat = [tree.decisions_of(seat) for seat in (0, 1)]
        self._rounds = [tree.round[own] for own in by_seat]
        self._heads = np.concatenate([np.arange(len(own)) for own in by_seat])
        self._a_head, self.decisions_a_row = game.actions, max(map(len, by_seat))
        self.decisions = tree.keys(np.concatenate(by_seat), game.key_words)
        self.decision_features = betting_features(self.decisions)
        self._index = KeyIndex(self.decisions)
        self._card_features = card_features
        self.feature_size = self.features(np.empty((0, 1), np.uint64)).shape[1]

        legal = np.zeros((2, MAX_ROUNDS, self.decisions_a_row, game.actions), np.bool_)
        where = game.seats(self.decisions), np.concatenate(self._rounds), self._heads
        legal[where] = game.legal(self.decisions)
        self._legal = legal.reshape(2, MAX_ROUNDS, -1)

    @property
    def actions(self) -> int:
        return self.decisions_a_row * self._a_head

    def seats(self, keys: Keys) -> Indices:
        return keys[:, 0].view(np.int64) >> SEAT_SHIFT & 7

    def legal(self, keys: Keys) -> Mask:
        return self._legal[self.seats(keys), keys[:, 0].view(np.int64) >> ROUND_SHIFT & 3]

    def features(self, keys: Keys) -> Floats:
        return self._card_features(keys)

    def heads_at(self, infosets: Keys) -> Indices:
        return self._heads[self._index.rows(without_cards(infosets))]

    def keys_at(self, decision: Keys, hands: Indices) -> Keys:
        word = int(decision[0])
        return self.keys(hands, word >> SEAT_SHIFT & 7, word >> ROUND_SHIFT & 3)

    def keys(self, cards: Indices, seat: int, round_: int) -> Keys:
        """[N, 1] given any shape of `card_words`."""
        return (cards.reshape(-1, 1) | seat << SEAT_SHIFT | round_ << ROUND_SHIFT).view(np.uint64)

    def columns(self, seat: int) -> dict[int, slice]:
        """By the rounds in which the seat may act."""
        rounds = self._rounds[seat].tolist()
        edges = self._a_head * np.searchsorted(rounds, np.arange(MAX_ROUNDS + 1))
        return {one: slice(*edges[one : one + 2].tolist()) for one in sorted(set(rounds))}
