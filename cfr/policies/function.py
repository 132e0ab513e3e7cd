"""A Python function as a player, and the check on any probabilities from outside."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from cfr.policies.policy import Policy
from games.capabilities import Textual
from games.common.errors import UsageError, blaming
from games.game import Doubles, Game, Keys, Mask
from games.keys import group_keys

TOLERANCE = 1e-4  # float32's rounding, over many actions
IN_TURN = threading.RLock()  # evaluators ask from several threads, which users' code may not expect
_ROWS_A_CALL = 65_536


class FunctionPolicy(Policy):
    def __init__(self, game: Game, name: str, function: Callable[[Any, Any], Any]) -> None:
        super().__init__(game, name)
        self._function = function

    def at_keys(self, keys: Keys) -> Doubles:
        groups = group_keys(keys)
        strategy = np.empty((len(groups.keys), self.game.actions))
        for start in range(0, len(strategy), _ROWS_A_CALL):
            part = slice(start, start + _ROWS_A_CALL)
            strategy[part] = self._ask(groups.keys[part])
        return strategy[groups.of_row]

    def _ask(self, keys: Keys) -> Doubles:
        game = self.game
        features, legal = game.features(keys), game.legal(keys)
        given = f"a batch of features {list(features.shape)} and legal {list(legal.shape)}"
        with IN_TURN, blaming(f"{self.name}, given {given},"):
            answer = self._function(features.copy(), legal.copy())
            strategy = np.asarray(
                answer.detach().cpu() if hasattr(answer, "detach") else answer, float
            )
        if strategy.shape != legal.shape:
            raise UsageError(
                f"{self.name} must turn {given} into probabilities {list(legal.shape)}, and it gave"
                f" {'None' if answer is None else list(strategy.shape)}"
            )

        def place(row: int) -> str:
            spot = game.describe(keys[[row]])[0] if isinstance(game, Textual) else None
            return f"in row {row} of {len(keys)}" + (f", the spot {spot!r}" if spot else "")

        return checked(strategy, legal, self.name, place)


def checked(strategy: Doubles, legal: Mask, name: str, place: Callable[[int], str]) -> Doubles:
    for broken, rule in (
        (~np.isfinite(strategy).all(axis=1), "must be finite"),
        ((strategy < -TOLERANCE).any(axis=1), "cannot be negative"),
        (((strategy > TOLERANCE) & ~legal).any(axis=1), "must be 0 for illegal actions"),
        (abs(strategy.sum(axis=1) - 1) > TOLERANCE, "must sum to 1 at each decision"),
    ):
        for row in np.flatnonzero(broken)[:1].tolist():
            shown = ", ".join(f"{one:.4g}" for one in strategy[row, :20]) + ", ..." * (
                legal.shape[1] > 20
            )
            raise UsageError(
                f"{name}'s probabilities {rule}. It gave [{shown}] {place(row)}, where the legal"
                f" actions are {np.flatnonzero(legal[row]).tolist()}"
            )
    mass = strategy.clip(min=0) * legal
    return mass / mass.sum(axis=1, keepdims=True)
