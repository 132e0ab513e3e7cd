"""A user's plain class as `Rules`, and the guard that reports what it breaks."""

import inspect
import math
import random
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple, NoReturn, Self, TypeVar

import numpy as np

from games.adapters.rules import (
    CHANCE,
    OVER,
    TEXT_FEATURES,
    Rules,
    drawn_outcome,
    random_path,
    text_features,
)
from games.common.errors import BrokenGameError, raised
from games.game import Floats

_TURNS = {"chance": CHANCE, None: OVER}
_SEQUENCES = frozenset({tuple, list})
_WRITTEN_AS_REPR = frozenset({int, float, bool, type(None)})
_REQUIRED = ("players", "actions", "turn", "legal", "after", "information", "payoffs")

Answer = TypeVar("Answer")
_REMEMBERED = 1_000_000  # information sets


class State(ABC):
    """One state of a game. The class, called with the game's parameters, gives the first.

    Inheriting from this is optional. A class may also have `features()`, a list of numbers that
    describes `information()` to the networks, and `history_features()`, which describes the whole
    state to a critic.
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
        self._turns: dict[Any, int] = _TURNS | {seat: seat for seat in range(self.players)}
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
        if (turn := self._turns.get(given := state.turn())) is None:
            seats = f"a seat from 0 to {self.players - 1}"
            raise BrokenGameError(f'turn() must give {seats}, "chance" or None, not {given!r}')
        return turn

    def chances(self, state: Any) -> Sequence[tuple[Any, float]]:
        return [(outcome, float(chance)) for outcome, chance in _pairs(state.chances())]

    def legal(self, state: Any) -> Sequence[int]:
        legal = list(state.legal())
        try:
            return sorted(set(map(self._numbers.__getitem__, legal)))
        except KeyError as error:
            raise BrokenGameError(f"legal() gives {error}, which is not one of actions") from None

    def after(self, state: Any, move: Any) -> Any:
        return state.after(move if state.turn() == "chance" else self._actions[move])

    def after_action(self, state: Any, action: int) -> Any:
        return state.after(self._actions[action])

    def after_draw(self, state: Any, draw: float) -> Any:
        return state.after(drawn_outcome(_pairs(state.chances()), draw))

    def information(self, state: Any) -> str:
        information = state.information()
        return information if isinstance(information, str) else _written(information)

    def features(self, state: Any) -> Floats:
        if self._has_features:
            return np.asarray(state.features(), np.float32).ravel()
        return text_features([self.information(state)])[0]

    def features_of_all(self, states: Sequence[Any]) -> Floats:
        if not self._has_features:
            return text_features(map(self.information, states))
        pack = struct.Struct(f"{self.feature_size}f").pack  # it reads a list faster than numpy
        with suppress(struct.error, OverflowError):
            rows = [
                pack(*row) if type(row) in _SEQUENCES else np.asarray(row, np.float32).tobytes()
                for row in (state.features() for state in states)
            ]
            if set(map(len, rows)) == {4 * self.feature_size}:
                return np.frombuffer(bytearray().join(rows), np.float32).reshape(len(rows), -1)
        return super().features_of_all(states)

    def history_features(self, states: Sequence[Any]) -> Floats:
        if not hasattr(states[0], "history_features"):
            return super().history_features(states)
        rows = [state.history_features() for state in states]
        try:
            return np.array(rows, np.float32).reshape(len(rows), -1)
        except (TypeError, ValueError):
            raise BrokenGameError("history_features() must always give as many numbers") from None

    def payoffs(self, state: Any) -> Sequence[float]:
        payoffs = state.payoffs()
        if type(payoffs) in _SEQUENCES:
            return list(map(float, payoffs))
        if isinstance(payoffs, Mapping):
            payoffs = [payoffs[seat] for seat in range(self.players)]
        return [float(payoffs)] if isinstance(payoffs, Real) else list(map(float, payoffs))

    def move_name(self, state: Any, move: Any) -> str:
        return str(move) if state.turn() == "chance" else self.action_names[move]


def _pairs(chances: Any) -> Iterable[tuple[Any, float]]:
    return chances.items() if isinstance(chances, Mapping) else chances


def _written(value: Any) -> str:
    """As `repr`, but the same in every process and for equal values."""
    if type(value) in _SEQUENCES:  # first what is common, as the tests for the rest are slow
        parts = [repr(one) if type(one) in _WRITTEN_AS_REPR else _written(one) for one in value]
        return f"({', '.join(parts)})"
    if type(value) in _WRITTEN_AS_REPR or (type(value) is str and " object at 0x" not in value):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, tuple | list):
        return _written(list(value))
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(map(_written, value)))}}}"
    if isinstance(value, dict):
        return _written(set(map(_written, value.items())))
    if " object at 0x" in repr(value):
        kind = type(value).__name__
        raise BrokenGameError(f"information() must hold text, numbers or tuples, and not a {kind}")
    return repr(value)


class Traced(NamedTuple):
    state: Any
    moves: tuple[Any, ...]  # (earlier moves, the last one's name), or () at the start

    def path(self) -> list[str]:
        names, moves = [], self.moves
        while moves:
            moves, name = moves
            names.append(name)
        return names[::-1]


class Checked(Rules):
    """A broken rule or an exception is reported with the moves that lead there.

    Cheap checks come with every call. `play` adds those that compare whole states.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.players, self.action_names = rules.players, rules.action_names
        self.feature_size = rules.feature_size
        self._legal_in: dict[tuple[int, str], Sequence[int]] = {}

    def root(self) -> Traced:
        return Traced(self._ask(Traced(None, ()), lambda _: self._rules.root()), ())

    def turn(self, state: Traced) -> int:
        return self._ask(state, self._rules.turn)

    def chances(self, state: Traced) -> Sequence[tuple[Any, float]]:
        chances = self._ask(state, self._rules.chances)
        total = sum(chance for _, chance in chances)
        if not math.isclose(total, 1, abs_tol=1e-6):
            _broken(state, f"chance's probabilities must sum to one, not to {total:g}")
        if any(chance < 0 for _, chance in chances):
            _broken(state, "chance's probabilities must not be negative")
        return chances

    def legal(self, state: Traced) -> Sequence[int]:
        legal = self._ask(state, self._rules.legal)
        return legal or _broken(state, "a decision needs a legal action")

    def after(self, state: Traced, move: Any) -> Traced:
        moves = state.moves, self.move_name(state, move)
        child = self._ask(Traced(state.state, moves), lambda one: self._rules.after(one, move))
        if child is None or child is state.state:
            rule = "after() must return a new state, and must not change the parent state"
            _broken(Traced(child, moves), rule)
        return Traced(child, moves)

    def information(self, state: Traced) -> str:
        information, legal = self._ask(state, self._rules.information), self.legal(state)
        name = self.turn(state), information
        known = self._legal_in.get(name, legal)
        if len(self._legal_in) < _REMEMBERED:
            self._legal_in[name] = known
        if known != legal:
            sets = (", ".join(self.action_names[one] for one in set_) for set_ in (known, legal))
            rule = "one information set must have one legal set, but {} has [{}] and [{}]"
            _broken(state, rule.format(information, *sets))
        return information

    def features(self, state: Traced) -> Floats:
        features = self._ask(state, self._rules.features)
        if not len(features) or len(features) != (self.feature_size or len(features)):
            _broken(state, f"features() must always give as many numbers, not {len(features)}")
        if not np.isfinite(features).all():
            _broken(state, "features must be finite")
        return features

    def payoffs(self, state: Traced) -> Sequence[float]:
        payoffs = self._ask(state, self._rules.payoffs)
        if len(payoffs) != self.players or not all(map(math.isfinite, payoffs)):
            _broken(state, f"payoffs() must give {self.players} finite numbers, not {payoffs}")
        return payoffs

    def move_name(self, state: Traced, move: Any) -> str:
        return self._ask(state, lambda one: self._rules.move_name(one, move))

    def play(self, episodes: int, max_moves: int, seed: int, most_states: float = math.inf) -> None:
        """Random episodes. No new one begins after `most_states`."""
        rng, features_in = random.Random(seed), dict[tuple[int, str], bytes]()
        for _ in range(episodes):
            for state, turn, moves in random_path(self, rng, max_moves):
                most_states -= 1
                if turn >= 0:
                    name, features = (turn, self.information(state)), self.features(state).tobytes()
                    if features_in.setdefault(name, features) != features:
                        _broken(state, "features must follow from information(), or they leak")
                if turn != OVER:
                    self._check_move(state, rng.choice(moves))
            if turn != OVER:
                _broken(state, f"the game must end, but goes on after {max_moves:,} moves")
            if most_states < 0:
                return

    def _check_move(self, state: Traced, move: Any) -> None:
        before, fields = self._seen(state), _fields(state.state)
        child = self.after(state, move)
        unchanged = fields.items() <= _fields(state.state).items()  # a cache may add a field
        if not unchanged or before != self._seen(state):
            _broken(child, "after() must not change the parent state")
        if self._seen(child) != self._seen(self.after(state, move)):
            _broken(child, "after() must not be random: leave that to a turn of chance")

    def _seen(self, state: Traced) -> object:
        if (turn := self.turn(state)) == CHANCE:
            return [chance for _, chance in self.chances(state)]
        return turn, self.payoffs(state), turn >= 0 and self.information(state)

    def _ask(self, state: Traced, question: Callable[[Any], Answer]) -> Answer:
        try:
            return question(state.state)
        except BrokenGameError as error:
            _broken(state, str(error))
        except Exception as error:
            raise BrokenGameError.after(raised(error), state.path()) from error


def _fields(state: Any) -> dict[str, str]:
    fields = dict(getattr(state, "__dict__", {}))
    for name in getattr(state, "__slots__", ()) or getattr(state, "_fields", ()):
        with suppress(AttributeError):
            fields[name] = getattr(state, name)
    return {name: repr(value) for name, value in fields.items()}


def _broken(state: Traced, rule: str) -> NoReturn:
    raise BrokenGameError.after(rule, state.path()) from None
