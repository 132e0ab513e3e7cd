"""The batched `Game` interface. What only some games can do is in `capabilities`.

Shapes: N rows in a batch, P players, A actions, K words in a key, F features.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

States = NDArray[Any]  # [N, ...] numeric rows, or [N] opaque objects
Keys = NDArray[np.uint64]  # [N, K] one information set a row
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Report = Callable[[str, float], None]  # what is being done, and the share of it that is finished


def unreported(task: str, finished: float) -> None:
    pass


class Transition(NamedTuple):
    states: States  # [N, ...]
    rewards: Floats  # [N, P] earned on this step, in the game's own payoff
    done: Mask  # [N]


class Unit(NamedTuple):
    """How results are reported: a payoff of 1 is `per_payoff` of `name`."""

    name: str = "payoff"
    per_payoff: float = 1.0


class Facts(NamedTuple):
    """What a game adds to a result."""

    fields: dict[str, Any]  # for JSON, and as attributes in Python
    lines: list[tuple[str, str]]  # for a person: each has a label and a text


class Game(ABC):
    """Rules that advance many episodes at once.

    A state is always a decision or an end: chance is resolved inside `start` and `step`, from one
    draw in [0, 1) a row. The same draw gives the same outcome, so callers can stratify or repeat
    deals. A key holds all that the acting player knows, and nothing else. Keys are what memories
    store, so a seat, its legal actions and its features all follow from the key alone. Two
    games with the same rules compare equal.
    """

    players: int
    action_names: tuple[str, ...]
    key_words: int
    feature_size: int
    unit: Unit = Unit()
    family: str | None = None  # registries have code of their own for some, such as "poker"
    can_branch: bool = True  # rows may be copied, and `step` leaves its input as it was
    fixed_seats: bool = False  # a match's first player keeps seat 0, and nobody moves on
    batch_limit: int | None = None  # episodes at once, if each is an object that steps alone
    distinct_features: bool = True  # if not, information sets that play alike may share them
    decisions_a_row: int = 1  # as `Rows`
    holds_out: bool = False  # it deals the cases that are kept for measuring, and no others
    _untold_notes: list[str] | None = None

    @property
    def actions(self) -> int:
        return len(self.action_names)

    def prepare(self, report: Report = unreported) -> None:
        """Build now any table that `features` would build on first use."""
        self.report_notes(report)

    def report_notes(self, report: Report) -> None:
        """Tell, once, what the user should know about the game, or how its data was read."""
        while self._untold_notes and report is not unreported:
            report(self._untold_notes.pop(0), 0)

    def for_training(self) -> Self:
        """The game that Learners play, if this one `holds_out`."""
        return self

    def for_practice(self) -> Self:
        """The game that a language model practises on, if this one `holds_out`."""
        return self

    def evaluation_facts(self, value: Sequence[float]) -> Facts | None:
        """A policy's exact value by seat in the game's own terms, if it has better ones."""
        return None

    def introduction(self) -> str:
        """What a language model is told of a game that is not `Narrated`."""
        return inspect.cleandoc(type(self).__doc__ or "")

    def history_features(self, states: States) -> Floats:
        """[N, any] for a critic in training, so they may tell what the acting player cannot see."""
        return np.zeros((len(states), 0), np.float32)

    @abstractmethod
    def start(self, draws: Doubles) -> States:
        """The first decision of one new episode for each draw."""

    @abstractmethod
    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        """Take one legal action in each unfinished state."""

    @abstractmethod
    def keys(self, states: States) -> Keys:
        """The acting player's information set in each unfinished state."""

    @abstractmethod
    def seats(self, keys: Keys) -> Indices:
        """[N] who acts."""

    @abstractmethod
    def legal(self, keys: Keys) -> Mask:
        """[N, A] which actions may be taken."""

    @abstractmethod
    def features(self, keys: Keys) -> Floats:
        """[N, F] the networks' input."""


class Rows(Protocol):
    """What networks and memories need of a game, which some views of one can give too."""

    key_words: int
    feature_size: int
    decisions_a_row: int

    @property
    def actions(self) -> int: ...

    def seats(self, keys: Keys) -> Indices: ...

    def legal(self, keys: Keys) -> Mask: ...

    def features(self, keys: Keys) -> Floats: ...


class InfosetTree(NamedTuple):
    """Information sets with their players' earlier ones, which come first."""

    keys: Keys  # [I, K]
    parent: Indices  # [I] `row * A + action` of the same player's last decision, or -1

    @classmethod
    def of_path(cls, keys: Keys, taken: Sequence[int], actions: int) -> Self:
        """One player's decisions in one episode, and what it did at all but the last."""
        return cls(keys, np.array([-1, *(row * actions + one for row, one in enumerate(taken))]))
