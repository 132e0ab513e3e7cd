"""A small betting tree seen hand by hand. A seat's heads follow its decisions, round by round."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from games.errors import UsageError
from games.game import Floats, Game, HandRows, Indices, Keys, Mask
from games.keys import KeyIndex
from games.poker.engine.infosets import ROUND_SHIFT, SEAT_SHIFT, without_cards
from games.poker.parameters import MAX_ROUNDS
from games.poker.public.nodes import betting_decisions

MAX_DECISIONS = 1000
SHOWDOWN, FOLDED = -1, -2
Encoder = Callable[[Keys], Floats]


class FlatTree(NamedTuple):
    """M nodes, parents first."""

    seat: Indices  # [M] who acts, or how the hand ended
    head: Indices  # [M]
    children: Indices  # [M, A] 0 for an illegal action
    stakes: Floats  # [M, 2] what a seat gains at a fold, or if it wins the showdown


class PokerHandRows(HandRows):
    key_words = 1
    card_groups = 0

    def __init__(self, game: Game, card_features: Encoder, betting_features: Encoder) -> None:
        self._nodes = betting_decisions(game)
        if len(self._nodes) > MAX_DECISIONS:
            raise UsageError(
                f"sampler.heads takes up to {MAX_DECISIONS:,} betting decisions, and this game has"
                " more. Set sampler.heads=false, or a lower game.cap"
            )
        in_order = sorted(self._nodes, key=lambda node: node.round)
        self._by_seat = [[node for node in in_order if node.seat == seat] for seat in (0, 1)]
        self._head = {node: head for own in self._by_seat for head, node in enumerate(own)}
        self._heads = np.array(list(self._head.values()))
        self._a_head, self.decisions_a_row = game.actions, max(map(len, self._by_seat))
        self.decisions = np.stack([node.public_key for node in self._head])
        self.decision_features = betting_features(self.decisions)
        self._index = KeyIndex(self.decisions)
        self._card_features = card_features
        self.feature_size = self.features(np.empty((0, 1), np.uint64)).shape[1]

        legal = np.zeros((2, MAX_ROUNDS, self.decisions_a_row, game.actions), np.bool_)
        for node, head in self._head.items():
            legal[node.seat, node.round, head, list(node.children)] = True
        self._legal = legal.reshape(2, MAX_ROUNDS, -1)
        self.tree = self._flat(game.actions)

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
        rounds = [node.round for node in self._by_seat[seat]]
        edges = self._a_head * np.searchsorted(rounds, np.arange(MAX_ROUNDS + 1))
        return {one: slice(*edges[one : one + 2].tolist()) for one in sorted(set(rounds))}

    def _flat(self, actions: int) -> FlatTree:
        ends = [end for node in self._nodes for end in node.children.values() if end.done]
        place = {node: index for index, node in enumerate([*self._nodes, *ends])}
        seat, head = np.zeros((2, len(place)), np.int64)
        children = np.zeros((len(place), actions), np.int64)
        stakes = np.zeros((len(place), 2), np.float32)
        for node, index in place.items():
            if node.done:
                seat[index] = SHOWDOWN if node.folder is None else FOLDED
                stakes[index] = node.payoffs(0, 1, 1), node.payoffs(1, 1, 1)
            else:
                seat[index], head[index] = node.seat, self._head[node]
                children[index, list(node.children)] = [place[n] for n in node.children.values()]
        return FlatTree(seat, head, children, stakes)
