"""A game that steps in the flat arrays into which it was enumerated."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from games.adapters.rules import Ruled, Rules, name_hash
from games.adapters.walk import Places, Tables
from games.capabilities import Enumerable, Outcomes, PerfectRecall, Tallied, Textual
from games.common.compiling import njit
from games.common.errors import UsageError
from games.game import Doubles, Floats, Indices, Keys, Mask, States, Transition
from games.keys import KeyIndex


class Flat(Ruled, Enumerable, Tallied, PerfectRecall, Textual):
    """A key is a hash of the information set's text, so it survives a change to other parts."""

    key_words = 1

    def __init__(self, rules: Rules, tables: Tables) -> None:
        super().__init__(rules)
        self.tables, self._index = tables, KeyIndex(tables.keys)

    def count_nodes(self, most: float) -> float:
        return len(self.tables.target)

    def start(self, draws: Doubles) -> States:
        return self._draw(np.zeros(len(draws), np.int64), draws).states

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        return self._draw(self._listed(states, actions), draws)

    def start_outcomes(self) -> tuple[States, Doubles]:
        outcomes = np.arange(self.tables.first_outcome[1])
        return self._transition(outcomes).states, self.tables.probability[outcomes]

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        listed = self._listed(states, actions)
        first = self.tables.first_outcome[listed]
        counts = self.tables.first_outcome[listed + 1] - first
        source = np.repeat(np.arange(len(states)), counts)
        outcomes = np.arange(len(source)) + (first - np.cumsum(counts) + counts)[source]
        return Outcomes(source, self.tables.probability[outcomes], self._transition(outcomes))

    def start_tallied(self, count: int, draw: float) -> tuple[States, Indices]:
        _, counts, first = self._tally(np.zeros(1, np.int64), np.array([count]), np.array([draw]))
        return first.states, counts

    def step_tallied(
        self, states: States, actions: Indices, counts: Indices, draws: Doubles
    ) -> tuple[Indices, Indices, Transition]:
        return self._tally(self._listed(states, actions), counts, draws)

    def keys(self, states: States) -> Keys:
        return self.tables.keys.take(self.tables.infoset.take(states), axis=0)

    def seats(self, keys: Keys) -> Indices:
        return self.tables.seats.take(self._rows(keys))

    def legal(self, keys: Keys) -> Mask:
        return self.tables.legal.take(self.tables.legal_set.take(self._rows(keys)), axis=0)

    def features(self, keys: Keys) -> Floats:
        return self.tables.features.take(self._rows(keys), axis=0)

    def key_of(self, state: Any) -> Keys:
        name = name_hash(self.rules.turn(state), self.rules.information(state))
        return np.frombuffer(name, np.uint64).reshape(1, 1).copy()

    @property
    def recalls(self) -> bool:
        return bool(self.tables.recalls[0])

    @property
    def hides_nothing(self) -> bool:
        """Whether the states of an information set, however reached, all go on in the same way."""
        tables = self.tables
        moves = tables.infoset, tables.first_action, tables.first_outcome
        return _go_on_alike(*moves, tables.target, tables.probability, tables.rewards)

    def previous(self, keys: Keys) -> tuple[Keys, Indices]:
        rows, actions = np.divmod(self.tables.previous.take(self._rows(keys)), self.actions)
        return self.tables.keys[rows], np.where(rows < 0, -1, actions)

    def describe(self, keys: Keys) -> list[str]:
        return [self._spots[row] for row in self._rows(keys)]

    def parse(self, spots: Sequence[str]) -> Keys:
        for spot in spots:
            if spot not in self._row_of_spot:
                raise UsageError(
                    f"this game has no information set {spot!r}. They look like {self._spots[-1]!r}"
                )
        return self.tables.keys[[self._row_of_spot[spot] for spot in spots]]

    @cached_property
    def _spots(self) -> list[str]:
        names = self.tables.names()
        if len(set(names)) == len(names):
            return names
        return [f"seat {seat}: {name}" for seat, name in zip(self.tables.seats, names, strict=True)]

    @cached_property
    def _row_of_spot(self) -> dict[str, int]:
        return {spot: row for row, spot in enumerate(self._spots)}

    def _rows(self, keys: Keys) -> Indices:
        if ((rows := self._index.rows(keys)) < 0).any():
            raise UsageError("the game lacks an information set that it had: its rules changed")
        return rows

    def _listed(self, states: States, actions: Indices) -> Indices:
        tables = self.tables
        legal_sets = tables.legal_set.take(tables.infoset.take(states))
        ranks = tables.rank.take(legal_sets * self.actions + actions)
        return np.add(tables.first_action.take(states), ranks, dtype=np.int64)

    def _draw(self, listed: Indices, draws: Doubles) -> Transition:
        tables = self.tables
        return self._transition(_pick(tables.first_outcome, tables.share_so_far, listed, draws))

    def _tally(
        self, listed: Indices, counts: Indices, draws: Doubles
    ) -> tuple[Indices, Indices, Transition]:
        chances = self.tables.first_outcome, self.tables.share_so_far
        source, outcomes, arrived = _share_out(*chances, listed, counts, draws)
        return source, arrived, self._transition(outcomes)

    def _transition(self, outcomes: Indices) -> Transition:
        targets = self.tables.target.take(outcomes).astype(np.int64)
        return Transition(targets, self.tables.rewards.take(outcomes, axis=0), targets < 0)


@njit(cache=True, nogil=True)
def _pick(first_outcome: Places, shares: Doubles, listed: Indices, draws: Doubles) -> Indices:
    outcomes = np.empty(len(listed), np.int64)
    for row in range(len(listed)):
        first, last = first_outcome[listed[row]], first_outcome[listed[row] + 1] - 1
        if last > first:
            first += np.searchsorted(shares[first:last], draws[row], side="right")
        outcomes[row] = first
    return outcomes


@njit(cache=True, nogil=True)
def _share_out(
    first_outcome: Places, shares: Doubles, listed: Indices, counts: Indices, draws: Doubles
) -> tuple[Indices, Indices, Indices]:
    """It picks as for the draws (draw + k) / count, and skips those that would pick the same."""
    most = np.minimum(first_outcome[listed + 1] - first_outcome[listed], counts).sum()
    source, size = np.empty(most, np.int64), 0
    outcomes, arrived = np.empty_like(source), np.empty_like(source)
    for row in range(len(listed)):
        outcome, last = np.int64(first_outcome[listed[row]]), first_outcome[listed[row] + 1] - 1
        count, given = counts[row], 0
        while given < count:
            until = count
            if outcome < last:
                draw = (draws[row] + given) / count
                outcome += np.searchsorted(shares[outcome:last], draw, side="right")
            if outcome < last:
                until = min(count, max(given + 1, math.ceil(shares[outcome] * count - draws[row])))
            source[size], outcomes[size], arrived[size] = row, outcome, until - given
            size, outcome, given = size + 1, outcome + 1, until
    return source[:size], outcomes[:size], arrived[:size]


@njit(cache=True, nogil=True)
def _go_on_alike(
    infoset: Places,
    first_action: Places,
    first_outcome: Places,
    target: Places,
    probability: Doubles,
    rewards: Floats,
) -> bool:
    first_state = np.full(infoset.max() + 1, -1)
    for state in range(len(infoset)):
        twin = first_state[infoset[state]]
        if twin < 0:
            first_state[infoset[state]] = state
            continue
        own, other = first_action[state], first_action[twin]
        actions = first_action[twin + 1] - other
        shift = first_outcome[own] - first_outcome[other]
        for action in range(1, actions + 1):
            if first_outcome[own + action] - first_outcome[other + action] != shift:
                return False
        for one in range(first_outcome[other], first_outcome[other + actions]):
            here, there = target[one + shift], target[one]
            if here != there and (min(here, there) < 0 or infoset[here] != infoset[there]):
                return False
            if probability[one + shift] != probability[one]:
                return False
            for seat in range(rewards.shape[1]):
                if rewards[one + shift, seat] != rewards[one, seat]:
                    return False
    return True
