"""Games whose states are objects. They step one by one, and networks see them in batches."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, compress, count, repeat
from operator import not_
from typing import Any

import numpy as np

from games.adapters.rules import CHANCE, NO_DECISION, OVER, Ruled, Rules, legal_mask, name_hash
from games.common.errors import BrokenGameError, UsageError, blaming_the_game, require_finite
from games.game import Doubles, Floats, Game, Indices, Keys, Mask, States, Transition

NO_NAME = bytes(8)  # for a key whose numbers say everything

_CACHED_BYTES = 2**26
_STATE, _KEY, _PAID = 0, 1, slice(2, None)  # the columns of `Stepwise`'s states


class Packed(Game):
    """A key is a word for a name, one for the seat, a bit for each action, then float32 numbers.

    States have their key's bytes as `key`.
    """

    def __init__(self, numbers: int) -> None:
        self._numbers = numbers
        self._legal_words = -(-self.actions // 64)
        self._padding = bytes(4 * (numbers % 2))
        self.key_words = packed_words(self.actions, numbers)

    def pack(self, name: bytes, seat: int, legal: Iterable[int], numbers: Floats) -> bytes:
        bits = sum(1 << action for action in legal) << 64 | seat
        head = bits.to_bytes(8 + 8 * self._legal_words, "little")
        return b"".join((name, head, numbers.tobytes(), self._padding))

    def pack_all(
        self, names: bytes, seats: Sequence[int], legal: Sequence[Sequence[int]], numbers: Floats
    ) -> list[bytes]:
        """As `pack`, for N keys at once."""
        keys, first = np.zeros((len(seats), self.key_words), np.uint64), 2 + self._legal_words
        keys[:, 0], keys[:, 1] = np.frombuffer(names, np.uint64), seats
        bits = np.packbits(legal_mask(legal, 64 * self._legal_words), axis=1, bitorder="little")
        keys[:, 2:first] = bits.view(np.uint64)
        keys.view(np.float32)[:, 2 * first : 2 * first + self._numbers] = numbers
        return keys.view(f"V{8 * self.key_words}").ravel().tolist()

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


def packed_words(actions: int, numbers: int) -> int:
    return 2 + -(-actions // 64) + -(-numbers // 2)


def object_array(items: Sequence[Any]) -> States:
    return np.fromiter(items, object, len(items))


class Stepwise(Packed, Ruled):
    """Rules that are too large to enumerate.

    A state is a row of objects: the rules' own state, its key's bytes, and what each seat has been
    paid, if the game pays on the way. Each call to the rules is mapped over the whole batch.
    """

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
        return self._settle([self.rules.root() for _ in draws], draws)[0]

    @blaming_the_game()
    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        rules, parents, keys = self.rules, states[:, _STATE].tolist(), states[:, _KEY].tolist()
        if self._no_decision in keys:  # chance ended it at the start
            rows = zip(parents, actions.tolist(), keys, strict=True)
            children = [
                parent if key == self._no_decision else rules.after_action(parent, action)
                for parent, action, key in rows
            ]
        else:
            children = list(map(rules.after_action, parents, actions.tolist()))
        settled, done = self._settle(children, draws)
        if rules.pays_on_the_way:
            settled[:, _PAID] = paid = self._payoffs(children)
            rewards = (paid - states[:, _PAID].astype(np.float64)).astype(np.float32)
        else:
            rewards = np.zeros((len(states), self.players), np.float32)
            rewards[done] = self._payoffs(settled[done, _STATE].tolist())
        require_finite(rewards, "payoffs")
        return Transition(settled, rewards, done)

    def keys(self, states: States) -> Keys:
        return self.as_keys(states[:, _KEY].tolist())

    def features(self, keys: Keys) -> Floats:
        return self.numbers(keys)

    @blaming_the_game()
    def history_features(self, states: States) -> Floats:
        return self.rules.history_features(states[:, _STATE].tolist())

    def key_of(self, state: Any) -> Keys:
        return self.as_keys(self._keys_of([state], [self.rules.turn(state)]))

    def recent_states(self) -> Callable[[Keys], Any]:
        """From now on, finds a state for each key, [K], that was met of late."""
        self._recent = self._recent or _RecentStates(2 * self.batch_limit * (os.cpu_count() or 1))
        return self._recent.find

    def _settle(self, states: list[Any], draws: Doubles) -> tuple[States, Mask]:
        """Play chance's turns, in place. Gives the rows, with nothing paid, and which are over."""
        rules = self.rules
        turns = np.fromiter(map(rules.turn, states), np.int64, len(states))
        while len(rows := np.flatnonzero(turns == CHANCE)):
            for row, draw in zip(listed := rows.tolist(), draws[rows].tolist(), strict=True):
                states[row] = rules.after_draw(states[row], draw)
            turns[rows] = list(map(rules.turn, map(states.__getitem__, listed)))
            draws = _next(draws)
        live = turns != OVER
        keys = self._keys_of(list(compress(states, live.tolist())), turns[live].tolist())
        settled = np.zeros((len(states), 2 + self.players * rules.pays_on_the_way), object)
        settled[:, _STATE] = object_array(states)
        settled[:, _KEY].fill(self._no_decision)
        settled[live, _KEY] = object_array(keys)
        return settled, ~live

    def _payoffs(self, states: Sequence[Any]) -> Doubles:
        payoffs = list(map(self.rules.payoffs, states))
        for size in set(map(len, payoffs)) - {self.players}:
            raise BrokenGameError(f"payoffs() must give {self.players} numbers, not {size}")
        return np.fromiter(chain.from_iterable(payoffs), np.float64).reshape(-1, self.players)

    def _keys_of(self, states: Sequence[Any], seats: Sequence[int]) -> list[bytes]:
        names = list(zip(seats, map(self.rules.information, states), strict=True))
        known = self._known  # another thread may replace it
        keys = list(map(known.get, names, repeat(b"")))
        if missing := list(compress(count(), map(not_, keys))):
            first = {names[row]: states[row] for row in reversed(missing)}
            known.update(zip(first, self._new_keys(first), strict=True))
            for row in missing:
                keys[row] = known[names[row]]
            if len(known) * (8 * self.key_words + len(names[-1][1]) + 200) > _CACHED_BYTES:
                self._known = {}
        if self._recent:
            self._recent.add(zip(keys, states, strict=True))
        return keys

    def _new_keys(self, named: Mapping[tuple[int, str], Any]) -> list[bytes]:
        states, (seats, texts) = list(named.values()), zip(*named, strict=True)
        legal = list(map(self.rules.legal, states))
        if not all(legal):
            text = texts[list(map(len, legal)).index(0)]
            raise BrokenGameError(f"a decision needs a legal action, and {text!r} has none")
        require_finite(features := self.rules.features_of_all(states), "features")
        return self.pack_all(b"".join(map(name_hash, seats, texts)), seats, legal, features)


class _RecentStates:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._states = capacity, OrderedDict[bytes, Any]()
        self._lock = threading.Lock()

    def add(self, states: Iterable[tuple[bytes, Any]]) -> None:
        with self._lock:
            for key, state in states:
                self._states[key] = state
                self._states.move_to_end(key)
            while len(self._states) > self._capacity:
                self._states.popitem(last=False)

    def find(self, key: Keys) -> Any:
        if (state := self._states.get(key.tobytes())) is None:
            raise UsageError("this player needs a state, and no episode has just reached this key")
        return state


def _next(draws: Doubles) -> Doubles:
    """Draws that look independent of these: a deal of many cards needs more than 53 bits."""
    mixed = (draws * 2.0**64).astype(np.uint64) + 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    return ((mixed ^ mixed >> 31) >> 11) / 2**53
