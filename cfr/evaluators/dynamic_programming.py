"""Exact values in a Markov game of one player."""

import numpy as np
from numba import njit

from cfr.evaluators.best_response import Exploitability
from games.game import Doubles, Indices, Mask
from games.tree import StateGraph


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
