"""Who wins once the board is complete: one holding against each other one, or whole ranges."""

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.engine.cards import count, runouts
from games.poker.engine.hand_rank import hand_rank, sweep

RUNOUTS = 10_000  # all there are after the flop, and a sample before it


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
