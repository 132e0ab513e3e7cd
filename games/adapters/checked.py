"""Rules under guard: a broken rule or an exception is reported with the moves that lead there."""

import math
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from games.adapters.rules import CHANCE, OVER, Rules, random_path
from games.common.errors import BrokenGameError, raised
from games.game import Floats

Answer = TypeVar("Answer")
_REMEMBERED = 1_000_000  # information sets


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
    """Cheap checks come with every call. `play` adds those that compare whole states."""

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
        return self._ask(state, self._rules.legal) or _broken(
            state, "a decision needs a legal action"
        )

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
