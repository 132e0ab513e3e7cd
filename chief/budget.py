"""When training stops: at `iterations`, or in time for the last fit to end within `minutes`."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cfr.algorithms.reports import AverageCost
from chief.settings import RunSettings

_MEASURE_AT = (0.0, 0.3, 0.6, 0.85)  # of the time: the last fit's cost grows with the memories
_MARGIN = 1.25


class Budget:
    def __init__(
        self,
        settings: RunSettings,
        average_steps: int,
        clock: Callable[[], float] = time.monotonic,
        spent: float = 0.0,
    ) -> None:
        self._iterations = settings.iterations or math.inf
        self._seconds = 60 * settings.minutes if settings.minutes else math.inf
        self._clock = clock
        self._started = clock() - spent
        self._wanted_steps = self.average_steps = average_steps
        self._reserve = 0.0
        self._measure_at = list(_MEASURE_AT) if settings.minutes else []

    def elapsed(self) -> float:
        return self._clock() - self._started

    @contextmanager
    def paused(self) -> Iterator[None]:
        began = self._clock()
        yield
        self._started += self._clock() - began

    def wants_average_cost(self) -> bool:
        return bool(self._measure_at) and self.elapsed() >= self._measure_at[0] * self._seconds

    def reserve(self, cost: AverageCost) -> None:
        """Set time aside for the last fit. It loses steps rather than take over half the run."""
        passed = self.elapsed() / self._seconds
        self._measure_at = [mark for mark in self._measure_at if mark > passed]
        affordable = (self._seconds / 2 - cost.fixed) / cost.per_step if cost.per_step else math.inf
        self.average_steps = int(max(1, min(self._wanted_steps, affordable)))
        self._reserve = _MARGIN * (cost.fixed + cost.per_step * self.average_steps)

    def allows_another(self, iteration: int, seconds: float) -> bool:
        """Whether there is room for one more iteration like the last, which took `seconds`."""
        return iteration < self._iterations and self._has(2 * seconds)  # it may be slower

    def allows_extra_average(self, seconds: float) -> bool:
        """Whether an average fit now still leaves room for that iteration."""
        return self._has(2 * seconds + self._reserve)

    def seconds_left(self, iteration: int, seconds_each: float) -> float:
        by_iterations = (self._iterations - iteration) * seconds_each
        return max(0.0, min(by_iterations, self._seconds - self.elapsed()))

    def _has(self, seconds: float) -> bool:
        return self.elapsed() + seconds + self._reserve <= self._seconds
