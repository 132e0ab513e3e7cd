"""Exact values and best responses on an enumerated tree."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from games.game import Doubles, Indices, Mask
from games.tree import Tree, sequence_reach


@dataclass(frozen=True)
class Exploitability:
    value: tuple[float, ...]  # by seat, when all follow the policy
    best_response: tuple[float, ...]  # by seat, when that seat alone deviates

    @property
    def nash_conv(self) -> float:
        return sum(self.best_response) - sum(self.value)

    @property
    def exploitability(self) -> float:
        return self.nash_conv / len(self.value)


def exploitability(tree: Tree, strategy: Doubles, per_payoff: float = 1.0) -> Exploitability:
    """Of an [I, A] strategy, with payoffs multiplied by `per_payoff`."""
    reach = sequence_reach(tree.parent, np.ascontiguousarray(strategy, np.float64))
    values, best = [], []
    for seat in range(tree.payoffs.shape[1]):
        earned = _counterfactual_payoffs(tree.sequences, tree.payoffs, reach, seat) * per_payoff
        values.append(float((earned * reach).sum()))
        best.append(_best_value(earned, tree.seats, tree.legal, tree.parent, seat))
    return Exploitability(tuple(values), tuple(best))


def counterfactual_values(tree: Tree, strategy: Doubles, reach: Doubles, seat: int) -> Doubles:
    """[I, A], in the seat's own rows. `reach` is the strategy's `sequence_reach`."""
    earned = _counterfactual_payoffs(tree.sequences, tree.payoffs, reach, seat)
    _add_later_decisions(earned, tree.seats, strategy, tree.parent, seat)
    return earned[:-1].reshape(strategy.shape)


@njit(cache=True)
def _counterfactual_payoffs(
    sequences: Indices, payoffs: Doubles, reach: Doubles, seat: int
) -> Doubles:
    """What each of the seat's sequences earns before its next decision, if surely played."""
    earned = np.zeros(len(reach))
    for row in range(len(sequences)):
        payoff = payoffs[row, seat]
        for other in range(sequences.shape[1]):
            if other != seat:
                payoff *= reach[sequences[row, other]]
        earned[sequences[row, seat]] += payoff
    return earned


@njit(cache=True)
def _add_later_decisions(
    earned: Doubles, seats: Indices, strategy: Doubles, parent: Indices, seat: int
) -> None:
    infosets, actions = strategy.shape
    for infoset in range(infosets - 1, -1, -1):
        if seats[infoset] == seat:
            for action in range(actions):
                value = earned[infoset * actions + action]
                earned[parent[infoset]] += strategy[infoset, action] * value


@njit(cache=True)
def _best_value(earned: Doubles, seats: Indices, legal: Mask, parent: Indices, seat: int) -> float:
    infosets, actions = legal.shape
    total = earned.copy()
    for infoset in range(infosets - 1, -1, -1):
        if seats[infoset] == seat:
            best = -np.inf
            for action in range(actions):
                if legal[infoset, action]:
                    best = max(best, total[infoset * actions + action])
            total[parent[infoset]] += best
    return float(total[-1])
