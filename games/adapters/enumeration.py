"""Walking through all of a small game's states once, to get it as flat arrays."""

import random
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from games.adapters.rules import CHANCE, NO_DECISION, OVER, Rules, random_path
from games.game import Doubles, Floats, Indices, Mask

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


class _TooLargeError(Exception):
    pass


def enumerate_rules(rules: Rules) -> Tables | None:
    """None if the game is too large."""
    if not rules.lists_chance or not _looks_small(rules) or _can_stall(rules):
        return None
    try:
        return _Walk(rules).tables()
    except _TooLargeError:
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
                raise _TooLargeError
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
                raise _TooLargeError
            self.legal.append([0] if over else rules.legal(state))
            blank = np.zeros(rules.feature_size, np.float32)
            self.features.append(blank if over else rules.features(state))
        return number
