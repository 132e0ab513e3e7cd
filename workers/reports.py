"""What the workers send back. Reading these needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.ratings import Standing
from cfr.algorithms.reports import UpdateReport
from games.common.errors import UsageError


class UnusableGpuError(UsageError):
    """A Learner was given a GPU on which torch cannot compute."""


@dataclass(frozen=True)
class Iteration:
    number: int
    updates: Sequence[Sequence[UpdateReport]]  # by player, then by Learner

    @property
    def traversals(self) -> int:
        return sum(report.traversals for reports in self.updates for report in reports)

    @property
    def decisions(self) -> int:
        return sum(report.decisions for reports in self.updates for report in reports)

    @property
    def traverse_seconds(self) -> float:
        return sum(max(report.traverse_seconds for report in reports) for reports in self.updates)

    @property
    def fit_seconds(self) -> float:
        # The Learner that came last spent none of its fit waiting for the others.
        return sum(min(report.fit_seconds for report in reports) for reports in self.updates)


@dataclass(frozen=True)
class Score:
    policy: str
    iteration: int
    measure: str  # exploitability, lower_bound, winnings, or a user's own figure
    unit: str
    value: float
    ci95: float | None  # 0 if it is exact

    @property
    def tag(self) -> str:
        """Among the run's scalars."""
        return f"{self.measure}/{self.policy}"


@dataclass(frozen=True)
class EvalReport:
    scores: tuple[Score, ...]
    seconds: float
    resident_bytes: int
    standing: Standing | None = None
