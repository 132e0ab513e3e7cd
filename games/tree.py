"""A small game, enumerated once into flat arrays in sequence form.

A sequence is a player's last decision, numbered `infoset * A + action`, or -1 before its first.
"""

from dataclasses import dataclass

import numpy as np

from games.errors import UsageError
from games.game import Doubles, Enumerable, Game, Indices, Keys, Mask
from games.keys import group_keys

MAX_NODES = 20_000_000
_PROBES = 4096


@dataclass(frozen=True)
class Tree:
    """I information sets, parents first, and the L transitions that pay a reward."""

    keys: Keys  # [I, K]
    seats: Indices  # [I]
    legal: Mask  # [I, A]
    parent: Indices  # [I] the sequence of its own player that leads here
    sequences: Indices  # [L, P] every player's sequence at the reward
    payoffs: Doubles  # [L, P] the reward times chance's probability of reaching it


class CannotEnumerateError(UsageError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"exact evaluation needs the whole game tree, but {reason}. Use --method lbr for"
            " heads-up poker, and --method learned or sdcfr match for any game"
        )
        self.reason = reason


def require_enumerable(game: Game, max_nodes: int = MAX_NODES) -> Enumerable:
    """Refuse a game without building anything, if it is plain that its tree cannot be built."""
    if not isinstance(game, Enumerable):
        raise CannotEnumerateError("this game is too large, or cannot list its chance outcomes")
    if (counted := game.count_nodes(max_nodes)) and counted > max_nodes:
        raise CannotEnumerateError(f"it has over {max_nodes:,} nodes")
    if not counted and (estimate := estimate_nodes(game, stop_at=1e6 * max_nodes)) > max_nodes:
        raise CannotEnumerateError(f"it has about {estimate:.1e} nodes, over {max_nodes:,}")
    return game


def estimate_nodes(game: Enumerable, stop_at: float = np.inf) -> float:
    """Knuth's estimate: along random paths, add up the products of the branching factors."""
    rng = np.random.default_rng(0)
    starts, _ = game.start_outcomes()
    states = starts[rng.integers(len(starts), size=_PROBES)]
    stands_for = np.full(_PROBES, len(starts) / _PROBES)
    nodes = float(len(starts))
    while len(states) and nodes < stop_at:
        rows, actions = np.nonzero(game.legal(game.keys(states)))
        source, _, children = game.step_outcomes(states[rows], actions.copy())
        parent = rows[source]
        branching = np.bincount(parent, minlength=len(states))
        stands_for = stands_for * branching
        nodes += stands_for.sum()
        first_child = np.cumsum(branching) - branching
        chosen = np.argsort(parent, kind="stable")[first_child + rng.integers(branching)]
        live = ~children.done[chosen]
        states, stands_for = children.states[chosen[live]], stands_for[live]
    return nodes


def build_tree(game: Game, max_nodes: int = MAX_NODES) -> Tree:
    game = require_enumerable(game, max_nodes)
    states, chance = game.start_outcomes()
    sequences = np.full((len(states), game.players), -1)
    level_keys, level_parents, paid_sequences, payoffs = [], [], [], []
    nodes, numbered = len(states), 0
    while len(states):
        groups = group_keys(game.keys(states))
        seats = game.seats(groups.keys)[groups.of_row]
        own = sequences[np.arange(len(states)), seats]
        level_keys.append(groups.keys)
        # One row for each distinct (information set, parent), to check recall at the end.
        pairs = np.column_stack([numbered + groups.of_row, own])
        level_parents.append(pairs[group_keys(pairs.view(np.uint64)).first_row])

        rows, actions = np.nonzero(game.legal(groups.keys)[groups.of_row])
        source, probability, children = game.step_outcomes(states[rows], actions.copy())
        nodes += len(source)
        if nodes > max_nodes:
            raise CannotEnumerateError(f"it has over {max_nodes:,} nodes")
        rows, actions = rows[source], actions[source]
        chance, sequences = chance[rows] * probability, sequences[rows]
        taken = (numbered + groups.of_row[rows]) * game.actions + actions
        sequences[np.arange(len(rows)), seats[rows]] = taken
        numbered += len(groups.keys)

        paid, live = children.rewards.any(axis=1), ~children.done
        paid_sequences.append(sequences[paid])
        payoffs.append(children.rewards[paid] * chance[paid, None])
        states, chance, sequences = children.states[live], chance[live], sequences[live]

    # Each level numbered its own information sets, and one set may span several levels.
    infosets = group_keys(np.concatenate(level_keys))
    renumbered = np.append(infosets.of_row[:, None] * game.actions + np.arange(game.actions), -1)
    members, parents = np.concatenate(level_parents).T
    members, parents = infosets.of_row[members], renumbered[parents]
    parent = np.empty(len(infosets.keys), np.int64)
    parent[members] = parents
    if (parent[members] != parents).any():
        raise CannotEnumerateError("its players forget their own moves, so no best response exists")
    return Tree(
        keys=infosets.keys,
        seats=game.seats(infosets.keys),
        legal=game.legal(infosets.keys),
        parent=parent,
        sequences=renumbered[np.concatenate(paid_sequences)],
        payoffs=np.concatenate(payoffs),
    )
