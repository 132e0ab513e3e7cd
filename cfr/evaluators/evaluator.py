"""The `Evaluator` interface: one way to measure a policy, during training or after it."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.registry import EVALUATORS, MethodSettings
from cfr.networks.spec import SavedNetwork
from cfr.parallel import Threads
from cfr.policies.policy import Policy
from games.game import Game, InfosetTree

Measure = Literal["exploitability", "lower_bound", "winnings", "locked_loss"]
Training = Callable[[], AlgorithmSettings]  # how to train on this game against a fixed opponent


class Measurement(NamedTuple):
    estimate: Estimate  # of the evaluator's `measure`: the mean over seats, in the game's unit
    hands: int = 0  # that were played
    value: list[float] | None = None  # the policy's own by seat, if that was found on the way
    facts: Mapping[str, Any] = {}  # further fields of the result


class Evaluator(ABC):
    """Making one is quick, and raises `UsageError` if the settings do not suit the game."""

    measure: ClassVar[Measure]
    title: ClassVar[str]  # the method in words
    options: ClassVar[tuple[str, ...]] = ()  # the settings that it reads

    # After `prepare`: all that it will ever ask a policy about, if that is few enough to list.
    infosets: InfosetTree | None = None

    def __init__(
        self, game: Game, settings: MethodSettings, training: Training = AlgorithmSettings
    ) -> None:
        self.game, self.settings, self.training = game, settings, training

    def prepare(self) -> None:  # noqa: B027 - most need nothing
        """Build what all evaluations share. Raises `CannotEnumerateError` if it is too large."""

    @abstractmethod
    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        """Equal settings give equal deals, so that a curve shows the policy and not the cards."""


class Judge(Protocol):
    """Measures the network of a method that trains no player. It is made as an `Evaluator` is."""

    unit: str

    def scores(self, network: SavedNetwork) -> Iterator[tuple[str, str, float]]:
        """A measure, what it was taken on, and its value."""


def judge_for(game: Game, settings: AlgorithmSettings) -> Judge | None:
    name = settings.method.judge
    return pkgutil.resolve_name(name)(game, settings) if name else None


def evaluator_named(method: str) -> type[Evaluator]:
    return pkgutil.resolve_name(EVALUATORS[method])
