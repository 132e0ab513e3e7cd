"""What the `texture` encoder adds: how the board came, and a hand against sixteen stock ranges.

A stock range stands for a kind of opponent's range, such as the hands that were strong on the flop,
or were drawing a round ago. For each there are three features: the hand's strength against it, the
share of it that the hand blocks, and how good this board is for it.
"""

import numpy as np

from games.common.compiling import kernel
from games.common.lanes import LANES, Lanes, aligned, load, splat, store
from games.game import Floats, Indices
from games.keys import group_keys
from games.poker.encoders.strength import CHANNELS, DECODED, StrengthTable, decoded, locate
from games.poker.engine.betting import Rules
from games.poker.engine.cards import (
    ALL_RANKS,
    ace_low_too,
    card_pair,
    count,
    in_order,
    ranks_in,
    ranks_of,
    suit_order,
)
from games.poker.engine.hand_rank import sorted_holdings
from games.poker.engine.infosets import unpack_cards

_A_ROUND = 7
# Where each part starts.
_NEWEST = 2 * CHANNELS
_ROUNDS = _NEWEST + 13
_PLACES = _ROUNDS + 3 * _A_ROUND
_SIZE = _PLACES + 5


_DECODED = DECODED.astype(np.float32)
_PRIOR = np.float32(0.5)  # holdings of middling strength that every range has, so none is empty


@kernel
def texture_features(words: Indices, rules: Rules, table: StrengthTable) -> Floats:
    features = np.zeros((len(words), _SIZE), np.float32)
    for row, word in enumerate(words):
        groups, own = unpack_cards(word, rules), features[row]
        hole, board = groups[0], 0
        for round_ in range(1, len(groups)):
            if not groups[round_]:
                break
            if board:  # what the hand was worth a round ago
                place, column = locate(hole, board, table.early_boards, table.columns)
                for channel in range(CHANNELS):
                    byte = table.early[place, column, channel]
                    own[CHANNELS * (round_ - 2) + channel] = 4 * decoded(byte) - 2 * (channel != 1)
            board |= groups[round_]
            _describe_round(own[_ROUNDS + _A_ROUND * (round_ - 1) :], hole, board)
            for rank in range(13):
                own[_NEWEST + rank] = ranks_of(groups[round_]) >> rank & 1
        if board:
            _describe_places(own[_PLACES:], hole, board)
    return features


@kernel
def _describe_round(features: Floats, hole: int, board: int) -> None:
    """Pairs, flushes and straights: first what the board allows, then the hand's part in them."""
    ranks, suited = ranks_of(board), 0
    for suit in range(4):
        suited = max(suited, count(ranks_in(board, suit)))
    features[0], features[1] = count(board) - count(ranks), suited - 2
    for suit in range(4):
        if count(ranks_in(board, suit)) == suited > 1:
            features[4] = max(features[4], count(ranks_in(hole, suit)))
    public, known = ace_low_too(ranks), ace_low_too(ranks | ranks_of(hole))
    for low in range(10):
        shown, held = count(public >> low & 31), count(known >> low & 31)
        features[2] += (shown == 3) / 2
        features[3] += shown > 3
        features[5] += (held == 4 > shown) / 2
        features[6] += (held > shown >= 3) / 2


@kernel
def _describe_places(features: Floats, hole: int, board: int) -> None:
    """Where each hole card stands among the board's ranks, and among a flush's missing cards."""
    first, second = card_pair(hole)
    for index, rank in enumerate((max(first & 15, second & 15), min(first & 15, second & 15))):
        features[2 * index] = count(ranks_of(board) >> rank + 1) / 2
        features[2 * index + 1] = ranks_of(board) >> rank & 1
    for card in (first, second):
        public = ranks_in(board, card >> 4)
        if count(public) >= 2:
            higher = count((ALL_RANKS ^ public) >> (card & 15) + 1)
            features[4] = max(features[4], (count(public) - 1) / (1 + higher))


def stock_range_features(
    words: Indices, rules: Rules, table: StrengthTable, holdings: Indices
) -> Floats:
    """Each board is swept once, for all its hands."""
    cards = _in_the_boards_suits(words, rules)
    boards = group_keys(cards[:, 1:].view(np.uint64))
    order = np.argsort(boards.of_row, kind="stable")
    return _against_stock(cards, order, np.bincount(boards.of_row), table, holdings)


@kernel
def _in_the_boards_suits(words: Indices, rules: Rules) -> Indices:
    """[N, 4] A key names its suits after the hole cards, which would hide that boards are equal."""
    cards = np.empty((len(words), 4), np.int64)
    for row, word in enumerate(words):
        groups = unpack_cards(word, rules)
        order = suit_order(groups[1], groups[2], groups[3], groups[0])
        for index, group in enumerate(groups):
            cards[row, index] = in_order(group, order)
    return cards


@kernel
def _against_stock(
    cards: Indices, order: Indices, sizes: Indices, table: StrengthTable, holdings: Indices
) -> Floats:
    features = np.zeros((len(cards), 3 * LANES), np.float32)
    weights, net = aligned(len(holdings) * LANES), aligned(len(holdings) * LANES)
    by_card, place = aligned(65 * LANES), np.zeros(len(holdings), np.int64)
    two, stop = splat(np.float32(2)), 0
    for size in sizes:
        start, stop = stop, stop + size
        board = cards[order[start], 1:]
        if not board[0]:
            continue
        columns, ranks = sorted_holdings(board.sum(), holdings)
        possible = holdings[columns]
        for index, column in enumerate(columns):
            place[column] = index
        _weigh(board, possible, ranks, table, weights)
        _sweep(possible, ranks, weights, by_card, net)
        total = load(by_card, 64 * LANES) + splat(_PRIOR)
        standing = splat(np.float32(0))
        for index in range(len(possible)):  # the first range is everything
            standing += load(weights, index * LANES) * splat(net[index * LANES])
        standing = two * standing / (total * splat(np.float32(len(possible))))
        for row in order[start:stop]:
            first, second = card_pair(cards[row, 0])
            at = place[table.columns[first, second]] * LANES
            blocked = load(by_card, first * LANES)
            if second != first:
                blocked = blocked + load(by_card, second * LANES) - load(weights, at)
            own = 3 * LANES * row
            store(features, own, two * load(net, at) / (total - blocked))
            store(features, own + LANES, splat(np.float32(8)) * blocked / total)
            store(features, own + 2 * LANES, standing)
    return features


@kernel
def _weigh(
    board: Indices, holdings: Indices, ranks: Indices, table: StrengthTable, weights: Floats
) -> None:
    """Fill [holdings, 16] with each one's weight in each range."""
    before = board[0] * (board[1] > 0) | board[1] * (board[2] > 0)
    opening = _outlooks(0, holdings, table)
    previous = _outlooks(before, holdings, table) if before else opening
    flop = _outlooks(board[0], holdings, table) if board[2] else previous
    start = 0
    while start < len(holdings):
        stop = start + 1
        while stop < len(holdings) and ranks[stop] == ranks[start]:
            stop += 1
        now = (start + stop) / 2 / len(holdings)
        for index in range(start, stop):
            at, first, last = index * LANES, opening[index, 0], previous[index, 0]
            weights[at] = 1
            weights[at + 1] = _above(first, 0.5, 0.08)
            weights[at + 2] = _above(first, 0.58, 0.04)
            weights[at + 3] = _above(first, 0.65, 0.04)
            weights[at + 4] = _above(flop[index, 0], 0.55, 0.2)
            weights[at + 5] = _above(flop[index, 0], 0.8, 0.1)
            weights[at + 6] = _above(flop[index, 1], 0.08, 0.15)
            weights[at + 7] = _above(last, 0.55, 0.2)
            weights[at + 8] = _above(last, 0.8, 0.1)
            weights[at + 9] = _above(last, 0.92, 0.06)
            weights[at + 10] = _above(previous[index, 1], 0.08, 0.15)
            weights[at + 11] = weights[at + 7] - weights[at + 8]
            weights[at + 12] = weights[at + 2] * weights[at + 7]
            weights[at + 13] = _above(now, 0.5, 0.2)
            weights[at + 14] = _above(now, 0.8, 0.1)
            weights[at + 15] = _above(now, 0.94, 0.06)
        start = stop


@kernel
def _above(value: float, middle: float, width: float) -> float:
    """From 0 to 1 over so wide a span."""
    return min(1.0, max(0.0, 0.5 + (value - middle) * (1 / width)))


@kernel
def _outlooks(board: int, holdings: Indices, table: StrengthTable) -> Floats:
    """[holdings, 2] on an earlier board: the equity, and how far it exceeds the strength then."""
    order, outlooks = suit_order(board, 0, 0, 0), np.empty((len(holdings), 2), np.float32)
    stored = table.early[np.searchsorted(table.early_boards, in_order(board, order))]
    for index, holding in enumerate(holdings):
        column = table.columns[card_pair(in_order(holding, order))]
        outlooks[index, 0] = _DECODED[stored[column, 0]]
        outlooks[index, 1] = _DECODED[stored[column, 0]] - _DECODED[stored[column, 2]]
    return outlooks


@kernel
def _sweep(
    holdings: Indices, ranks: Indices, weights: Floats, by_card: Floats, net: Floats
) -> None:
    """Fill `net` with what each holding beats less what beats it, among those that it can meet.

    `by_card` ends with the weight that holds each card, and in a 65th place with all of it.
    """
    for step in (1, -1):
        by_card[:], total = 0, splat(np.float32(0))
        added = 0 if step > 0 else len(holdings) - 1
        for index in range(added, len(holdings) if step > 0 else -1, step):
            while ranks[added] != ranks[index]:
                total += _add(by_card, holdings[added], weights, added)
                added += step
            first, second = card_pair(holdings[index])
            passed = total - load(by_card, first * LANES)
            if second != first:
                passed = passed - load(by_card, second * LANES)
            store(net, index * LANES, passed if step > 0 else load(net, index * LANES) - passed)
    for index in range(added + 1):
        total += _add(by_card, holdings[index], weights, index)
    store(by_card, 64 * LANES, total)


@kernel
def _add(by_card: Floats, holding: int, weights: Floats, index: int) -> Lanes:
    (first, second), weight = card_pair(holding), load(weights, index * LANES)
    store(by_card, first * LANES, load(by_card, first * LANES) + weight)
    if second != first:
        store(by_card, second * LANES, load(by_card, second * LANES) + weight)
    return weight
