"""Small games in flat arrays: trees in sequence form, and graphs of a Markov game's states."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.capabilities import Enumerable, Markov, PerfectRecall
from games.common.compiling import njit
from games.common.errors import UsageError
from games.game import Doubles, Game, Indices, InfosetTree, Keys, Mask, States
from games.keys import group_keys, hash_keys

MAX_NODES = 20_000_000
_PROBES = 4096
_CHUNK = 2**16  # decisions that step at once, which bounds the memory for their children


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


class _Reached(NamedTuple):
    """N decisions of one depth."""

    states: States
    chance: Doubles  # [N]
    sequences: Indices  # [N, P]
    pasts: Keys  # [N, P] a hash of each player's decisions and actions

    def part(self, rows: slice | Mask) -> "_Reached":
        return _Reached(
            self.states[rows], self.chance[rows], self.sequences[rows], self.pasts[rows]
        )


def build_tree(game: Game, max_nodes: int = MAX_NODES, *, remembering: bool = False) -> Tree:
    """A game's keys may leave out what its player saw and did before.

    With `remembering`, such a key has one information set for each past. Otherwise it is refused.
    """
    game = require_enumerable(game, max_nodes)
    states, chance = game.start_outcomes()
    sequences = np.full((len(states), game.players), -1)
    waiting = [_Reached(states, chance, sequences, np.zeros(sequences.shape, np.uint64))]
    chunk_keys, chunk_parents, paid_sequences, payoffs = [], [], [], []
    nodes, numbered = len(states), 0
    while waiting:
        reached = waiting.pop()
        if len(reached.states) > _CHUNK:
            waiting.append(reached.part(slice(_CHUNK, None)))
        states, chance, sequences, pasts = reached.part(slice(_CHUNK))
        keys = game.keys(states)
        acting = np.arange(len(states)), (seats := game.seats(keys))
        groups = group_keys(np.column_stack([keys, pasts[acting]]))
        chunk_keys.append(groups.keys)
        chunk_parents.append(sequences[acting][groups.first_row])

        rows, actions = np.nonzero(game.legal(keys[groups.first_row])[groups.of_row])
        source, probability, children = game.step_outcomes(states[rows], actions.copy())
        nodes += len(source)
        if nodes > max_nodes:
            raise CannotEnumerateError(f"it has over {max_nodes:,} nodes")
        rows, actions = rows[source], actions[source]
        chance = chance[rows] * probability
        sequences, pasts = sequences.take(rows, axis=0), pasts.take(rows, axis=0)
        decided = np.column_stack([hash_keys(groups.keys)[groups.of_row[rows]], actions])
        pasts[np.arange(len(rows)), seats[rows]] = hash_keys(decided.view(np.uint64))
        taken = (numbered + groups.of_row[rows]) * game.actions + actions
        sequences[np.arange(len(rows)), seats[rows]] = taken
        numbered += len(groups.keys)

        paid, live = children.rewards.any(axis=1), ~children.done
        paid_sequences.append(sequences[paid])
        payoffs.append(children.rewards[paid] * chance[paid, None])
        if live.any():
            waiting.append(_Reached(children.states, chance, sequences, pasts).part(live))

    # Each chunk numbered its own information sets, and one set may span several chunks.
    infosets = group_keys(_joined(chunk_keys))

    def renumbered(sequences: Indices) -> Indices:
        rows, actions = np.divmod(sequences, game.actions)
        return np.where(sequences < 0, -1, infosets.of_row[rows] * game.actions + actions)

    for sequences in paid_sequences:
        sequences[:] = renumbered(sequences)
    keys = infosets.keys[:, :-1].copy()
    if not remembering and len(group_keys(keys).keys) < len(keys):
        raise CannotEnumerateError(
            "its players forget their own moves, as an information set leaves out what came before"
        )
    return Tree(
        keys=keys,
        seats=game.seats(keys),
        legal=game.legal(keys),
        parent=renumbered(_joined(chunk_parents)[infosets.first_row]),
        sequences=_joined(paid_sequences),
        payoffs=_joined(payoffs),
    )


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """As `np.concatenate`, but it empties the list as it goes, so that little is held twice."""
    whole = np.empty((end := sum(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
    while parts:
        whole[end - len(parts[-1]) : end] = parts[-1]
        end -= len(parts.pop())
    return whole


def with_ancestors(game: PerfectRecall, keys: Keys) -> tuple[InfosetTree, Indices]:
    """The keys and their players' earlier ones, and each key's row among those."""
    generations = [keys]
    while len(generations[-1]):
        earlier, actions = game.previous(generations[-1])
        generations.append(group_keys(earlier[actions >= 0]).keys)
    tree = group_keys(np.concatenate(generations[::-1]))
    earlier, actions = game.previous(tree.keys)
    count = len(tree.keys)
    earlier_row = group_keys(np.concatenate([tree.keys, earlier])).of_row[count:]
    parent = np.where(actions >= 0, earlier_row * game.actions + actions, -1)
    return InfosetTree(tree.keys, parent), tree.of_row[len(tree.of_row) - len(keys) :]


@njit(cache=True)
def sequence_reach(parent: Indices, strategy: Doubles) -> Doubles:
    """[I * A + 1] the product of a player's own probabilities along each sequence."""
    infosets, actions = strategy.shape
    reach = np.ones(infosets * actions + 1)
    for infoset in range(infosets):
        for action in range(actions):
            reach[infoset * actions + action] = reach[parent[infoset]] * strategy[infoset, action]
    return reach


@dataclass(frozen=True)
class StateGraph:
    """I states and E transitions, both in order of depth.

    Paths that meet are merged, so its size is linear in the game's length.
    """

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
