"""A small game as flat arrays: walking through all its states once, and then stepping in those."""

import random
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from games.adapters.rules import CHANCE, NO_DECISION, OVER, Ruled, Rules, name_hash, random_path
from games.capabilities import Enumerable, Outcomes, PerfectRecall, Textual
from games.common.compiling import njit
from games.common.errors import UsageError, require_finite
from games.game import Doubles, Floats, Indices, Keys, Mask, States, Transition
from games.keys import KeyIndex
from games.tree import CannotEnumerateError, build_tree

# These decide whether a game is flat, and so what its keys are: checkpoints rest on them.
MAX_STATES = 1_000_000
_MAX_DEPTH = 1000
_MAX_FEATURE_CELLS = 10**8
_PROBES = 200


class Tables(NamedTuple):
    """I information sets, D decisions, E of their actions, and M outcomes of those.

    The start counts as action 0. A decision's legal actions follow each other.
    """

    names: list[str]  # [I]
    seats: Indices  # [I]
    legal: Mask  # [I, A]
    features: Floats  # [I, F]
    infoset: Indices  # [D]
    first_action: Indices  # [D]
    first_outcome: Indices  # [E + 1]
    target: Indices  # [M] a decision, or -1 at the end
    probability: Doubles  # [M]
    rewards: Floats  # [M, P]


def enumerate_rules(rules: Rules) -> Tables | None:
    """None if the game is too large."""
    if not rules.lists_chance or not _looks_small(rules) or _can_stall(rules):
        return None
    try:
        return _Walk(rules).tables()
    except CannotEnumerateError:
        return None


def _looks_small(rules: Rules) -> bool:
    """By Knuth's estimate, which is rough, so it has some room."""
    rng, total = random.Random(0), 0.0
    for _ in range(_PROBES):
        stands_for = 1.0
        for visit in random_path(rules, rng, _MAX_DEPTH):
            total += stands_for / _PROBES
            stands_for *= len(visit.moves)
            if total > 2 * MAX_STATES:
                return False
    return True


def _can_stall(rules: Rules) -> bool:
    """Random play soon ends a game in which always passing would not."""
    for pick in (0, -1):
        state = rules.root()
        for _ in range(_MAX_DEPTH):
            if rules.turn(state) == OVER:
                break
            state = rules.after(state, rules.moves(state)[pick])
        else:
            return True
    return False


class _Walk:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.states = 0
        self.waiting: deque[tuple[Any, int, Sequence[float], int]] = deque()
        self.numbers: dict[tuple[int, str], int] = {}
        self.legal: list[Sequence[int]] = []
        self.features: list[Floats] = []
        self.infoset: list[int] = []
        self.first_outcome = [0]
        self.target: list[int] = []
        self.probability: list[float] = []
        self.rewards: list[float] = []

    def tables(self) -> Tables:
        rules, first_action = self.rules, list[int]()
        self.settle(rules.root(), None, 0)
        while self.waiting:
            state, turn, paid, depth = self.waiting.popleft()
            legal = self.legal[self.infoset[len(first_action)]]
            first_action.append(len(self.first_outcome) - 1)
            for action in legal:
                self.settle(state if turn == OVER else rules.after(state, action), paid, depth + 1)
        mask = np.zeros((len(self.legal), len(rules.action_names)), bool)
        for row, legal in enumerate(self.legal):
            mask[row, legal] = True
        return Tables(
            [name for _, name in self.numbers],
            np.array([seat for seat, _ in self.numbers]),
            mask,
            np.array(self.features, np.float32),
            np.array(self.infoset),
            np.array(first_action),
            np.array(self.first_outcome),
            np.array(self.target),
            np.array(self.probability, np.float64),
            np.array(self.rewards, np.float32).reshape(-1, rules.players),
        )

    def settle(self, state: Any, paid: Sequence[float] | None, depth: int) -> None:
        """List all that chance makes of a state. `paid` is None at the start, which pays later."""
        rules, unsettled = self.rules, [(state, 1.0, depth)]
        while unsettled:
            state, chance, depth = unsettled.pop()
            self.states += 1
            if self.states > MAX_STATES or depth > _MAX_DEPTH:
                raise CannotEnumerateError("it has too many states")
            turn = rules.turn(state)
            if turn == CHANCE:
                unsettled += [
                    (rules.after(state, outcome), chance * share, depth + 1)
                    for outcome, share in reversed(rules.chances(state))
                    if share > 0
                ]
                continue
            total = [0.0] * rules.players if paid is None else rules.payoffs(state)
            self.rewards += [now - then for now, then in zip(total, paid or total, strict=True)]
            self.probability.append(chance)
            if turn == OVER and paid is not None:
                self.target.append(-1)
            else:
                self.target.append(len(self.infoset))
                self.infoset.append(self.number(state, turn))
                self.waiting.append((state, turn, total, depth))
        self.first_outcome.append(len(self.target))

    def number(self, state: Any, turn: int) -> int:
        """A game that chance ends at once gets one decision with one action."""
        rules, over = self.rules, turn == OVER
        name = (0, NO_DECISION) if over else (turn, rules.information(state))
        number = self.numbers.setdefault(name, len(self.legal))
        if number == len(self.legal):
            if number * (rules.feature_size + len(rules.action_names)) > _MAX_FEATURE_CELLS:
                raise CannotEnumerateError("it has too many features")
            self.legal.append([0] if over else rules.legal(state))
            blank = np.zeros(rules.feature_size, np.float32)
            self.features.append(blank if over else rules.features(state))
        return number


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
