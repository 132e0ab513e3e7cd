"""The best five of up to seven cards, from bit operations alone, and ranges at a showdown."""

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.engine.cards import ace_low_too, card_pair, count, highest, ranks_in

HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)
CATEGORY_SHIFT = 26
_INDEX_BITS = 11


@kernel
def hand_rank(cards: int) -> int:
    """Higher is better: the category, then the ranks that make it, then the kickers."""
    a, b, c, d = ranks_in(cards, 0), ranks_in(cards, 1), ranks_in(cards, 2), ranks_in(cards, 3)
    # Seven cards that hold a flush cannot also hold a full house or quads.
    for suited in (a, b, c, d):
        if count(suited) >= 5:
            run = _straight(suited)
            return _rank(STRAIGHT_FLUSH, run, 0) if run else _rank(FLUSH, highest(suited, 5), 0)
    present = a | b | c | d
    twice = (a & b) | (c & d) | ((a | b) & (c | d))
    thrice = (a & b & (c | d)) | (c & d & (a | b))
    quads, run = a & b & c & d, _straight(present)
    if quads:
        return _rank(QUADS, quads, highest(present ^ quads, 1))
    if thrice and count(twice) > 1:
        trips = highest(thrice, 1)
        return _rank(FULL_HOUSE, trips, highest(twice ^ trips, 1))
    if run:
        return _rank(STRAIGHT, run, 0)
    if thrice:
        return _rank(TRIPS, thrice, highest(present ^ thrice, 2))
    pairs = highest(twice, 2)
    return _rank(HIGH_CARD + count(pairs), pairs, highest(present ^ pairs, 5 - 2 * count(pairs)))


@kernel
def hand_ranks(hands: Indices) -> Indices:
    ranks = np.empty_like(hands)
    for row, cards in enumerate(hands):
        ranks[row] = hand_rank(cards)
    return ranks


@kernel
def _rank(category: int, ranks: int, kickers: int) -> int:
    return category << CATEGORY_SHIFT | ranks << 13 | kickers


@kernel
def _straight(ranks: int) -> int:
    """One bit for the best straight, or 0."""
    ranks = ace_low_too(ranks)
    return highest(ranks & ranks >> 1 & ranks >> 2 & ranks >> 3 & ranks >> 4, 1)


@kernel
def sorted_holdings(board: int, holdings: Indices) -> tuple[Indices, Indices]:
    """The positions of those that the board leaves possible, worst first, and their ranks.

    `holdings` must be sorted, so that equal ranks come in the order of their masks.
    """
    packed, found = np.empty(len(holdings), np.int64), 0
    for index, holding in enumerate(holdings):
        if not holding & board:
            packed[found] = hand_rank(holding | board) << _INDEX_BITS | index
            found += 1
    packed = np.sort(packed[:found])
    return packed & (1 << _INDEX_BITS) - 1, packed >> _INDEX_BITS


@kernel
def sweep(
    holdings: Indices, order: Indices, ranks: Indices, weights: Floats | Doubles
) -> tuple[Doubles, Doubles]:
    """For each holding in the `order`, the weight that it can meet, and that it has passed.

    With the order and ranks of `sorted_holdings`, it has passed those that it beats, and with
    both reversed, those that beat it. Sums by card take out the holdings that share a card with it.
    """
    met, passed, by_card = np.empty(len(order)), np.empty(len(order)), np.zeros(64)
    total, counted = 0.0, 0
    for place in range(len(order) + 1):
        while counted < place and (place == len(order) or ranks[counted] != ranks[place]):
            (first, second), weight = card_pair(holdings[order[counted]]), weights[order[counted]]
            by_card[first] += weight
            by_card[second] += weight * (second != first)
            total, counted = total + weight, counted + 1
        if place < len(order):
            first, second = card_pair(holdings[order[place]])
            passed[place] = total - by_card[first] - by_card[second]
    for place, hand in enumerate(order):
        first, second = card_pair(holdings[hand])
        # The same holding goes out twice, once for each card.
        met[place] = total - by_card[first] - by_card[second] + weights[hand]
    return met, passed
