"""Rules that take one state at a time: what OpenSpiel's games and plain classes have in common."""

import random
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, count
from typing import Any, NamedTuple, Protocol

import numpy as np

from games.common.errors import BrokenGameError
from games.game import Floats, Game, InfosetTree, Keys, Mask

CHANCE, OVER = -1, -4  # turns that are no seat's, by OpenSpiel's numbers
NO_DECISION = "(the game is over)"

TEXT_FEATURES = 64
_TOKEN = re.compile(r"\w+|[^\w\s,'\"]")


class Rules(Protocol):
    """A move is an action's number, or at chance's turn one of its outcomes."""

    players: int
    action_names: tuple[str, ...]
    feature_size: int
    lists_chance: bool = True  # if not, states roll their own dice
    pays_on_the_way: bool = True  # if not, nobody asks for payoffs before the end
    distinct_features: bool = True
    introduction: str = ""

    def root(self) -> Any: ...

    def turn(self, state: Any) -> int:
        """A seat, `CHANCE` or `OVER`."""

    def chances(self, state: Any) -> Sequence[tuple[Any, float]]: ...

    def legal(self, state: Any) -> Sequence[int]:
        """Rising."""

    def after(self, state: Any, move: Any) -> Any:
        """A new state."""

    def information(self, state: Any) -> str:
        """All that the acting player knows."""

    def features(self, state: Any) -> Floats: ...

    def payoffs(self, state: Any) -> Sequence[float]:
        """Earned so far, by seat."""

    def move_name(self, state: Any, move: Any) -> str: ...

    def view(self, state: Any) -> str:
        """For a person who is to act."""
        return self.information(state)

    def moves(self, state: Any) -> Sequence[Any]:
        if self.turn(state) == CHANCE:
            return [outcome for outcome, chance in self.chances(state) if chance > 0]
        return self.legal(state)

    def history_features(self, states: Sequence[Any]) -> Floats:
        """As a `Game` has them."""
        return np.zeros((len(states), 0), np.float32)

    def after_action(self, state: Any, action: int) -> Any:
        """`after`, for a caller who knows that a player acts."""
        return self.after(state, action)

    def after_draw(self, state: Any, draw: float) -> Any:
        """At chance's turn, for a number in [0, 1)."""
        return self.after(state, drawn_outcome(self.chances(state), draw))

    def features_of_all(self, states: Sequence[Any]) -> Floats:
        """[N, F]"""
        rows = list(map(self.features, states))
        for size in set(map(len, rows)) - {self.feature_size}:
            raise BrokenGameError(f"features() must always give as many numbers, not {size}")
        return np.array(rows, np.float32).reshape(len(states), self.feature_size)


def drawn_outcome(chances: Iterable[tuple[Any, float]], draw: float) -> Any:
    for outcome, chance in chances:
        if chance > 0:  # rounding can leave some of the draw over, for the last possible outcome
            chosen, draw = outcome, draw - float(chance)
            if draw < 0:
                break
    return chosen


class Visit(NamedTuple):
    state: Any
    turn: int
    moves: Sequence[Any]


def random_path(rules: Rules, rng: random.Random, max_moves: int) -> Iterator[Visit]:
    """Every move is as likely, chance's too, so that rare outcomes are seen."""
    state = rules.root()
    for _ in range(max_moves + 1):
        turn = rules.turn(state)
        moves = () if turn == OVER else rules.moves(state)
        yield Visit(state, turn, moves)
        if turn == OVER:
            return
        state = rules.after(state, moves[int(rng.random() * len(moves))])


def name_hash(seat: int, information: str) -> bytes:
    """Eight bytes that stand for an information set, on any machine."""
    return blake2b(f"{seat} {information}".encode(errors="replace"), digest_size=8).digest()


def legal_mask(legal: Sequence[Sequence[int]], width: int) -> Mask:
    mask = np.zeros((len(legal), width), bool)
    rows = np.repeat(np.arange(len(legal)), np.fromiter(map(len, legal), np.int64))
    mask[rows, np.fromiter(chain.from_iterable(legal), np.int64)] = True
    return mask


class Ruled(Game):
    """A batched game that is backed by `Rules`, and can so follow one episode move by move."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.players, self.action_names = rules.players, rules.action_names
        self.feature_size, self.distinct_features = rules.feature_size, rules.distinct_features

    @abstractmethod
    def key_of(self, state: Any) -> Keys:
        """[1, K] for a state of the rules at which a player acts."""

    def introduction(self) -> str:
        return self.rules.introduction

    def infoset_path(self, moves: Iterable[Any]) -> InfosetTree:
        """Of the player who acts after these moves, chance's included."""
        rules, state, past = self.rules, self.rules.root(), []
        for move in moves:
            past.append((state, move))
            state = rules.after(state, move)
        own = [(one, move) for one, move in past if rules.turn(one) == rules.turn(state)]
        keys = np.concatenate([self.key_of(one) for one, _ in (*own, (state, None))])
        return InfosetTree.of_path(keys, [move for _, move in own], self.actions)


def text_features(texts: Iterable[str]) -> Floats:
    """[N, F] the sum of a fixed random vector for each word in its place, and one for the text.

    Texts that differ in a word are close, which lets a network generalise, but never equal.
    """
    vectors, starts, scales = list[bytes](), [], []
    for text in texts:
        starts.append(len(vectors))
        vectors += map(_word_direction, count(), _TOKEN.findall(text))
        vectors.append(_direction(f"={text}"))
        scales.append((len(vectors) - starts[-1]) ** -0.5 / 256)
    numbers = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, TEXT_FEATURES)
    totals = np.add.reduceat(numbers, np.array(starts, np.int64), dtype=np.float32)
    return totals * np.array(scales, np.float32)[:, None]


@lru_cache(maxsize=2**16)
def _word_direction(place: int, word: str) -> bytes:
    return _direction(f"{place} {word}")


def _direction(token: str) -> bytes:
    return blake2b(token.encode(errors="replace"), digest_size=TEXT_FEATURES).digest()
