"""Rules that take one state at a time: what OpenSpiel's games and plain classes have in common."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from games.game import Floats

CHANCE, OVER = -1, -2  # turns that are no seat's
NO_DECISION = "(the game is over)"


class Rules(ABC):
    """A move is an action's number, or at chance's turn one of its outcomes."""

    players: int
    action_names: tuple[str, ...]
    feature_size: int
    lists_chance: bool = True  # if not, states roll their own dice
    distinct_features: bool = True
    introduction: str = ""

    @abstractmethod
    def root(self) -> Any: ...

    @abstractmethod
    def turn(self, state: Any) -> int:
        """A seat, `CHANCE` or `OVER`."""

    @abstractmethod
    def chances(self, state: Any) -> Sequence[tuple[Any, float]]: ...

    @abstractmethod
    def legal(self, state: Any) -> Sequence[int]:
        """Rising."""

    @abstractmethod
    def after(self, state: Any, move: Any) -> Any:
        """A new state."""

    @abstractmethod
    def information(self, state: Any) -> str:
        """All that the acting player knows."""

    @abstractmethod
    def features(self, state: Any) -> Floats: ...

    @abstractmethod
    def payoffs(self, state: Any) -> Sequence[float]:
        """Earned so far, by seat."""

    @abstractmethod
    def move_name(self, state: Any, move: Any) -> str: ...

    def view(self, state: Any) -> str:
        """For a person who is to act."""
        return self.information(state)

    def moves(self, state: Any) -> Sequence[Any]:
        if self.turn(state) == CHANCE:
            return [outcome for outcome, chance in self.chances(state) if chance > 0]
        return self.legal(state)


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
