"""Heads-up poker as everyone at the table sees it: betting nodes, and ranges of holdings.

B boards, with H holdings on each. A board is a row of masks, by the round that shows them.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from games.compiling import kernel
from games.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, Keys, States
from games.poker.cards import add_cards
from games.poker.game import Poker, as_hands
from games.poker.infosets import pack_cards, shown, without_cards
from games.poker.parameters import MAX_ROUNDS
from games.poker.range_showdown import against_range, sorted_holdings


def require_heads_up(game: Game, what: str) -> Poker:
    if not isinstance(game, Poker) or game.players != 2:
        raise UsageError(f"{what} needs heads-up poker with blinds, such as fhp or holdem")
    return game


class Node:
    """A point in the betting. Its children are made when first asked for."""

    def __init__(self, game: Poker, state: States | None = None) -> None:
        self._game = game
        self._state = game.start(np.zeros(1)) if state is None else state
        hand = as_hands(self._state)[0]
        self.seat, self.round = int(hand["seat"]), int(hand["round"])
        self.committed: list[int] = hand["committed"][:2].tolist()
        self.done = not hand["pending"]
        self.folder = {1: 1, 2: 0}.get(int(hand["live"]))
        self._legal = int(hand["legal"])
        self.public_key = without_cards(game.keys(self._state))[0]

    @cached_property
    def children(self) -> dict[int, "Node"]:
        """By action."""
        actions = np.flatnonzero(self._legal >> np.arange(self._game.actions) & 1)
        states = self._state.repeat(len(actions), axis=0)
        after = self._game.step(states, actions, np.zeros(len(actions))).states
        return {int(a): Node(self._game, row[None]) for a, row in zip(actions, after, strict=True)}

    def decisions(self) -> Iterator["Node"]:
        """This node and all below it where someone acts, parents first."""
        if not self.done:
            yield self
            for child in self.children.values():
                yield from child.decisions()

    def keys(self, cards: Indices) -> Keys:
        """[N, K] the acting player's information sets, given any shape of `card_words`."""
        keys = np.tile(self.public_key, (cards.size, 1))
        keys[:, 0] |= cards.ravel().view(np.uint64)
        return keys

    def payoffs(self, seat: int, met: Any, net: Any) -> Any:
        """At the end of a hand, from what `Ranges.against` gives."""
        if self.folder is None:
            return net * min(self.committed)
        lost = self.committed[self.folder]
        return met * (-lost if seat == self.folder else lost)


class Ranges:
    """Each seat's holdings on each board, weakest at the showdown first."""

    def __init__(
        self, game: Poker, boards: Indices, columns: Sequence[Indices], ranks: Sequence[Indices]
    ) -> None:
        self.columns = columns  # by seat, [B, H] places in `game.holdings`
        self._holdings = [game.holdings[own] for own in columns]
        self._boards = boards
        self._ranks = ranks
        self._words: dict[tuple[int, int], Indices] = {}

    @classmethod
    def whole(cls, game: Poker, boards: Indices) -> "Ranges":
        columns, ranks = _possible_holdings(boards.sum(axis=1), game.holdings)
        return cls(game, boards, [columns] * 2, [ranks] * 2)

    @classmethod
    def sample(cls, game: Poker, boards: Indices, count: int, offsets: Doubles) -> "Ranges":
        """At even steps of strength, from [2, B] offsets. Every holding has the same chance."""
        columns, ranks = _spread(boards.sum(axis=1), game.holdings, count, offsets)
        return cls(game, boards, list(columns), list(ranks))

    @property
    def hands(self) -> int:
        return self.columns[0].shape[1]

    def side(self, seat: int) -> tuple[Indices, Indices]:
        """[B, H] the seat's holdings, and their ranks."""
        return self._holdings[seat], self._ranks[seat]

    def cards(self, seat: int, round_: int) -> Indices:
        """[B, H] the cards' part of the seat's keys."""
        if (seat, round_) not in self._words:
            self._words[seat, round_] = card_words(self._boards, self._holdings[seat], round_)
        return self._words[seat, round_]

    def keys(self, node: Node) -> Keys:
        """[B * H, K]"""
        return node.keys(self.cards(node.seat, node.round))

    def against(self, seat: int, reach: Floats) -> tuple[Floats, Floats]:
        """[B, H] twice: how much of the other's `reach` each holding meets, and beats, net."""
        return _against(*self.side(seat), *self.side(1 - seat), reach)


def as_boards(second_round: Indices) -> Indices:
    """Boards that are dealt all at once."""
    boards = np.zeros((len(second_round), MAX_ROUNDS), np.int64)
    boards[:, 1] = second_round
    return boards


def deal_boards(game: Poker, draws: Doubles) -> Indices:
    return as_hands(game.start(draws))["board"].copy()


@kernel
def deal_holdings(boards: Indices, draws: Doubles, cards: int, deck: Indices) -> Indices:
    """[N, 2] for both seats, given each hand's whole board as one mask."""
    holdings = np.empty((len(boards), 2), np.int64)
    for row, board in enumerate(boards):
        holdings[row, 0], seed = add_cards(0, cards, deck, board, int(draws[row] * 2.0**53))
        holdings[row, 1], _ = add_cards(0, cards, deck, board | holdings[row, 0], seed)
    return holdings


@kernel
def card_words(boards: Indices, holdings: Indices, round_: int) -> Indices:
    """[B, H] the cards' part of a key. It means nothing for a holding that the board rules out."""
    words = np.empty(holdings.shape, np.int64)
    for row in range(len(boards)):
        _, first, second, third = shown(0, boards[row], round_)
        for column in range(holdings.shape[1]):
            words[row, column] = pack_cards((holdings[row, column], first, second, third))
    return words


@kernel
def _possible_holdings(boards: Indices, holdings: Indices) -> tuple[Indices, Indices]:
    possible = np.empty((len(boards), (holdings & boards[0] == 0).sum()), np.int64)
    ranks = np.empty_like(possible)
    for row, board in enumerate(boards):
        possible[row], ranks[row] = sorted_holdings(board, holdings)
    return possible, ranks


@kernel
def _spread(
    boards: Indices, holdings: Indices, count: int, offsets: Doubles
) -> tuple[Indices, Indices]:
    columns = np.empty((2, len(boards), count), np.int64)
    ranks = np.empty_like(columns)
    for row, board in enumerate(boards):
        order, sorted_ranks = sorted_holdings(board, holdings)
        for seat in range(2):
            for index in range(count):
                place = (index * len(order) + int(offsets[seat, row] * len(order))) // count
                columns[seat, row, index], ranks[seat, row, index] = (
                    order[place],
                    sorted_ranks[place],
                )
    return columns, ranks


@kernel
def _against(
    own: Indices, own_ranks: Indices, others: Indices, other_ranks: Indices, reach: Floats
) -> tuple[Floats, Floats]:
    met, net = np.empty(own.shape, np.float32), np.empty(own.shape, np.float32)
    for row in range(len(own)):
        sides = own[row], own_ranks[row], others[row], other_ranks[row]
        met[row], net[row] = against_range(*sides, reach[row])
    return met, net
