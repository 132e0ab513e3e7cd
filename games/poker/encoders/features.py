"""What the networks see: the known cards under each encoder, and then the betting.

Calls and folds need no places of their own: the raises, with who made them, and what each seat has
put in leave only one history possible.
"""

import numpy as np
from numba import int64

from games.common.compiling import kernel
from games.game import Floats, Indices
from games.poker.encoders.strength import DECODED, StrengthTable, decoded, locate
from games.poker.engine.betting import (
    FIRST_RAISE,
    HAND,
    Rules,
    act,
    post_blinds,
    pot,
    pot_after_call,
)
from games.poker.engine.cards import card_pair, count, lowest, ranks_in, ranks_of
from games.poker.engine.hand_rank import CATEGORY_SHIFT, hand_rank
from games.poker.engine.infosets import action_at, seat_of, unpack_cards

_BINS = 16
# Where each part of the `strength` encoding starts.
_BOARD_RANKS, _SHAPE, _STRENGTHS, _OUTLOOK, _FIRST_BIN = 13, 26, 33, 39, 42
_EACH_CARD = _FIRST_BIN + _BINS
_RARITY = -np.log(1.001 - DECODED) / 2

_FOR_THE_DECISION = 4


@kernel
def plain_cards(words: Indices, rules: Rules) -> Floats:
    """52 flags, by suit and then rank, for the hole cards and for each round's board cards."""
    features = np.zeros((len(words), 52 * rules.rounds), np.float32)
    for row, word in enumerate(words):
        for index, group in enumerate(unpack_cards(word, rules)):
            while group:
                card = lowest(group)
                features[row, 52 * index + 13 * (card >> 4) + (card & 15)] = 1
                group &= group - 1
    return features


@kernel
def cards_with_strength(words: Indices, rules: Rules, table: StrengthTable) -> Floats:
    columns, early_boards, early, final_boards, final = table
    board_cards = rules.board_cards.sum()
    features = np.zeros((len(words), _EACH_CARD + 2 * (rules.hole_cards + board_cards)), np.float32)
    for row, word in enumerate(words):
        groups = unpack_cards(word, rules)
        hole, board = groups[0], groups[1] | groups[2] | groups[3]
        _describe_cards(features, row, groups)
        _describe_shape(features, row, hole, board)

        features[row, _OUTLOOK] = 4 * decoded(early[0, columns[card_pair(hole)], 0]) - 2
        if count(board) == board_cards:
            place, column = locate(hole, board, final_boards, columns)
            for channel in range(1, final.shape[2]):
                _describe_strength(features, row, channel, final[place, column, channel])
            strength = final[place, column, 0]
        else:
            place, column = locate(hole, board, early_boards, columns)
            features[row, _OUTLOOK + 1] = 4 * decoded(early[place, column, 1])
            features[row, _OUTLOOK + 2] = 2 * decoded(early[place, column, 2]) - 1
            strength = early[place, column, 0]
        _describe_strength(features, row, 0, strength)
        position = np.int64(strength) * (_BINS - 1)  # in 256ths, between two bins that share it
        features[row, _FIRST_BIN + position // 256] = 1 - position % 256 / 256
        features[row, _FIRST_BIN + position // 256 + 1] = position % 256 / 256
    return features


@kernel
def _describe_cards(features: Floats, row: int, groups: tuple[int, int, int, int]) -> None:
    """Counts by rank, then each card's rank and suit, highest first within its group."""
    place = _EACH_CARD
    for index, group in enumerate(groups):
        present = ranks_of(group)
        place += 2 * count(group)
        slot = place
        while present:
            rank = lowest(present)
            present &= present - 1
            suits = group >> rank & 0x0001000100010001
            while suits:
                slot -= 2
                features[row, (_BOARD_RANKS if index else 0) + rank] += 1
                features[row, slot] = (rank + 1) / 13
                features[row, slot + 1] = (lowest(suits) >> 4) / 8
                suits &= suits - 1


@kernel
def _describe_shape(features: Floats, row: int, hole: int, board: int) -> None:
    """Suits that go together, and what the cards make with and without the hole cards."""
    for suit in range(4):
        held, public = ranks_in(hole, suit), count(ranks_in(board, suit))
        features[row, _SHAPE] += count(held) == 2
        features[row, _SHAPE + 1] = max(features[row, _SHAPE + 1], public / 2)
        if held:
            features[row, _SHAPE + 2] = max(features[row, _SHAPE + 2], (count(held) + public) / 2)
            if public >= 2:  # how high a flush we could make, or block
                top = np.log2(held + 1) / 13
                features[row, _SHAPE + 3] = max(features[row, _SHAPE + 3], top)
    features[row, _SHAPE + 4] = hand_rank(hole) >> CATEGORY_SHIFT
    features[row, _SHAPE + 5] = (hand_rank(board) >> CATEGORY_SHIFT) / 2
    features[row, _SHAPE + 6] = (hand_rank(hole | board) >> CATEGORY_SHIFT) / 2


@kernel
def _describe_strength(features: Floats, row: int, channel: int, byte: int) -> None:
    features[row, _STRENGTHS + 2 * channel] = 4 * decoded(byte) - 2
    features[row, _STRENGTHS + 2 * channel + 1] = _RARITY[byte]


def round_flags(rounds: int) -> slice:
    """The features that tell the round."""
    return slice(-_FOR_THE_DECISION - rounds, -_FOR_THE_DECISION)


@kernel
def betting_features(keys: Indices, rules: Rules, most_raises: Indices) -> Floats:
    players, rounds = rules.players, rules.rounds
    per_raise = 2 if players == 2 else 3
    first_of_round = per_raise * (np.cumsum(most_raises) - most_raises)
    raise_counts = per_raise * most_raises.sum()
    seats = raise_counts + rounds * players
    decision = seats + 2 * players + rounds
    features = np.zeros((len(keys), decision + _FOR_THE_DECISION), np.float32)
    hand = np.empty(1, HAND)[0]
    for row in range(len(keys)):
        own = seat_of(keys[row, 0])
        post_blinds(hand, rules)
        while action_at(keys, row, hand.length) >= 0:
            action = action_at(keys, row, hand.length)
            seat, round_, level = int64(hand.seat), int64(hand.round), hand.level
            place = first_of_round[round_] + per_raise * (hand.bets - (round_ == 0))
            called = pot_after_call(hand, rules)
            act(hand, rules, action)
            if action >= FIRST_RAISE:
                added = hand.level - level
                features[row, place + (seat != own)] = 0.5 + added / (added + called)
                if players > 2:
                    features[row, place + 2] = (seat + 1) / players
                features[row, raise_counts + round_ * players + seat] += 0.5
        for seat in range(players):
            features[row, seats + 2 * seat] = hand.live >> seat & 1
            features[row, seats + 2 * seat + 1] = hand.committed[seat] / hand.level
        features[row, seats + 2 * players + hand.round] = 1

        chips, behind = pot(hand, rules), rules.stacks[own] - hand.committed[own]
        owed = min(hand.level - hand.committed[own], behind)
        features[row, decision] = owed > 0
        features[row, decision + 1] = 3 * owed / (chips + owed)
        features[row, decision + 2] = np.log(chips / rules.posted[1]) / 3
        features[row, decision + 3] = chips / (chips + behind - owed)
    return features
