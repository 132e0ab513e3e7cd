"""The betting as the networks see it.

Calls and folds need no places of their own: the raises, with who made them, and what each seat has
put in leave only one history possible.
"""

import numpy as np
from numba import int64

from games.common.compiling import kernel
from games.game import Floats, Indices
from games.poker.engine.betting import (
    FIRST_RAISE,
    HAND,
    Rules,
    act,
    post_blinds,
    pot,
    pot_after_call,
)
from games.poker.engine.infosets import SEAT_SHIFT, action_at

_FOR_THE_DECISION = 4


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
        own = keys[row, 0] >> SEAT_SHIFT & 7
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
