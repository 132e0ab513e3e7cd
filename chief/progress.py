"""What a run tells the outside while it trains."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from chief.placement import Layout
from workers.reports import Iteration, Score


@dataclass
class Progress:
    iterations: int = 0
    traversals: int = 0
    decisions: int = 0
    traverse_seconds: float = 0.0
    fit_seconds: float = 0.0
    seconds: float = 0.0
    seconds_left: float = 0.0
    pace: float = 0.0  # seconds an iteration, of late: the schedule makes later ones longer
    averaged: int = 0  # the last iteration with an average network
    averaged_seconds: float = 0.0  # and when it was reached
    average_seconds: float = 0.0  # of all seconds, those spent on average networks
    scores: dict[str, Score] = field(default_factory=dict)  # the latest, by tag

    @property
    def training_seconds(self) -> float:
        """What it took to get `single` and `current`."""
        return self.seconds - self.average_seconds

    def add(self, iteration: Iteration, seconds: float) -> None:
        self.pace += (seconds - self.seconds - self.pace) / min(iteration.number, 20)
        self.seconds = seconds
        self.iterations = iteration.number
        self.traversals += iteration.traversals
        self.decisions += iteration.decisions
        self.traverse_seconds += iteration.traverse_seconds
        self.fit_seconds += iteration.fit_seconds


Callback = Callable[[dict[str, float]], object]  # gets an iteration's metrics. True stops the run


class Watcher(Protocol):
    def phase(self, name: str) -> None:
        """A wait that has no measure of progress has begun."""

    def notice(self, message: str) -> None: ...

    def placed(self, layout: Layout, memory: int) -> None:
        """The Learners have their nodes. The estimate is for the whole run, in bytes."""

    def foresee(self, disk: int) -> None:
        """The bytes that the run folder will take."""

    def update(self, progress: Progress) -> None: ...
