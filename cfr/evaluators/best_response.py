"""Exact values and best responses, on an enumerated tree or in a Markov game of one player."""

from dataclasses import dataclass

import numpy as np

from games.common.compiling import njit
from games.game import Doubles, Indices, Mask
from games.tree import StateGraph, Tree, sequence_reach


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


def action_values(graph: StateGraph, strategy: Doubles | None) -> tuple[Doubles, float]:
    """[I, A] each action's return, and the game's, if `strategy` follows. None is the best one."""
    transitions = graph.move, graph.target, graph.probability, graph.reward
    played = np.empty((0, 0)) if strategy is None else np.ascontiguousarray(strategy, np.float64)
    by_action, by_state = _backwards(*transitions, graph.legal, played)
    return by_action, float(graph.start @ by_state)


def graph_exploitability(graph: StateGraph, strategy: Doubles, per_payoff: float) -> Exploitability:
    """A lone player's best response is the optimum."""
    value, optimum = (action_values(graph, one)[1] * per_payoff for one in (strategy, None))
    return Exploitability((value,), (optimum,))


def occupancy(graph: StateGraph, strategy: Doubles) -> Doubles:
    """[I] the chance of meeting each state."""
    return _forwards(graph.move, graph.target, graph.probability, graph.start, strategy)


@njit(cache=True)
def _backwards(
    move: Indices,
    target: Indices,
    probability: Doubles,
    reward: Doubles,
    legal: Mask,
    strategy: Doubles,
) -> tuple[Doubles, Doubles]:
    states, actions = legal.shape
    by_action, by_state = np.zeros(legal.shape), np.zeros(states + 1)  # the last is the end
    edge = len(move) - 1
    for state in range(states - 1, -1, -1):
        while edge >= 0 and move[edge] // actions == state:
            onward = reward[edge] + by_state[target[edge]]
            by_action[state, move[edge] % actions] += probability[edge] * onward
            edge -= 1
        best, mean = -np.inf, 0.0
        for action in range(actions):
            if legal[state, action]:
                best = max(best, by_action[state, action])
                mean += strategy[state, action] * by_action[state, action] if len(strategy) else 0
        by_state[state] = mean if len(strategy) else best
    return by_action, by_state[:-1]


@njit(cache=True)
def _forwards(
    move: Indices, target: Indices, probability: Doubles, start: Doubles, strategy: Doubles
) -> Doubles:
    met = np.append(start, 0.0)
    for edge in range(len(move)):
        state, action = divmod(move[edge], strategy.shape[1])
        met[target[edge]] += met[state] * strategy[state, action] * probability[edge]
    return met[:-1]
