"""Outlaw as a batched game. A state, and its key, is `steps left * 24 + stacks * 8 + points`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from games.capabilities import NumberedStates, Outcomes, Textual
from games.common.errors import UsageError
from games.game import Doubles, Floats, Indices, Keys, States, Transition
from games.outlaw.rules import ABILITIES, MAX_POINTS, MAX_STACKS, Outlaw

_GRID = (MAX_STACKS + 1, MAX_POINTS + 1)
_CELLS = _GRID[0] * _GRID[1]
_ENDGAME = 8  # the last steps each have a feature, as the best rotation changes there


@dataclass(unsafe_hash=True, repr=False, init=False)
class OutlawGame(NumberedStates, Textual):
    parameters: Outlaw  # games with the same ones are equal
    action_names = ABILITIES
    feature_size = _CELLS + _ENDGAME + 2

    def __init__(self, parameters: Outlaw) -> None:
        self.parameters = parameters
        rolls = [parameters.roll(*move) for move in np.ndindex(*_GRID, self.actions)]
        effects = np.array([effect for roll in rolls for effect in (roll.usual, roll.lucky)])
        self._chance = np.array([roll.chance for roll in rolls])
        self._damage = effects[:, :1].astype(np.float32)
        self._next_cell = effects[:, 1] * _GRID[1] + effects[:, 2]

    def start(self, draws: Doubles) -> States:
        return np.full(len(draws), self.parameters.horizon * _CELLS)

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        moves = states % _CELLS * self.actions + actions
        return self._apply(states, 2 * moves + (draws < self._chance[moves]))

    def start_outcomes(self) -> tuple[States, Doubles]:
        return self.start(np.zeros(1)), np.ones(1)

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        moves = states % _CELLS * self.actions + actions
        chances = np.column_stack([1 - self._chance[moves], self._chance[moves]])
        source, lucky = np.nonzero(chances)
        children = self._apply(states[source], 2 * moves[source] + lucky)
        return Outcomes(source.copy(), chances[source, lucky], children)

    def features(self, keys: Keys) -> Floats:
        left, cells = np.divmod(keys[:, 0].astype(np.int64), _CELLS)
        features, rows = np.zeros((len(keys), self.feature_size), np.float32), np.arange(len(keys))
        features[rows, cells] = 1
        features[rows, _CELLS + np.minimum(left - 1, _ENDGAME)] = 1
        features[:, -1] = left / self.parameters.horizon
        return features

    def describe(self, keys: Keys) -> list[str]:
        columns = np.unravel_index(keys[:, 0].astype(int), (self.parameters.horizon + 1, *_GRID))
        return [
            f"stacks {stacks}, points {points}, steps left {left}"
            for left, stacks, points in zip(*columns, strict=True)
        ]

    def parse(self, spots: Sequence[str]) -> Keys:
        return np.array([self._parse(spot) for spot in spots], np.uint64).reshape(-1, 1)

    def introduction(self) -> str:
        gain, chance = 1 + self.parameters.broadsides, self.parameters.roll(0, 0, 1).chance
        return (
            "Deal the most damage in the steps left. You can hold 2 stacks and 7 points."
            f" pistol_shot deals 8,708 and gains {gain} point(s), or with a stack spends it, deals"
            f" three times that and gains {4 * gain}. sinister_strike deals 13,896 and gains"
            f" {gain}, but with chance {chance} doubles both and gains a stack. dispatch deals"
            " 7,842 for each point, spends them, and on average gives a fifth back."
        )

    def rotation_keys(self, steps_left: int) -> Keys:
        """By stacks, then by points."""
        return self.keys(steps_left * _CELLS + np.arange(_CELLS))

    def _apply(self, states: States, effects: Indices) -> Transition:
        left = states // _CELLS - 1
        children = left * _CELLS + self._next_cell[effects]
        return Transition(children, self._damage[effects], left == 0)

    def _parse(self, spot: str) -> int:
        whole = r"[\s,=:]*([0-9]{1,9})\b[\s,;]*"
        found = re.fullmatch(
            rf"\s*(?:stacks?)?{whole}(?:points?)?{whole}(?:(?:steps)?[\s_]*(?:left)?{whole})?",
            spot.lower(),
        )
        if not found:
            raise UsageError(
                f"cannot read the spot {spot!r}: write the stacks, the points and the steps left,"
                " as in '1 5 40'"
            )
        horizon = self.parameters.horizon
        stacks, points, left = map(int, found.groups(str((horizon + 1) // 2)))
        limits = ("stacks", stacks, 0, MAX_STACKS), ("points", points, 0, MAX_POINTS)
        for name, value, least, most in (*limits, ("steps left", left, 1, horizon)):
            if not least <= value <= most:
                raise UsageError(f"{name} go from {least} to {most}, and {spot!r} has {value}")
        return left * _CELLS + stacks * _GRID[1] + points
