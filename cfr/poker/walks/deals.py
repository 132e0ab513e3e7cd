"""Sampled boards and holdings in heads-up poker, and who wins once such a board is complete.

B boards, with H holdings on each. A board is a row of masks, by the round that shows them.
"""

from collections.abc import Sequence

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.engine.batches import as_hands
from games.poker.engine.cards import add_cards, count, runouts
from games.poker.engine.hand_rank import hand_rank, sorted_holdings, sweep
from games.poker.engine.infosets import card_word
from games.poker.game import Poker

RUNOUTS = 10_000  # all there are after the flop, and a sample before it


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
        board = boards[row]
        for column in range(holdings.shape[1]):
            words[row, column] = card_word(holdings[row, column], board, round_)
    return words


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
                columns[seat, row, index] = order[place]
                ranks[seat, row, index] = sorted_ranks[place]
    return columns, ranks


@kernel
def equities(own: Indices, holdings: Indices, board: int, cards: int, deck: Indices) -> Floats:
    """[own, holdings] with ties as half, on a board that will have `cards` cards.

    An entry means nothing if the two share a card.
    """
    tallies = np.zeros((len(own), len(holdings)), np.int32)  # boards, above half-points
    ranks = np.empty(len(holdings), np.int32)
    for full in runouts(board, board, cards - count(board), deck, RUNOUTS, 0):
        for column, holding in enumerate(holdings):
            ranks[column] = -1 if holding & full else hand_rank(holding | full)
        for row, holding in enumerate(own):
            if not holding & full:
                rank, tally = np.int32(hand_rank(holding | full)), tallies[row]
                for column in range(len(ranks)):
                    other = ranks[column]
                    points = np.int32(65_536 + (rank > other) + (rank >= other))
                    tally[column] += points if other >= 0 else np.int32(0)
    return ((tallies & 65_535) / np.maximum(1, 2 * (tallies >> 16))).astype(np.float32)


@kernel
def against_ranges(
    own: Indices, equity: Floats, rows: Indices, holdings: Indices, ranges: Floats, of_hand: Indices
) -> tuple[Doubles, Doubles]:
    """For each hand: how much of its range does not share a card with it, and how much it beats.

    A hand's equities are `equity[rows]`, and its range is `ranges[of_hand]`.
    """
    met, beaten = np.zeros(len(own)), np.zeros(len(own))
    for hand, holding in enumerate(own):
        chances, reach = equity[rows[hand]], ranges[of_hand[hand]]
        total = won = 0.0
        for column in range(len(holdings)):
            weight = 0.0 if holdings[column] & holding else reach[column]
            total += weight
            won += weight * chances[column]
        met[hand], beaten[hand] = total, won
    return met, beaten


@kernel
def meetings(
    holdings: Indices, order: Indices, ranks: Indices, first: Floats, second: Floats
) -> tuple[float, float, float]:
    """The weight of the pairs that share no card, and of those that `first` wins, and loses.

    `order` and `ranks` are from `sorted_holdings`, and the weights are by holding.
    """
    meets, beats = sweep(holdings, order, ranks, second)
    _, is_beaten = sweep(holdings, order, ranks, first)
    met = won = lost = 0.0
    for place, hand in enumerate(order):
        met += first[hand] * meets[place]
        won += first[hand] * beats[place]
        lost += second[hand] * is_beaten[place]
    return met, won, lost
