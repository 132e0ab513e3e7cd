"""The rules of betting, for one hand at a time.

Seat 0 posts the small blind and seat 1 the big one. The last seat has the button, except
heads-up, where seat 0 has it. Amounts are totals over the whole hand, antes included. A hand may
also start after the flop, with a board and a pot and no blinds.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numba import int64

from games.common.compiling import kernel
from games.poker.engine.cards import count, lowest
from games.poker.engine.icm import icm
from games.poker.parameters import (
    MAX_ACTIONS_IN_A_HAND,
    MAX_ENTRANTS,
    MAX_PLAYERS,
    MAX_ROUNDS,
    MAX_SIZES,
    Holdem,
)

FOLD, CALL, FIRST_RAISE = range(3)
FOLDS = -1  # in place of the total to which a move brings the player
BETS, RAISES, DONKS = range(3)  # a seat's menus in a round
TIMES_THE_BET, GEOMETRIC, AMOUNT = range(3)  # what a size is, if no fraction of the pot
UNIT_NAMES = ("x", "e", "chips")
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
        ("first_board", "i8"),  # what is there at the start
        ("dead_pot", "i8"),  # likewise
        ("paid", "f8", MAX_PLAYERS),  # towards that pot, and not out of the stacks below
        ("stacks", "i8", MAX_PLAYERS),
        ("ante", "i8"),
        ("opener", "i8"),  # the first seat after the button
        ("posted", "i8", MAX_PLAYERS),
        ("least_bet", "i8", MAX_ROUNDS),
        ("cap", "i8"),
        ("limp", "i8"),
        ("pot_limit", "i8"),
        ("sizes", "i8"),  # how many raises have a size; all-in follows them
        ("fractions", "i8"),  # so many of them are of the pot, and the rest have a unit
        ("size", "f8", MAX_SIZES),
        ("unit", "i1", MAX_SIZES),
        ("scale", "i4"),  # the chips in an AMOUNT of one
        ("offered", "i8", (MAX_ROUNDS, MAX_PLAYERS, 3)),  # a bit for each size, by menu
        ("shoves", "i1", (MAX_ROUNDS, MAX_PLAYERS, 3)),  # the menus that have all-in
        ("all_in", "i8"),  # whether all but the DONKS have
        ("all_in_from", "i8"),  # a total from which a size becomes all-in; `shoves` need one
        ("donks", "i8"),  # whether the opener bets from its DONKS after it has called
        ("rake", "f8"),
        ("rake_cap", "f8"),
        ("no_flop_no_drop", "i8"),
        ("entrants", "i8"),  # of a tournament, the table's first; 0 if chips are all that counts
        ("chips", "f8", MAX_ENTRANTS),  # before the hand
        ("payouts", "f8", MAX_ENTRANTS),  # by place, and worth all of the chips together
        ("equity", "f8", MAX_ENTRANTS),  # in those, before the hand
    ]
)
HAND = np.dtype(
    [
        ("hole", "i8", MAX_PLAYERS),
        ("board", "i8", MAX_ROUNDS),  # all of it, by the round that shows it
        ("history", "i8", MAX_ACTIONS_IN_A_HAND // ACTIONS_A_WORD),  # each action plus one
        ("floor", "i4"),  # what each had committed when the round began
        ("opener_called", "i4"),  # and so ended the round before
        ("committed", "i4", MAX_PLAYERS),
        ("level", "i4"),  # the most that anyone has committed
        ("largest_raise", "i4"),  # in this round
        ("legal", "u2"),  # a bit for each action; none once the hand is over
        ("length", "u1"),
        ("seat", "u1"),
        ("round", "u1"),
        ("bets", "u1"),  # in this round, the big blind included
        ("live", "u2"),  # a bit for each seat that has not folded
        ("pending", "u2"),  # and for each that has yet to act at this level
        ("spare", "u2", 3),  # so that a hand fills whole words
    ]
)


def rules_of(game: Holdem) -> Rules:
    rules: Rules = np.zeros(1, RULES)[0]
    rules["players"], rules["rounds"] = game.players, game.rounds
    rules["hole_cards"] = game.hole_cards
    rules["board_cards"][1 : game.rounds] = game.board
    rules["ante"] = rules["posted"][: game.players] = game.ante
    rules["opener"] = game.players == 2
    rules["posted"][:2] += game.small_blind, game.big_blind
    rules["least_bet"][: game.rounds] = game.least_bets
    rules["cap"], rules["limp"] = game.cap or MAX_ACTIONS_IN_A_HAND + 1, game.limp
    rules["pot_limit"] = game.betting == "pot_limit"
    rules["sizes"] = rules["fractions"] = len(game.fractions)
    rules["size"][: len(game.fractions)], rules["all_in"] = game.fractions, game.offers_all_in
    for offered, menu in zip(rules["offered"], game.menus, strict=False):
        offered[:] = sum(1 << game.fractions.index(fraction) for fraction in set(menu))
    rules["paid"][1], rules["no_flop_no_drop"] = game.big_blind_ante, game.no_flop_no_drop
    rules["rake"] = game.rake
    rules["rake_cap"] = math.inf if game.rake_cap is None else game.rake_cap
    if game.payouts:
        rules["entrants"] = entrants = len(game.prizes)
        rules["payouts"][:entrants] = game.prizes
        rules["chips"][game.players : entrants] = np.multiply(game.other_stacks, game.big_blind)
    return with_stacks(rules, game.stacks)


def with_stacks(rules: Rules, stacks: Sequence[int]) -> Rules:
    """A big blind who cannot pay both posts the blind first, and then what it can of its ante."""
    rules, seats = rules.copy(), slice(len(stacks))
    paid = rules["paid"][seats].clip(max=np.maximum(0, stacks - rules["posted"][seats]))
    rules["paid"][seats], rules["dead_pot"] = paid, paid.sum()
    rules["chips"][seats], rules["stacks"][seats] = stacks, stacks - paid
    if entrants := rules["entrants"]:
        chips, payouts = rules["chips"][:entrants], rules["payouts"]
        payouts *= chips.sum() / payouts.sum()
        rules["equity"][:entrants] = icm(chips, payouts)
    return rules


def action_names(rules: Rules) -> tuple[str, ...]:
    raises = []
    for place, size in enumerate(rules["size"][: rules["sizes"]].tolist()):
        unit = UNIT_NAMES[rules["unit"][place]] if place >= rules["fractions"] else ""
        digits = 12 if unit == UNIT_NAMES[AMOUNT] else 6
        raises.append(f"raise_{size:.{digits}g}{unit}" if size else "raise")
    return "fold", "call", *raises, *["all_in"] * bool(rules["all_in"] or rules["all_in_from"])


def first_decision(rules: Rules) -> Hand:
    """[1] a hand at its start, with no cards dealt."""
    hands = np.zeros(1, HAND)
    post_blinds(hands[0], rules)
    hands["legal"], hands["board"][:, 0] = legal_actions(hands[0], rules), rules["first_board"]
    return hands


def decision_after(rules: Rules, actions: Sequence[int]) -> Hand:
    """[1] with no cards dealt."""
    hands = first_decision(rules)
    for action in actions:
        act(hands[0], rules, action)
    hands["legal"] = legal_actions(hands[0], rules)
    return hands


@kernel
def post_blinds(hand: Hand, rules: Rules) -> None:
    for seat in range(rules.players):
        hand.committed[seat] = rules.posted[seat]
    for word in range(len(hand.history)):
        hand.history[word] = 0
    hand.level, hand.floor, hand.largest_raise = rules.posted[1], rules.ante, 0
    hand.bets = hand.level > hand.floor
    hand.length = hand.round = hand.opener_called = 0
    hand.live = hand.pending = (1 << rules.players) - 1
    hand.seat = 2 % rules.players


@kernel
def act(hand: Hand, rules: Rules, action: int) -> None:
    """Take a legal action from the menu, and record it."""
    hand.history[hand.length // ACTIONS_A_WORD] |= action + 1 << 4 * (hand.length % ACTIONS_A_WORD)
    hand.length += 1
    move(hand, rules, total_after(hand, rules, action))


@kernel
def total_after(hand: Hand, rules: Rules, action: int) -> int:
    if action == CALL:
        return min(int64(hand.level), rules.stacks[hand.seat])
    return FOLDS if action == FOLD else raise_to(hand, rules, action)


@kernel
def move(hand: Hand, rules: Rules, total: int) -> None:
    """Bet up to any total, or fold, and pass the turn on. Nobody is pending once it is over."""
    seat = int64(hand.seat)
    if total == FOLDS:
        hand.live &= ~(1 << seat)
    else:
        hand.committed[seat] = total
    if total > hand.level:
        hand.largest_raise = max(hand.largest_raise, total - hand.level)
        hand.level = total
        hand.bets += 1
        hand.pending = _with_chips(hand, rules)
    hand.pending &= ~(1 << seat) if count(hand.live) > 1 else 0

    if not hand.pending and hand.round + 1 < rules.rounds and count(_with_chips(hand, rules)) > 1:
        hand.round += 1
        hand.opener_called = seat == rules.opener and hand.bets > 0
        hand.bets = hand.largest_raise = 0
        hand.floor = hand.level
        hand.pending = _with_chips(hand, rules)
        seat = rules.opener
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
    if may_raise(hand, rules):
        stack, most, menu = rules.stacks[hand.seat], 0, menu_at(hand, rules)
        offered = rules.offered[hand.round, hand.seat, menu]
        fits = not rules.pot_limit or stack <= _pot_raise(hand, rules, 1.0)
        all_in = rules.all_in > 0 and menu != DONKS and fits
        all_in |= rules.shoves[hand.round, hand.seat, menu] > 0
        for size in range(rules.sizes):
            if offered >> size & 1:
                amount = raise_to(hand, rules, FIRST_RAISE + size)
                if rules.unit[size] == AMOUNT and amount > _wanted(hand, rules, size):
                    continue  # it is below the least raise
                if 0 < rules.all_in_from <= amount:
                    all_in = True
                    continue
                is_new = amount > most or not _is_among(hand, rules, raises, amount)
                if is_new and not (all_in and amount == stack):
                    raises |= 1 << FIRST_RAISE + size
                most = max(most, amount)
        if all_in:
            raises |= 1 << FIRST_RAISE + rules.sizes
    limping = hand.round == 0 and hand.bets == 1 and owed > 0
    may_call = rules.limp or not limping or not raises
    return raises | (1 << CALL if may_call else 0) | (1 << FOLD if owed else 0)


@kernel
def menu_at(hand: Hand, rules: Rules) -> int:
    if hand.bets:
        return RAISES
    return DONKS if rules.donks and hand.opener_called and hand.seat == rules.opener else BETS


@kernel
def raise_to(hand: Hand, rules: Rules, action: int) -> int:
    stack, size = rules.stacks[hand.seat], action - FIRST_RAISE
    if size == rules.sizes:
        return stack
    least = hand.level + max(hand.largest_raise, rules.least_bet[hand.round])
    return min(stack, max(least, _wanted(hand, rules, size)))


@kernel
def geometric_raise(hand: Hand, rules: Rules, steps: float) -> int:
    """The share of the pot that is all-in once it has been bet and called so many times.

    Each raise that the round has seen was one of those steps.
    """
    left = max(1.0, steps - max(0, int64(hand.bets) - 1))
    growth = 1 + 2 * (rules.stacks[hand.seat] - hand.level) / pot_after_call(hand, rules)
    return _pot_raise(hand, rules, (growth ** (1 / left) - 1) / 2)


@kernel
def pot(hand: Hand, rules: Rules) -> int:
    chips = rules.dead_pot
    for seat in range(rules.players):
        chips += hand.committed[seat]
    return chips


@kernel
def pot_after_call(hand: Hand, rules: Rules) -> int:
    """A bet's size is a fraction of this."""
    return pot(hand, rules) + hand.level - hand.committed[hand.seat]


@kernel
def count_histories(hands: Hand, rules: Rules, most: int) -> int:
    """From `hands[0]` on, and only until there are more than `most`. The rest is scratch."""
    found = waiting = 1
    while waiting and found <= most:
        waiting -= 1
        hands[-1] = hands[waiting]
        actions = int64(hands[-1].legal)
        while actions:
            hands[waiting] = hands[-1]
            act(hands[waiting], rules, lowest(actions))
            hands[waiting].legal = legal_actions(hands[waiting], rules)
            found, waiting, actions = found + 1, waiting + 1, actions & actions - 1
    return found


@kernel
def _wanted(hand: Hand, rules: Rules, size: int) -> int:
    number = rules.size[size]
    if size < rules.fractions:
        return _pot_raise(hand, rules, number)
    if rules.unit[size] == GEOMETRIC:
        return geometric_raise(hand, rules, number)
    each = rules.scale if rules.unit[size] == AMOUNT else hand.level - hand.floor
    return hand.floor + int(number * each + 0.5)


@kernel
def _is_among(hand: Hand, rules: Rules, raises: int, amount: int) -> bool:
    while raises and raise_to(hand, rules, lowest(raises)) != amount:
        raises &= raises - 1
    return raises != 0


@kernel
def _pot_raise(hand: Hand, rules: Rules, fraction: float) -> int:
    return hand.level + int(fraction * pot_after_call(hand, rules) + 0.5)


@kernel
def may_raise(hand: Hand, rules: Rules) -> bool:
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
