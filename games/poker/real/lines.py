"""A line of a trained tree that stands for a real hand, and how alike the two are."""

import math
from typing import NamedTuple

from games.poker.engine.betting import CALL, FOLD
from games.poker.real.hand import RealHand

_ALL_IN_STRETCH = 2  # a real all-in may be so many times as large as the one that was meant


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
        node = self.node.after(self.node.offers[action])
        return self._replace(node=node, actions=(*self.actions, action))

    def passively(self) -> "Line":
        """After a check or a call, or else the smallest raise."""
        return self.after(min(self.node.offers.keys() - {FOLD}))

    def is_in_step(self, real: RealHand) -> bool:
        node = self.node
        return not node.is_over and (node.seat, node.round) == (real.seat, real.round)

    def real_actions(self, real: RealHand) -> dict[int, int]:
        """For each action here, the one among the real hand's offers that does its job."""
        return {action: _counterpart(action, self.node, real) for action in self.node.offers}


def raises_of(real: RealHand) -> dict[int, int]:
    """The offers that raise, smallest first."""
    ordered = sorted(real.offers.items(), key=lambda offer: offer[1])
    return {action: total for action, total in ordered if action > CALL}


def odds_against(size: float) -> float:
    """The share of the pot that a call of such a raise pays, heads-up."""
    return size / (1 + 2 * size)


def pot_gap(node: RealHand, real: RealHand) -> float:
    """How far apart their pots are, as a natural logarithm."""
    return abs(math.log(_stake(node) / _stake(real)))


def odds_gap(node: RealHand, real: RealHand) -> float:
    first, second = (one.to_call / (_stake(one) + 2 * one.to_call) for one in (node, real))
    return abs(first - second)


def _stake(real: RealHand) -> int:
    """What the acting seat can win, less what it has yet to match."""
    beyond = sum(max(0, chips - real.stacks[real.seat]) for chips in real.committed)
    return max(1, real.pot - beyond - real.to_call)


def _counterpart(action: int, node: RealHand, real: RealHand) -> int:
    raises = raises_of(real)
    if action <= CALL or not raises:
        return next(one for one in (min(action, CALL), CALL, *raises) if one in real.offers)
    meant = node.size_of(node.offers[action])
    if action in raises and real.size_of(raises[action]) <= _ALL_IN_STRETCH * meant:
        return action
    wanted = odds_against(meant)
    return min(raises, key=lambda one: abs(odds_against(real.size_of(raises[one])) - wanted))
