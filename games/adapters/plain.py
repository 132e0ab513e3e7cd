"""A user's plain class as `Rules`."""

import inspect
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass
from numbers import Real
from typing import Any, ClassVar, Literal, Self

import numpy as np

from games.adapters.rules import CHANCE, OVER, Rules, random_path
from games.adapters.text_features import TEXT_FEATURES, text_features
from games.common.errors import BrokenGameError
from games.game import Floats

_TURNS = {"chance": CHANCE, None: OVER}
_REQUIRED = ("players", "actions", "turn", "legal", "after", "information", "payoffs")


class State(ABC):
    """One state of a game. The class, called with the game's parameters, gives the first.

    Inheriting from this is optional. A class may also have `features()`, a list of numbers that
    describes `information()` to the networks.
    """

    players: ClassVar[int]
    actions: ClassVar[Sequence[Hashable]]  # all that a player can ever do

    @abstractmethod
    def turn(self) -> int | Literal["chance"] | None:
        """The seat that acts, from 0. None when the game is over."""

    def chances(self) -> Mapping[Any, float]:
        """At chance's turn, the probability of each outcome."""
        raise NotImplementedError("a game with chance needs chances()")

    @abstractmethod
    def legal(self) -> Sequence[Any]:
        """Those of `actions` that may be taken now."""

    @abstractmethod
    def after(self, move: Any) -> Self:
        """A new state, after an action or an outcome. This one must stay as it is."""

    @abstractmethod
    def information(self) -> Any:
        """All that the acting player has seen and done: text, or a tuple of simple values."""

    @abstractmethod
    def payoffs(self) -> Sequence[float]:
        """What each seat has earned so far. It is asked at every decision and at the end."""


class PlainRules(Rules):
    def __init__(self, make: Callable[[], Any]) -> None:
        self._make, first = make, make()
        if missing := [name for name in _REQUIRED if not hasattr(first, name)]:
            raise BrokenGameError(f"{type(first).__name__} lacks {', '.join(missing)}")
        if not isinstance(first.players, int) or not 1 <= first.players <= 64:
            raise BrokenGameError(f"players must be a number from 1 to 64, not {first.players!r}")
        if callable(first.actions):
            raise BrokenGameError("actions must be a list of all actions, and not a method")
        self.players, self._actions = first.players, list(first.actions)
        if isinstance(first.actions, Set):  # its order differs from process to process
            self._actions.sort(key=_written)
        self.action_names = tuple(map(str, self._actions))
        if not self._actions or len(set(self.action_names)) < len(self._actions):
            raise BrokenGameError("actions must list each action once")
        self._numbers = {action: number for number, action in enumerate(self._actions)}
        self._has_features = hasattr(first, "features")
        self.feature_size = TEXT_FEATURES
        self.introduction = inspect.cleandoc(type(first).__doc__ or "")

    def measure_features(self, checked: Rules) -> None:
        """`checked` are these rules under guard, as this plays the game."""
        if self._has_features:
            rng = random.Random(0)
            visits = (visit for _ in range(100) for visit in random_path(checked, rng, 10_000))
            if first := next((visit for visit in visits if visit.turn >= 0), None):
                self.feature_size = checked.feature_size = 0  # any size passes
                self.feature_size = checked.feature_size = len(checked.features(first.state))

    def root(self) -> Any:
        return self._make()

    def turn(self, state: Any) -> int:
        turn = state.turn()
        if turn in _TURNS:
            return _TURNS[turn]
        if turn not in range(self.players):
            seats = f"a seat from 0 to {self.players - 1}"
            raise BrokenGameError(f'turn() must give {seats}, "chance" or None, not {turn!r}')
        return int(turn)

    def chances(self, state: Any) -> Sequence[tuple[Any, float]]:
        chances = state.chances()
        pairs = chances.items() if isinstance(chances, Mapping) else chances
        return [(outcome, float(chance)) for outcome, chance in pairs]

    def legal(self, state: Any) -> Sequence[int]:
        legal = list(state.legal())
        for action in legal:
            if action not in self._numbers:
                raise BrokenGameError(f"legal() gives {action!r}, which is not one of actions")
        return sorted({self._numbers[action] for action in legal})

    def after(self, state: Any, move: Any) -> Any:
        return state.after(move if state.turn() == "chance" else self._actions[move])

    def information(self, state: Any) -> str:
        information = state.information()
        return information if isinstance(information, str) else _written(information)

    def features(self, state: Any) -> Floats:
        if self._has_features:
            return np.asarray(state.features(), np.float32).ravel()
        return text_features(self.information(state))

    def payoffs(self, state: Any) -> Sequence[float]:
        payoffs = state.payoffs()
        if isinstance(payoffs, Mapping):
            payoffs = [payoffs[seat] for seat in range(self.players)]
        return [float(payoffs)] if isinstance(payoffs, Real) else list(map(float, payoffs))

    def move_name(self, state: Any, move: Any) -> str:
        return str(move) if state.turn() == "chance" else self.action_names[move]


def _written(value: Any) -> str:
    """As `repr`, but the same in every process and for equal values."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_written, value))})"
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(map(_written, value)))}}}"
    if isinstance(value, dict):
        return _written(set(map(_written, value.items())))
    if " object at 0x" in repr(value):
        kind = type(value).__name__
        raise BrokenGameError(f"information() must hold text, numbers or tuples, and not a {kind}")
    return repr(value)
