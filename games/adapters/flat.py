"""A small game that steps through its flat arrays. A state is the number of a decision."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from games.adapters.enumeration import Tables
from games.adapters.ruled import Ruled
from games.adapters.rules import Rules, name_hash
from games.common.errors import UsageError, require_finite
from games.game import (
    Doubles,
    Enumerable,
    Floats,
    Indices,
    Keys,
    Mask,
    Outcomes,
    PerfectRecall,
    States,
    Textual,
    Transition,
)
from games.keys import KeyIndex
from games.tree import CannotEnumerateError, build_tree


class Flat(Ruled, Enumerable, PerfectRecall, Textual):
    """A key is a hash of the information set's text, so it survives a change to other parts."""

    key_words = 1

    def __init__(self, rules: Rules, tables: Tables) -> None:
        super().__init__(rules)
        require_finite(tables.features, "features")
        require_finite(tables.rewards, "payoffs")
        self.tables = tables
        hashes = b"".join(map(name_hash, tables.seats.tolist(), tables.names))
        self._keys = np.frombuffer(hashes, np.uint64).copy()
        self._index = KeyIndex(self._keys[:, None])
        self._rank = np.cumsum(tables.legal, axis=1, dtype=np.int32) - 1
        self._share_so_far = _running_shares(tables.first_outcome, tables.probability)

    def start(self, draws: Doubles) -> States:
        return self._draw(np.zeros(len(draws), np.int64), draws).states

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        return self._draw(self._listed(states, actions), draws)

    def start_outcomes(self) -> tuple[States, Doubles]:
        outcomes = slice(self.tables.first_outcome[1])
        return self.tables.target[outcomes].copy(), self.tables.probability[outcomes].copy()

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        listed = self._listed(states, actions)
        first = self.tables.first_outcome[listed]
        counts = self.tables.first_outcome[listed + 1] - first
        source = np.repeat(np.arange(len(states)), counts)
        outcomes = np.arange(len(source)) + (first - np.cumsum(counts) + counts)[source]
        return Outcomes(source, self.tables.probability[outcomes], self._transition(outcomes))

    def keys(self, states: States) -> Keys:
        return self._keys.take(self.tables.infoset.take(states))[:, None]

    def seats(self, keys: Keys) -> Indices:
        return self.tables.seats[self._rows(keys)]

    def legal(self, keys: Keys) -> Mask:
        return self.tables.legal.take(self._rows(keys), axis=0)

    def features(self, keys: Keys) -> Floats:
        return self.tables.features.take(self._rows(keys), axis=0)

    def key_of(self, state: Any) -> Keys:
        name = name_hash(self.rules.turn(state), self.rules.information(state))
        return np.frombuffer(name, np.uint64).reshape(1, 1).copy()

    @cached_property
    def recalls(self) -> bool:
        try:
            return bool(self._recall)
        except CannotEnumerateError:
            return False

    def previous(self, keys: Keys) -> tuple[Keys, Indices]:
        earlier, actions = self._recall
        rows = self._rows(keys)
        return earlier[rows], actions[rows]

    def describe(self, keys: Keys) -> list[str]:
        return [self._spots[row] for row in self._rows(keys)]

    def parse(self, spots: Sequence[str]) -> Keys:
        for spot in spots:
            if spot not in self._row_of_spot:
                raise UsageError(
                    f"this game has no information set {spot!r}. They look like {self._spots[-1]!r}"
                )
        return self._keys[[self._row_of_spot[spot] for spot in spots]].reshape(-1, 1)

    @cached_property
    def _spots(self) -> list[str]:
        names = self.tables.names
        if len(set(names)) == len(names):
            return names
        return [f"seat {seat}: {name}" for seat, name in zip(self.tables.seats, names, strict=True)]

    @cached_property
    def _row_of_spot(self) -> dict[str, int]:
        return {spot: row for row, spot in enumerate(self._spots)}

    @cached_property
    def _recall(self) -> tuple[Keys, Indices]:
        tree = build_tree(self)
        parent = tree.parent[np.argsort(self._rows(tree.keys))]
        return tree.keys[parent // self.actions], np.where(parent < 0, -1, parent % self.actions)

    def _rows(self, keys: Keys) -> Indices:
        if ((rows := self._index.rows(keys)) < 0).any():
            raise UsageError("the game lacks an information set that it had: its rules changed")
        return rows

    def _listed(self, states: States, actions: Indices) -> Indices:
        ranks = self._rank.take(self.tables.infoset.take(states) * self.actions + actions)
        return self.tables.first_action.take(states) + ranks

    def _draw(self, listed: Indices, draws: Doubles) -> Transition:
        return self._transition(_pick(self.tables.first_outcome, self._share_so_far, listed, draws))

    def _transition(self, outcomes: Indices) -> Transition:
        targets = self.tables.target.take(outcomes)
        return Transition(targets, self.tables.rewards.take(outcomes, axis=0), targets < 0)


def _running_shares(first_outcome: Indices, probability: Doubles) -> Doubles:
    running = np.cumsum(probability)
    before = np.append(0, running)[first_outcome[:-1]]
    return running - np.repeat(before, np.diff(first_outcome))


@njit(cache=True, nogil=True)
def _pick(first_outcome: Indices, shares: Doubles, listed: Indices, draws: Doubles) -> Indices:
    outcomes = np.empty(len(listed), np.int64)
    for row in range(len(listed)):
        first, last = first_outcome[listed[row]], first_outcome[listed[row] + 1] - 1
        if last > first:
            first += np.searchsorted(shares[first:last], draws[row], side="right")
        outcomes[row] = first
    return outcomes
