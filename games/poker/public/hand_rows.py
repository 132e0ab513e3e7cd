"""A small betting tree seen hand by hand: one row holds all of a seat's decisions in a round.

A seat's decisions are numbered, round by round, and each has a head of A columns. With D heads, a
row has W = D * A columns. A network on such rows reads a hand's cards once, not once a decision.
"""

from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from games.errors import UsageError
from games.game import Floats, Game, Indices, Keys, Mask
from games.keys import KeyIndex
from games.poker.engine.infosets import ROUND_SHIFT, SEAT_SHIFT, without_cards
from games.poker.game import require_heads_up
from games.poker.public.nodes import Node

MAX_DECISIONS = 1000
SHOWDOWN, FOLDED = -1, -2


class FlatTree(NamedTuple):
    """M nodes, parents first."""

    seat: Indices  # [M] who acts, or how the hand ended
    head: Indices  # [M]
    children: Indices  # [M, A] 0 for an illegal action
    stakes: Floats  # [M, 2] what a seat gains at a fold, or if it wins the showdown


class Heads:
    def __init__(self, game: Game) -> None:
        poker = require_heads_up(game, "sampler.heads")
        self.decisions = list(islice(Node(poker).decisions(), MAX_DECISIONS + 1))
        if len(self.decisions) > MAX_DECISIONS:
            raise UsageError(
                f"sampler.heads takes up to {MAX_DECISIONS:,} betting decisions, and this game has"
                " more. Set sampler.heads=false, or a lower game.cap"
            )
        in_order = sorted(self.decisions, key=lambda node: node.round)
        self.by_seat = [[node for node in in_order if node.seat == seat] for seat in (0, 1)]
        self.count = max(map(len, self.by_seat))
        self.number = {node: head for own in self.by_seat for head, node in enumerate(own)}
        self._numbers = np.array(list(self.number.values()))
        self.public_keys = np.stack([node.public_key for node in self.number])
        self._index = KeyIndex(self.public_keys)

        legal = np.zeros((2, poker.parameters.rounds, self.count, game.actions), np.bool_)
        for node, head in self.number.items():
            legal[node.seat, node.round, head, list(node.children)] = True
        self.legal = legal.reshape(*legal.shape[:2], -1)  # [seat, round, W]
        self.tree = self._flat(game.actions)

    def of(self, keys: Keys) -> Indices:
        """[N] the head of each information set."""
        return self._numbers[self._index.rows(without_cards(keys))]

    def columns(self, seat: int) -> dict[int, slice]:
        """By the rounds in which the seat may act."""
        actions, rounds = self.legal.shape[2] // self.count, [n.round for n in self.by_seat[seat]]
        edges = actions * np.searchsorted(rounds, np.arange(self.legal.shape[1] + 1))
        return {one: slice(*edges[one : one + 2].tolist()) for one in sorted(set(rounds))}

    def _flat(self, actions: int) -> FlatTree:
        ends = [end for node in self.decisions for end in node.children.values() if end.done]
        place = {node: index for index, node in enumerate([*self.decisions, *ends])}
        seat, head = np.zeros((2, len(place)), np.int64)
        children = np.zeros((len(place), actions), np.int64)
        stakes = np.zeros((len(place), 2), np.float32)
        for node, index in place.items():
            if node.done:
                seat[index] = SHOWDOWN if node.folder is None else FOLDED
                stakes[index] = node.payoffs(0, 1, 1), node.payoffs(1, 1, 1)
            else:
                seat[index], head[index] = node.seat, self.number[node]
                children[index, list(node.children)] = [place[n] for n in node.children.values()]
        return FlatTree(seat, head, children, stakes)


@lru_cache(maxsize=8)
def heads_of(game: Game) -> Heads:
    return Heads(game)


class HandRows:
    """Stands in for the game before networks, memories and fits. A key has no betting in it."""

    key_words = 1
    card_groups = 0

    def __init__(self, game: Game) -> None:
        self.game = require_heads_up(game, "sampler.heads")
        self.heads = heads_of(game)
        self.decisions_a_row = self.heads.count
        self.actions = self.heads.count * game.actions
        self.feature_size = self.features(np.empty((0, 1), np.uint64)).shape[1]

    def keys(self, cards: Indices, seat: int, round_: int) -> Keys:
        """[N, 1] given any shape of `card_words`."""
        return (cards.reshape(-1, 1) | seat << SEAT_SHIFT | round_ << ROUND_SHIFT).view(np.uint64)

    def legal(self, keys: Keys) -> Mask:
        words = keys[:, 0].astype(np.int64)
        return self.heads.legal[words >> SEAT_SHIFT & 7, words >> ROUND_SHIFT & 3]

    def features(self, keys: Keys) -> Floats:
        """The game's own features begin with these."""
        return self.game.card_features(keys)
