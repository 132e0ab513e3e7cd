"""Policies: what a trained run, or anything else that plays, answers to."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from cfr.policies.openspiel import to_openspiel_policy
from games.capabilities import Textual
from games.common.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, InfosetTree, Keys, Rows
from games.registry import EnvBuilder

# [N, A] probabilities, given the episode that each key comes from.
EpisodePlayer = Callable[[Indices, Keys], Doubles]
Profile = Callable[[Keys], Floats]  # [N, A] every seat's strategy, as samplers ask for it


class Policy(ABC):
    """A strategy for every seat of a game."""

    answers = invalid_answers = 0  # so far; only a player that answers in words gives any
    usual_hands: int | None = None  # of a match, if it is too slow for the game's usual number
    batch_limit: int | None = None  # the most episodes that it should play at once
    notes: Sequence[str] = ()  # that go with each of its answers, such as a solution's accuracy
    is_costly = False  # too much so to be asked about whole ranges of hands
    at_table: Any = None  # in poker, who plays it with real chips

    def __init__(self, game: Game, name: str, iteration: int | None = None) -> None:
        self.game = game
        self.name = name
        self.iteration = iteration
        self.env: EnvBuilder | None = None  # what the game was built from, if that is known

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"at_table": None}  # its solves stay in this process

    @property
    def passes(self) -> int:
        """How many networks a query runs."""
        return 1

    def probabilities(self, spots: Sequence[str] | Keys) -> Doubles:
        """[N, A] for spots such as "K Q rc/c", or for keys. Columns follow `game.action_names`."""
        if isinstance(spots, np.ndarray) and spots.dtype == np.uint64:
            if spots.shape[1:] != (self.game.key_words,):
                raise UsageError(f"keys must have the shape [N, {self.game.key_words}]")
            return self.at_keys(spots)
        if not isinstance(self.game, Textual):
            raise UsageError("this game has no spots in text: pass keys from game.keys(states)")
        texts = [spots] if isinstance(spots, str) else [str(spot) for spot in spots]
        return self.at_keys(self.game.parse(texts))

    def to_openspiel(self) -> Any:
        """The same strategy as an OpenSpiel policy, whose `game` is OpenSpiel's twin."""
        return to_openspiel_policy(self.game, self.at_keys, self.along)

    @abstractmethod
    def at_keys(self, keys: Keys) -> Doubles: ...

    def along(self, infosets: InfosetTree) -> Doubles:
        """As `at_keys`, where the player's earlier decisions are known."""
        return self.at_keys(infosets.keys)

    def at_last(self, infosets: InfosetTree) -> Doubles:
        """[A] at the end of one line of play."""
        return self.along(infosets)[-1]

    def begin_episodes(self, count: int, rng: np.random.Generator) -> EpisodePlayer:
        return lambda _episodes, keys: self.at_keys(keys)

    def for_one_match(self, rng: np.random.Generator) -> "Policy":
        """One that is cheap to query, and over many matches plays as this one does."""
        return self


class Greedy(Policy):
    def __init__(self, policy: Policy) -> None:
        super().__init__(policy.game, policy.name, policy.iteration)
        self._policy = policy

    def at_keys(self, keys: Keys) -> Doubles:
        return greedy(self._policy.at_keys(keys))


def greedy(strategy: Doubles) -> Doubles:
    """The likeliest action, always."""
    return (np.arange(strategy.shape[1]) == strategy.argmax(axis=1)[:, None]).astype(np.float64)


def by_seat(rows: Rows, keys: Keys, answer_of: Callable[[int], Profile]) -> Floats:
    """Each seat that acts is asked about its own keys, in the order of the seats."""
    seats = rows.seats(keys)
    acting = np.flatnonzero(np.bincount(seats)).tolist()
    if len(acting) == 1:
        return answer_of(acting[0])(keys)
    answers = np.empty((len(keys), rows.actions), np.float32)
    for seat in acting:
        own = np.flatnonzero(seats == seat)
        answers[own] = answer_of(seat)(keys.take(own, axis=0))
    return answers


class TrainingMatch(NamedTuple):
    profile: Profile
    traversals: int
    self_play: bool


class Opponents(Protocol):
    def matches(
        self, player: int, traversals: int, latest: Profile, draw: float, rng: np.random.Generator
    ) -> list[TrainingMatch]:
        """Split the traversals. `draw` picks the opponents, and `rng` is for their own play."""
