"""The training loop, and when it stops."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from cfr.algorithms.reports import AverageCost
from chief.actors import Actors, Evaluation
from chief.checkpoints import Checkpoint
from chief.chief import Chief, iteration_scalars
from chief.estimates import DiskForecast
from chief.progress import Callback, Watcher
from chief.run_folder import RunFolder
from chief.settings import Plan, RunSettings
from chief.signals import stop_put_off
from workers.learner import Learner
from workers.reports import Iteration

_MEASURE_AT = (0.0, 0.3, 0.6, 0.85)  # of the time: the last fit's cost grows with the memories
_MARGIN = 1.25


class Budget:
    """It stops at `iterations`, or in time for the last fit to end within `minutes`."""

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


class Training:
    def __init__(
        self,
        plan: Plan,
        actors: Actors,
        folder: RunFolder,
        start: Checkpoint,
        disk: DiskForecast,
        watcher: Watcher,
        callback: Callback | None = None,
    ) -> None:
        self._plan, self._run, self._algorithm = plan, plan.run, plan.algorithm
        self._actors = actors
        self._folder, self._checkpoints = folder, folder.checkpoints
        self._saved, self._disk = start, disk
        self._watcher, self._callback, self._called_off = watcher, callback, False
        spent = start.progress.seconds
        self._budget = Budget(plan.run, plan.algorithm.average.steps, spent=spent)
        self._evaluation = Evaluation(actors, plan.run, trained=spent)
        self._progress = replace(start.progress, scores=self._evaluation.scores)
        self._new_average: int | None = None

    def run(self) -> Checkpoint:
        took = self._progress.pace
        with stop_put_off(self._watcher.notice) as signals:
            while not signals and not self._called_off and self._goes_on(took):
                if self._progress.iterations:
                    self._between_iterations(took)
                if not signals:
                    took = self._iterate()
            with self._budget.paused():
                self._save()
        return self._finish()

    def _iterate(self) -> float:
        """Returns the seconds that it took."""
        actors, budget, number = self._actors, self._budget, self._progress.iterations + 1
        began = budget.elapsed()
        updates = [actors.all_learners(Learner.update, p, number) for p in range(actors.players)]
        iteration, weight = Iteration(number, updates), self._algorithm.iteration_weight(number)
        trained = budget.elapsed() - self._progress.average_seconds
        actors.tell_chief(Chief.append, iteration, weight, trained)
        self._progress.add(iteration, budget.elapsed())
        self._progress.seconds_left = budget.seconds_left(number, self._progress.pace)
        if self._disk.is_due(self._progress):
            self._watcher.foresee(self._disk.make(self._progress, next(actors.snapshots())))
        self._watcher.update(self._progress)
        if self._callback:
            with budget.paused():
                self._call_back(self._callback, iteration)
        return budget.elapsed() - began

    def _call_back(self, callback: Callback, iteration: Iteration) -> None:
        progress = self._progress
        metrics = {"iteration": progress.iterations, "seconds": progress.training_seconds}
        metrics |= iteration_scalars(iteration, progress.decisions)
        metrics |= {tag: score.value for tag, score in progress.scores.items()}
        try:
            answer = callback(metrics)
        except Exception:
            self._save()
            raise
        # Not any true value: a callback that ends in `file.write` returns a count.
        self._called_off = isinstance(answer, bool | np.bool_) and bool(answer)

    def _goes_on(self, took: float) -> bool:
        budget, number = self._budget, self._progress.iterations
        if number and self._algorithm.method.fits_average and budget.wants_average_cost():
            began = budget.elapsed()
            budget.reserve(self._actors.all_learners(Learner.time_average, number)[0])
            self._progress.average_seconds += budget.elapsed() - began
        return not number or budget.allows_another(number, took)

    def _between_iterations(self, took: float) -> None:
        number, settings = self._progress.iterations, self._run.checkpoint
        if self._average_is_due() and self._budget.allows_extra_average(took):
            self._store_average()
        self._evaluation.offer(number, self._new_average, self._budget.elapsed())
        unsaved = self._budget.elapsed() - self._saved.progress.seconds
        if unsaved >= 60 * settings.minutes or (settings.every and number % settings.every == 0):
            self._save()

    def _average_is_due(self) -> bool:
        progress, settings = self._progress, self._algorithm.average
        # A run limited by iterations alone must not depend on the clock.
        marks = settings.at_minutes if self._run.minutes else ()
        timed = any(progress.averaged_seconds < 60 * mark <= progress.seconds for mark in marks)
        counted = settings.every is not None and progress.iterations % settings.every == 0
        return (timed or counted) and progress.averaged < progress.iterations

    def _store_average(self) -> None:
        actors, progress, began = self._actors, self._progress, self._budget.elapsed()
        number, steps = progress.iterations, self._budget.average_steps
        fits = [
            actors.all_learners(Learner.average, player, number, steps)[0]
            for player in range(actors.players)
        ]
        seconds = self._budget.elapsed() - began
        actors.tell_chief(Chief.store_average, number, fits, seconds)
        progress.fit_seconds += seconds
        progress.average_seconds += seconds
        progress.averaged_seconds = progress.seconds
        progress.averaged = self._new_average = number

    def _save(self) -> None:
        self._progress.seconds = self._budget.elapsed()
        checkpoint = self._checkpoint()
        if checkpoint.iteration == self._saved.iteration:  # the Learners hold nothing new
            self._checkpoints.amend(checkpoint)
            self._saved = checkpoint
        else:
            self._saved = self._checkpoints.write(checkpoint, self._actors.snapshots())
            self._thin()

    def _thin(self) -> None:
        """Right after a checkpoint, and sparing what the one before it needs."""
        mixture = self._plan.mixture(self._saved.iteration)
        if mixture and not self._evaluation.is_running:  # it may be reading those networks
            before = self._checkpoints.stored()[0]
            self._folder.thin(mixture, spared=self._plan.mixture(before) or range(before + 1))
            self._evaluation.forget_single()

    def _checkpoint(self) -> Checkpoint:
        self._actors.wait_for_chief()
        ledger = self._actors.chief.submit(Chief.ledger).result()
        return replace(self._saved, progress=replace(self._progress), ledger=ledger, finished=None)

    def _finish(self) -> Checkpoint:
        if self._progress.averaged < self._progress.iterations:
            if self._algorithm.method.fits_average:
                self._watcher.phase("fitting the average network")
            wanted, steps = self._algorithm.average.steps, self._budget.average_steps
            if steps < wanted:
                self._watcher.notice(f"The time allows {steps:,} of the {wanted:,} average.steps.")
            self._store_average()
            self._save()  # or a stop during the evaluation would lose the fit
        if self._actors.eval_master:
            self._watcher.phase("evaluating the last iteration")
            self._evaluation.collect()
            self._thin()
            self._evaluation.finish(self._progress.iterations)
        end = replace(self._checkpoint(), finished=None if self._called_off else self._run.limits)
        self._checkpoints.amend(end)
        return end
