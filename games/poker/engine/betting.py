"""The rules of betting, for one hand at a time.

Seat 0 posts the small blind and seat 1 the big one. The last seat has the button, except
heads-up, where seat 0 has it. Amounts are totals over the whole hand, antes included.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import int64

from games.compiling import kernel
from games.poker.engine.cards import count
from games.poker.parameters import (
    MAX_ACTIONS_IN_A_HAND,
    MAX_FRACTIONS,
    MAX_PLAYERS,
    MAX_ROUNDS,
    Holdem,
)

FOLD, CALL, FIRST_RAISE = range(3)
NOT_OFFERED = -1.0
ACTIONS_A_WORD = 16

# Records of fixed size, so that each kernel compiles once for all games.
Rules: TypeAlias = Any
Hand: TypeAlias = Any  # one record, or an array of them
RULES = np.dtype(
    [
        ("players", "i8"),
        ("rounds", "i8"),
        ("hole_cards", "i8"),
        ("board_cards", "i8", MAX_ROUNDS),  # dealt before each round
        ("stacks", "i8", MAX_PLAYERS),
        ("posted", "i8", MAX_PLAYERS),
        ("least_bet", "i8", MAX_ROUNDS),
        ("cap", "i8"),
        ("limp", "i8"),
        ("pot_limit", "i8"),
        ("sizes", "i8"),  # the raises that are pot fractions; all-in follows them
        ("all_in", "i8"),
        ("fractions", "f8", (MAX_ROUNDS, MAX_FRACTIONS)),
    ]
)
HAND = np.dtype(
    [
        ("hole", "i8", MAX_PLAYERS),
        ("board", "i8", MAX_ROUNDS),  # all of it, by the round that shows it
        ("history", "i8", MAX_ACTIONS_IN_A_HAND // ACTIONS_A_WORD),  # each action plus one
        ("committed", "i4", MAX_PLAYERS),
        ("level", "i4"),  # the most that anyone has committed
        ("largest_raise", "i4"),  # in this round
        ("legal", "u2"),  # a bit for each action; none once the hand is over
        ("length", "u1"),
        ("seat", "u1"),
        ("round", "u1"),
        ("bets", "u1"),  # in this round, the big blind included
        ("live", "u1"),  # a bit for each seat that has not folded
        ("pending", "u1"),  # and for each that has yet to act at this level
    ]
)


def rules_of(game: Holdem) -> Rules:
    rules: Rules = np.zeros(1, RULES)[0]
    rules["players"], rules["rounds"] = game.players, game.rounds
    rules["hole_cards"] = game.hole_cards
    rules["board_cards"][1 : game.rounds] = game.board
    rules["stacks"][: game.players] = game.stacks
    rules["posted"][: game.players] = game.ante
    rules["posted"][:2] += game.small_blind, game.big_blind
    rules["least_bet"][: game.rounds] = game.least_bets
    rules["cap"], rules["limp"] = game.cap or MAX_ACTIONS_IN_A_HAND + 1, game.limp
    rules["pot_limit"] = game.betting == "pot_limit"
    rules["sizes"], rules["all_in"] = len(game.fractions), game.offers_all_in
    for offered, menu in zip(rules["fractions"], game.menus, strict=False):
        for size, fraction in enumerate(game.fractions):
            offered[size] = fraction if fraction in menu else NOT_OFFERED
    return rules


@kernel
def post_blinds(hand: Hand, rules: Rules) -> None:
    for seat in range(rules.players):
        hand.committed[seat] = rules.posted[seat]
    for word in range(len(hand.history)):
        hand.history[word] = 0
    hand.level, hand.largest_raise, hand.bets = rules.posted[1], 0, 1
    hand.length = hand.round = 0
    hand.live = hand.pending = (1 << rules.players) - 1
    hand.seat = 2 % rules.players


@kernel
def act(hand: Hand, rules: Rules, action: int) -> None:
    """Take a legal action, and pass the turn on. Nobody is pending once the hand is over."""
    seat = int64(hand.seat)
    hand.history[hand.length // ACTIONS_A_WORD] |= action + 1 << 4 * (hand.length % ACTIONS_A_WORD)
    hand.length += 1
    if action == FOLD:
        hand.live &= ~(1 << seat)
    elif action == CALL:
        hand.committed[seat] = min(hand.level, rules.stacks[seat])
    else:
        amount = raise_to(hand, rules, action)
        hand.largest_raise = max(hand.largest_raise, amount - hand.level)
        hand.committed[seat] = hand.level = amount
        hand.bets += 1
        hand.pending = _with_chips(hand, rules)
    hand.pending &= ~(1 << seat) if count(hand.live) > 1 else 0

    if not hand.pending and hand.round + 1 < rules.rounds and count(_with_chips(hand, rules)) > 1:
        hand.round += 1
        hand.bets = hand.largest_raise = 0
        hand.pending = _with_chips(hand, rules)
        seat = after_button(rules)
    while hand.pending and not hand.pending >> seat & 1:
        seat = seat + 1 if seat + 1 < rules.players else 0
    hand.seat = seat


@kernel
def legal_actions(hand: Hand, rules: Rules) -> int:
    """A bit for each action. Of sizes that come to one amount, all-in or else the first is kept."""
    if not hand.pending:
        return 0
    owed = hand.level - hand.committed[hand.seat]
    raises = 0
    if _may_raise(hand, rules):
        stack, last = rules.stacks[hand.seat], 0
        all_in = rules.all_in and (not rules.pot_limit or stack <= _pot_raise(hand, rules, 1.0))
        for size in range(rules.sizes):
            if rules.fractions[hand.round, size] != NOT_OFFERED:
                amount = raise_to(hand, rules, FIRST_RAISE + size)
                if amount > last and not (all_in and amount == stack):
                    raises |= 1 << FIRST_RAISE + size
                last = amount
        if all_in:
            raises |= 1 << FIRST_RAISE + rules.sizes
    limping = hand.round == 0 and hand.bets == 1 and owed > 0
    may_call = rules.limp or not limping or not raises
    return raises | (1 << CALL if may_call else 0) | (1 << FOLD if owed else 0)


@kernel
def raise_to(hand: Hand, rules: Rules, action: int) -> int:
    stack, size = rules.stacks[hand.seat], action - FIRST_RAISE
    if size == rules.sizes:
        return stack
    least = hand.level + max(hand.largest_raise, rules.least_bet[hand.round])
    return min(stack, max(least, _pot_raise(hand, rules, rules.fractions[hand.round, size])))


@kernel
def pot(hand: Hand, rules: Rules) -> int:
    chips = 0
    for seat in range(rules.players):
        chips += hand.committed[seat]
    return chips


@kernel
def pot_after_call(hand: Hand, rules: Rules) -> int:
    """A bet's size is a fraction of this."""
    return pot(hand, rules) + hand.level - hand.committed[hand.seat]


@kernel
def after_button(rules: Rules) -> int:
    return 1 if rules.players == 2 else 0


@kernel
def _pot_raise(hand: Hand, rules: Rules, fraction: float) -> int:
    return hand.level + int(fraction * pot_after_call(hand, rules) + 0.5)


@kernel
def _may_raise(hand: Hand, rules: Rules) -> bool:
    # An all-in for less than a full raise does not reopen the betting.
    reopened = hand.level - hand.committed[hand.seat] >= hand.largest_raise
    deeper = 0
    for seat in range(rules.players):
        deeper += hand.live >> seat & 1 and rules.stacks[seat] > hand.level
    return (
        reopened and hand.bets < rules.cap and rules.stacks[hand.seat] > hand.level and deeper > 1
    )


@kernel
def _with_chips(hand: Hand, rules: Rules) -> int:
    seats = 0
    for seat in range(rules.players):
        seats |= (hand.committed[seat] < rules.stacks[seat]) << seat
    return seats & hand.live
