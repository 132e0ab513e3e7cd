"""What only some games can do. Code asks for one of these, and never for a particular game."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from games.game import Doubles, Facts, Game, Indices, Keys, Mask, States, Transition


class Outcomes(NamedTuple):
    """Everything that chance can make of a batch of moves, M rows in all."""

    source: Indices  # [M] the row of the batch that leads here
    probability: Doubles  # [M] sums to one over each source
    transition: Transition

    @classmethod
    def certain(cls, transition: Transition) -> Self:
        return cls(np.arange(len(transition.done)), np.ones(len(transition.done)), transition)


class Enumerable(Game):
    """Chance's outcomes can be listed, so the whole tree can be built if it is small enough."""

    def count_nodes(self, most: float) -> float | None:
        """Exactly, or any number above `most`. A game that cannot count has them estimated."""
        return None

    @abstractmethod
    def start_outcomes(self) -> tuple[States, Doubles]:
        """Every state that `start` can give, and its probability."""

    @abstractmethod
    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        """Every transition that `step` can give."""


class Tallied(Game):
    """Many episodes that are in the same state can be stepped as one, with their count.

    Chance shares a count out over its outcomes as evenly spaced draws would, from the one given.
    """

    @abstractmethod
    def start_tallied(self, count: int, draw: float) -> tuple[States, Indices]:
        """The distinct first states, and their counts."""

    @abstractmethod
    def step_tallied(
        self, states: States, actions: Indices, counts: Indices, draws: Doubles
    ) -> tuple[Indices, Indices, Transition]:
        """For each outcome that is drawn: the row that leads there, its count, and itself."""


class AveragesLuck(Game):
    @abstractmethod
    def with_runouts(self, count: int) -> Self:
        """The same game, where what no decision follows is paid as its mean over so many deals."""


def with_less_luck(game: Game, runouts: int) -> Game:
    return game.with_runouts(runouts) if isinstance(game, AveragesLuck) else game


class Markov(Enumerable):
    """One player, whose key is the whole state and never recurs at another depth."""


class NumberedStates(Markov):
    """A state is a number, which is its key too, and every action is always legal."""

    players = 1
    key_words = 1

    def keys(self, states: States) -> Keys:
        return states.astype(np.uint64)[:, None]

    def seats(self, keys: Keys) -> Indices:
        return np.zeros(len(keys), np.int64)

    def legal(self, keys: Keys) -> Mask:
        return np.ones((len(keys), self.actions), bool)


class Chronicled(Game):
    """An episode is long enough to be reported by itself."""

    @abstractmethod
    def facts(self, state: States) -> dict[str, float]:
        """Of one finished state, for the first seat."""

    @abstractmethod
    def summary(self, episodes: Sequence[dict[str, float]]) -> Facts:
        """Of a match, given each episode's `facts` and its `score`."""

    @abstractmethod
    def log(self, state: States) -> dict[str, Any]:
        """The whole episode, for JSON."""


class PerfectRecall(Game):
    """A key tells the player's own earlier decisions."""

    @property
    def recalls(self) -> bool:
        """False in an adapter whose rules turn out to let a player forget."""
        return True

    @abstractmethod
    def previous(self, keys: Keys) -> tuple[Keys, Indices]:
        """The same player's last information set and its action there, which is -1 if none."""


class Textual(Game):
    """An information set can be written as text, a spot, and read back."""

    @abstractmethod
    def describe(self, keys: Keys) -> list[str]: ...

    @abstractmethod
    def parse(self, spots: Sequence[str]) -> Keys:
        """Raises `UsageError` for a spot that cannot occur."""


class OpenSpielTwin(Game):
    """OpenSpiel has the same game, and its states can be translated."""

    @abstractmethod
    def openspiel_name(self) -> str:
        """The string for `pyspiel.load_game`. Raises `UsageError` if these rules have none."""

    def openspiel_game(self) -> Any:
        import pyspiel

        return pyspiel.load_game(self.openspiel_name())

    @abstractmethod
    def from_openspiel(self, state: Any) -> tuple[Keys, dict[int, int]]:
        """The [1, K] key of a decision, and our action for each of OpenSpiel's legal ones."""


class Scene(NamedTuple):
    """A decision in words and pictures, for a player who reads."""

    situation: str  # all that the player knows
    options: dict[int, str]  # the legal actions, by the names to answer with
    default: int  # what a missing or illegal answer becomes
    images: tuple[bytes, ...] = ()  # JPEG


class Narrated(Game):
    @abstractmethod
    def rules_text(self) -> str:
        """It says what a missing or illegal answer becomes."""

    @abstractmethod
    def scene(self, key: Keys) -> Scene:
        """Of a [1, K] key."""


class Dictated(Narrated):
    """A move can also be written out, beyond the numbered actions."""

    @abstractmethod
    def dictate(self, state: States, text: str) -> tuple[Transition, bool] | None:
        """Step one state. Tells if all of the text was valid, or None if it is no move at all."""


def rules_text(game: Game) -> str:
    if isinstance(game, Narrated):
        return game.rules_text()
    return (
        f"{game.introduction()} It has {game.players} player(s). Try to earn as much as you can."
        " A missing or illegal answer becomes the first legal action."
    ).strip()


def plain_scene(situation: str, options: dict[int, str]) -> Scene:
    return Scene(situation, options, min(options))


def scene_at(game: Game, key: Keys) -> Scene:
    if isinstance(game, Narrated):
        return game.scene(key)
    legal = np.flatnonzero(game.legal(key)[0]).tolist()
    if isinstance(game, Textual):
        situation = game.describe(key)[0]
    else:
        situation = "features " + " ".join(f"{one:.3g}" for one in game.features(key)[0])
    return plain_scene(situation, {action: game.action_names[action] for action in legal})
