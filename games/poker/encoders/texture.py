"""The `texture` encoder's account of how the board came, and how a hand has fitted it."""

import numpy as np

from games.common.compiling import kernel
from games.game import Floats, Indices
from games.poker.encoders.strength import CHANNELS, StrengthTable, decoded, locate
from games.poker.engine.betting import Rules
from games.poker.engine.cards import ALL_RANKS, ace_low_too, card_pair, count, ranks_in, ranks_of
from games.poker.engine.infosets import unpack_cards

_A_ROUND = 7
# Where each part starts.
_NEWEST = 2 * CHANNELS
_ROUNDS = _NEWEST + 13
_PLACES = _ROUNDS + 3 * _A_ROUND
_SIZE = _PLACES + 5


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
