"""A line of a trained tree that stands for a real hand: how alike they are, and playing both on."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Indices, Mask
from games.poker.engine.betting import (
    CALL,
    FIRST_RAISE,
    FOLD,
    Hand,
    Rules,
    act,
    legal_actions,
    move,
    pot_after_call,
    raise_to,
    total_after,
)
from games.poker.engine.cards import lowest
from games.poker.engine.showdown import settle
from games.poker.real.hand import RealHand

_NODES_KEPT = 20_000
_ALL_IN_STRETCH = 2  # a real all-in may be so many times as large as the one that was meant

_RUNOUTS = 16  # of an all-in, which takes most of its luck out


class Reading(NamedTuple):
    """Of a bet that is not on the menu."""

    place: int  # among the real moves
    size: float  # in pots
    action: int


class Line(NamedTuple):
    node: RealHand  # with the tree's stacks and amounts
    actions: tuple[int, ...] = ()
    chance: float = 1.0
    readings: tuple[Reading, ...] = ()

    def after(self, action: int) -> "Line":
        return Line(_child(self.node, action), (*self.actions, action), self.chance, self.readings)

    def passively(self) -> "Line":
        """After a check or a call, or else the smallest raise."""
        return self.after(min(self.node.offers.keys() - {FOLD}))

    def is_in_step(self, real: RealHand) -> bool:
        node = self.node
        return not node.is_over and (node.seat, node.round) == (real.seat, real.round)

    def real_actions(self, real: RealHand) -> dict[int, int]:
        """For each action here, the one among the real hand's offers that does its job."""
        both = self.node.hand, self.node.rules, real.hand, real.rules
        return {action: counterpart(action, *both) for action in self.node.offers}


@lru_cache(_NODES_KEPT)
def _child(node: RealHand, action: int) -> RealHand:
    """Every translation goes through the same few nodes of the tree."""
    return node.after(node.offers[action])


def raises_of(real: RealHand) -> dict[int, int]:
    """The offers that raise, smallest first."""
    ordered = sorted(real.offers.items(), key=lambda offer: offer[1])
    return {action: total for action, total in ordered if action > CALL}


@kernel
def odds_against(size: float) -> float:
    """The share of the pot that a call of such a raise pays, heads-up."""
    return size / (1 + 2 * size)


@kernel
def counterpart(action: int, node: Hand, trained: Rules, hand: Hand, rules: Rules) -> int:
    """The action of the real `hand` that does the job of one at the tree's `node`."""
    legal = legal_actions(hand, rules)
    raises = legal >> FIRST_RAISE << FIRST_RAISE
    if action <= CALL or not raises:
        return lowest(legal >> min(action, CALL) << min(action, CALL))
    meant = _size(node, trained, action)
    if raises >> action & 1 and _size(hand, rules, action) <= _ALL_IN_STRETCH * meant:
        return action
    nearest, least_gap = action, math.inf
    while raises:
        gap = abs(odds_against(_size(hand, rules, lowest(raises))) - odds_against(meant))
        nearest, least_gap = (lowest(raises), gap) if gap < least_gap else (nearest, least_gap)
        raises &= raises - 1
    return nearest


@kernel
def _size(hand: Hand, rules: Rules, action: int) -> float:
    return (raise_to(hand, rules, action) - hand.level) / pot_after_call(hand, rules)


@kernel
def keep_in_step(hands: Hand, rules: Rules, shadows: Hand, trained: Rules, rows: Indices) -> Mask:
    """Move on to each row's next decision in both hands, and tell which rows have one.

    A shadow is the hand of the trained tree that stands for a real one. Where it has no decision
    for the seat that is really to act, that seat checks or calls.
    """
    has_one = np.empty(len(rows), np.bool_)
    for place, row in enumerate(rows):
        hand, shadow = hands[row], shadows[row]
        while hand.pending:
            while shadow.pending and hand.committed[shadow.seat] == rules.stacks[shadow.seat]:
                act(shadow, trained, lowest(legal_actions(shadow, trained) >> CALL << CALL))
            if shadow.pending and shadow.seat == hand.seat and shadow.round == hand.round:
                break
            move(hand, rules, total_after(hand, rules, CALL))
        shadow.legal, has_one[place] = legal_actions(shadow, trained), hand.pending != 0
    return has_one


@kernel
def take_actions(
    hands: Hand, rules: Rules, shadows: Hand, trained: Rules, rows: Indices, actions: Indices
) -> None:
    """The tree's actions. A raise that the real hand does not allow is a call in both."""
    for place, row in enumerate(rows):
        hand, shadow = hands[row], shadows[row]
        made = counterpart(actions[place], shadow, trained, hand, rules)
        move(hand, rules, total_after(hand, rules, made))
        act(shadow, trained, CALL if made == CALL and shadow.legal >> CALL & 1 else actions[place])


@kernel
def payoffs(hands: Hand, rules: Rules, deck: Indices, seat: int, draws: Doubles) -> Doubles:
    found, won = np.empty(len(hands)), np.empty(rules.players)
    ranks = np.empty(rules.players, np.int64)
    for row in range(len(hands)):
        settle(hands[row], rules, deck, _RUNOUTS, draws[row], ranks, won)
        found[row] = won[seat]
    return found
