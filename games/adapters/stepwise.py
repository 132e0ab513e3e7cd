"""Games whose states are objects. They step one by one, and networks see them in batches."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from games.adapters.rules import CHANCE, NO_DECISION, OVER, Ruled, Rules, name_hash
from games.common.errors import BrokenGameError, UsageError, blaming_the_game, require_finite
from games.game import Doubles, Floats, Game, Indices, Keys, Mask, States, Transition

NO_NAME = bytes(8)  # for a key whose numbers say everything

_CACHED_BYTES = 2**26
_WORD = 2**64


class Packed(Game):
    """A key is a word for a name, one for the seat, a bit for each action, then float32 numbers.

    States have their key's bytes as `key`.
    """

    def __init__(self, numbers: int) -> None:
        self._numbers = numbers
        self._legal_words = -(-self.actions // 64)
        self._padding = bytes(4 * (numbers % 2))
        self.key_words = 2 + self._legal_words + -(-numbers // 2)

    def pack(self, name: bytes, seat: int, legal: Iterable[int], numbers: Floats) -> bytes:
        bits = sum(1 << action for action in legal) << 64 | seat
        head = bits.to_bytes(8 + 8 * self._legal_words, "little")
        return b"".join((name, head, numbers.tobytes(), self._padding))

    def as_keys(self, packed: Sequence[bytes]) -> Keys:
        return np.frombuffer(bytearray().join(packed), np.uint64).reshape(-1, self.key_words)

    def keys(self, states: States) -> Keys:
        return self.as_keys([state.key for state in states])

    def seats(self, keys: Keys) -> Indices:
        return keys[:, 1].astype(np.int64)

    def legal(self, keys: Keys) -> Mask:
        bits = np.ascontiguousarray(keys[:, 2 : 2 + self._legal_words]).view(np.uint8)
        return np.unpackbits(bits, axis=1, count=self.actions, bitorder="little").view(bool)

    def numbers(self, keys: Keys) -> Floats:
        words = np.ascontiguousarray(keys[:, 2 + self._legal_words :])
        return np.ascontiguousarray(words.view(np.float32)[:, : self._numbers])


def object_array(items: Sequence[Any]) -> States:
    return np.fromiter(items, object, len(items))


class SettledState(NamedTuple):
    state: Any
    turn: int
    paid: Sequence[float]
    key: bytes


class Stepwise(Packed, Ruled):
    """Rules that are too large to enumerate."""

    batch_limit = 2500

    def __init__(self, rules: Rules) -> None:
        Ruled.__init__(self, rules)
        Packed.__init__(self, rules.feature_size)
        self.can_branch = rules.lists_chance
        self._known: dict[tuple[int, str], bytes] = {}
        self._recent: _RecentStates | None = None
        blank = np.zeros(self.feature_size, np.float32)
        self._no_decision = self.pack(name_hash(0, NO_DECISION), 0, [0], blank)

    @blaming_the_game()
    def start(self, draws: Doubles) -> States:
        unpaid = (0.0,) * self.players
        positions = [self._settle(self.rules.root(), draw) for draw in draws.tolist()]
        return object_array([position._replace(paid=unpaid) for position in positions])

    @blaming_the_game()
    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        after = self.rules.after
        rows = zip(states, actions.tolist(), draws.tolist(), strict=True)
        children = [
            self._settle(state if turn == OVER else after(state, action), draw)
            for (state, turn, _, _), action, draw in rows
        ]
        earned = np.subtract([one.paid for one in children], [one.paid for one in states])
        done = np.array([child.turn == OVER for child in children], bool)
        rewards = earned.astype(np.float32).reshape(-1, self.players)
        require_finite(rewards, "payoffs")
        return Transition(object_array(children), rewards, done)

    def features(self, keys: Keys) -> Floats:
        return self.numbers(keys)

    def key_of(self, state: Any) -> Keys:
        return self.as_keys([self._key(state, self.rules.turn(state))])

    def recent_states(self) -> Callable[[Keys], Any]:
        """From now on, finds a state for each key, [K], that was met of late."""
        self._recent = self._recent or _RecentStates(2 * self.batch_limit * (os.cpu_count() or 1))
        return self._recent.find

    def _settle(self, state: Any, draw: float) -> SettledState:
        rules = self.rules
        while (turn := rules.turn(state)) == CHANCE:
            state, draw = rules.after(state, _outcome(rules.chances(state), draw)), _next(draw)
        key = self._no_decision if turn == OVER else self._key(state, turn)
        return SettledState(state, turn, rules.payoffs(state), key)

    def _key(self, state: Any, seat: int) -> bytes:
        rules = self.rules
        name = seat, rules.information(state)
        if (key := self._known.get(name)) is None:
            if len(self._known) * (8 * self.key_words + len(name[1]) + 200) > _CACHED_BYTES:
                self._known.clear()
            if not (legal := rules.legal(state)):
                raise BrokenGameError(f"a decision needs a legal action, and {name[1]!r} has none")
            require_finite(features := rules.features(state), "features")
            key = self.pack(name_hash(*name), seat, legal, features)
            self._known[name] = key
        if self._recent:
            self._recent.add(key, state)
        return key


class _RecentStates:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._states = capacity, OrderedDict[bytes, Any]()
        self._lock = threading.Lock()

    def add(self, key: bytes, state: Any) -> None:
        with self._lock:
            self._states[key] = state
            self._states.move_to_end(key)
            if len(self._states) > self._capacity:
                self._states.popitem(last=False)

    def find(self, key: Keys) -> Any:
        if (state := self._states.get(key.tobytes())) is None:
            raise UsageError("this player needs a state, and no episode has just reached this key")
        return state


def _outcome(chances: Sequence[tuple[Any, float]], draw: float) -> Any:
    for outcome, chance in chances:
        if chance > 0:  # rounding can leave some of the draw over, for the last possible outcome
            chosen, draw = outcome, draw - chance
            if draw < 0:
                break
    return chosen


def _next(draw: float) -> float:
    """A draw that looks independent of this one: a deal of many cards needs more than 53 bits."""
    mixed = (int(draw * _WORD) + 0x9E3779B97F4A7C15) % _WORD
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 % _WORD
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % _WORD
    return ((mixed ^ mixed >> 31) >> 11) / 2**53
