"""The training loop."""

from contextlib import AbstractContextManager, suppress
from itertools import count
from typing import Any

from chief.backend import Backend, Call
from chief.budget import Budget
from chief.chief import Chief
from chief.crew import Crew
from chief.progress import Progress, Watcher
from chief.run_folder import RunFolder
from chief.settings import Plan, RunSettings
from workers.eval_master import EvalMaster
from workers.learner import Learner
from workers.reports import EvalReport, Iteration


def run_training(plan: Plan, folder: RunFolder, watcher: Watcher) -> tuple[Progress, str]:
    """Returns the run's totals and its digest."""
    watcher.phase("starting Ray" if plan.run.backend == "ray" else "starting")
    with _open_backend(plan.run) as backend:
        crew = Crew(backend, plan, folder)
        try:
            watcher.phase("preparing the workers (the first run compiles, and takes longer)")
            if reason := crew.get_ready():
                watcher.notice(
                    f"Training without evaluation, as the tree is out of reach: {reason}."
                )
            progress = Training(plan, crew, watcher).run()
        except BaseException:
            with suppress(Exception):  # let the Chief store what it was already sent
                crew.chief.submit(Chief.close).result()
            raise
        return progress, crew.chief.submit(Chief.close).result()


def _open_backend(settings: RunSettings) -> AbstractContextManager[Backend]:
    if settings.backend == "inline":
        from chief.inline_backend import inline_backend

        return inline_backend(settings.learners)
    from chief.local_ray import local_ray

    return local_ray(settings.learners)


class Training:
    def __init__(self, plan: Plan, crew: Crew, watcher: Watcher) -> None:
        self._plan = plan
        self._crew = crew
        self._watcher = watcher
        self._budget = Budget(plan.run, plan.algorithm.average.steps)
        self._progress = Progress()
        self._storing: Call[None] | None = None
        self._evaluating: Call[EvalReport] | None = None
        self._evaluated = 0
        self._evaluation_seconds = 0.0
        self._newest_average: int | None = None

    def run(self) -> Progress:
        crew, budget, algorithm = self._crew, self._budget, self._plan.algorithm
        for number in count(1):
            began = budget.elapsed()
            updates = [crew.all_learners(Learner.update, p, number) for p in range(crew.players)]
            iteration = Iteration(number, updates)
            self._tell_chief(
                Chief.append, iteration, algorithm.iteration_weight(number), budget.elapsed()
            )
            took = budget.elapsed() - began
            self._report(iteration)

            if budget.wants_average_cost():
                budget.reserve(crew.all_learners(Learner.time_average, number)[0])
            average_due = bool(algorithm.average.every and number % algorithm.average.every == 0)
            if not budget.allows_another(number, took, average_due):
                break
            if average_due:
                self._fit_average()
            self._evaluate_if_due()
        return self._finish()

    def _finish(self) -> Progress:
        self._watcher.phase("fitting the average network")
        wanted, steps = self._plan.algorithm.average.steps, self._budget.average_steps
        if steps < wanted:
            self._watcher.notice(f"The time allows {steps:,} of the {wanted:,} average.steps.")
        self._fit_average()
        self._progress.seconds, self._progress.seconds_left = self._budget.elapsed(), 0.0
        if self._crew.eval_master:
            self._watcher.phase("evaluating the last iteration")
            self._collect_evaluation()
            self._start_evaluation()
            self._collect_evaluation()
        self._wait_for_chief()
        return self._progress

    def _fit_average(self) -> None:
        number, began = self._progress.iterations, self._budget.elapsed()
        fits = [
            self._crew.all_learners(
                Learner.fit_average, player, number, self._budget.average_steps
            )[0]
            for player in range(self._crew.players)
        ]
        seconds = self._budget.elapsed() - began
        self._tell_chief(Chief.store_average, number, fits, seconds)
        self._progress.fit_seconds += seconds
        self._newest_average = number

    def _report(self, iteration: Iteration) -> None:
        progress = self._progress
        progress.add(iteration)
        progress.seconds = self._budget.elapsed()
        each = progress.seconds / progress.iterations
        progress.seconds_left = self._budget.seconds_left(progress.iterations, each)
        self._watcher.update(progress)

    def _evaluate_if_due(self) -> None:
        """A busy EvalMaster is not given a queue: when it is free, it gets the newest iteration."""
        if self._evaluating and not self._evaluating.done():
            return
        self._collect_evaluation()
        settings = self._plan.run.eval
        affordable = self._evaluation_seconds <= settings.share * self._budget.elapsed()
        if (
            affordable
            and self._progress.iterations // settings.every > self._evaluated // settings.every
        ):
            self._start_evaluation()

    def _start_evaluation(self) -> None:
        if self._crew.eval_master:
            self._wait_for_chief()
            self._evaluated = self._progress.iterations
            self._evaluating = self._crew.eval_master.submit(
                EvalMaster.evaluate, self._evaluated, self._newest_average
            )

    def _collect_evaluation(self) -> None:
        if self._evaluating:
            report, self._evaluating = self._evaluating.result(), None
            self._evaluation_seconds += report.seconds
            self._progress.scores.update({score.policy: score for score in report.scores})
            self._tell_chief(Chief.record, report)

    def _tell_chief(self, method: Any, *args: Any) -> None:
        """The Chief works while the Learners go on, but never falls more than one call behind."""
        self._wait_for_chief()
        self._storing = self._crew.chief.submit(method, *args)

    def _wait_for_chief(self) -> None:
        if self._storing:
            self._storing.result()
