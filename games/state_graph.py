"""A Markov game in flat arrays. Paths that meet are merged, so its size is linear in its length."""

from dataclasses import dataclass

import numpy as np

from games.game import Doubles, Indices, Keys, Markov, Mask
from games.keys import group_keys
from games.tree import MAX_NODES, CannotEnumerateError


@dataclass(frozen=True)
class StateGraph:
    """I states and E transitions, both in order of depth."""

    keys: Keys  # [I, K]
    legal: Mask  # [I, A]
    start: Doubles  # [I] the chance of beginning there
    move: Indices  # [E] `state * A + action`, rising
    target: Indices  # [E] the next state, or -1 at the end
    probability: Doubles  # [E]
    reward: Doubles  # [E]

    @property
    def seats(self) -> Indices:
        return np.zeros(len(self.keys), np.int64)

    @property
    def parent(self) -> Indices:
        """As in a `Tree`: a state tells nothing of the moves that led to it."""
        return np.full(len(self.keys), -1)


def build_graph(game: Markov) -> StateGraph:
    states, chance = game.start_outcomes()
    level = group_keys(game.keys(states))
    start, numbered, edges = np.bincount(level.of_row, chance).astype(np.float64), 0, 0
    keys, columns = [], []
    while len(states):
        keys.append(level.keys)
        rows, actions = np.nonzero(game.legal(level.keys))
        parents = states[level.first_row[rows]]
        source, probability, children = game.step_outcomes(parents, actions.copy())
        if (edges := edges + len(source)) > MAX_NODES:
            raise CannotEnumerateError(f"it has over {MAX_NODES:,} transitions")
        move = (numbered + rows[source]) * game.actions + actions[source]
        numbered += len(level.keys)
        states = children.states[~children.done]
        level = group_keys(game.keys(states))
        target = np.full(len(source), -1)
        target[~children.done] = numbered + level.of_row
        order = np.argsort(move, kind="stable")
        rewards = children.rewards[:, 0].astype(np.float64)
        columns.append([column[order] for column in (move, target, probability, rewards)])
    every_key = np.concatenate(keys)
    start = np.pad(start, (0, numbered - len(start)))
    transitions = map(np.concatenate, zip(*columns, strict=True))
    return StateGraph(every_key, game.legal(every_key), start, *transitions)
