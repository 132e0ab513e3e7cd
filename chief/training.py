"""The training loop."""

from contextlib import AbstractContextManager, suppress
from itertools import count

from chief.backend import Backend
from chief.budget import Budget
from chief.chief import Chief
from chief.crew import Crew
from chief.evaluation import Evaluation
from chief.memory_estimate import require_memory
from chief.progress import Progress, Watcher
from chief.run_folder import RunFolder
from chief.settings import Plan, RunSettings
from games.errors import UsageError
from games.game import Report
from workers.learner import Learner
from workers.reports import Iteration
from workers.scorers import SCORERS


def check_plan(plan: Plan, report: Report) -> int:
    """Refuse what can only be seen with the game at hand, and build its tables once for everyone.

    Returns the estimate of the run's memory, in bytes.
    """
    game, evaluation = plan.env.build(), plan.run.eval
    if evaluation.share and evaluation.method != "exact":
        try:
            SCORERS[evaluation.method](game, evaluation)
        except UsageError as error:
            raise UsageError(f"eval.method={evaluation.method} cannot run: {error}") from None
    game.prepare(report)
    return require_memory(plan, game)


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
                    " Set eval.method to lbr or match for a sampled one."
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
        self._algorithm = plan.algorithm
        self._crew = crew
        self._watcher = watcher
        self._budget = Budget(plan.run, plan.algorithm.average.steps)
        # A run limited by iterations alone must not depend on the clock.
        self._average_marks = set(plan.algorithm.average.at_minutes if plan.run.minutes else ())
        self._evaluation = Evaluation(crew, plan.run.eval)
        self._progress = Progress(scores=self._evaluation.scores)

    def run(self) -> Progress:
        crew, budget = self._crew, self._budget
        newest_average = None
        for number in count(1):
            began = budget.elapsed()
            updates = [crew.all_learners(Learner.update, p, number) for p in range(crew.players)]
            iteration, weight = Iteration(number, updates), self._algorithm.iteration_weight(number)
            crew.tell_chief(Chief.append, iteration, weight, budget.elapsed())
            took = budget.elapsed() - began
            self._report(iteration)

            if budget.wants_average_cost():
                budget.reserve(crew.all_learners(Learner.time_average, number)[0])
            if not budget.allows_another(number, took):
                break
            if self._average_is_due(number) and budget.allows_extra_average(took):
                self._fit_average(number)
                newest_average = number
            self._evaluation.offer(number, newest_average, budget.elapsed())
        return self._finish(number)

    def _average_is_due(self, number: int) -> bool:
        every, minutes = self._algorithm.average.every, self._budget.elapsed() / 60
        passed = {mark for mark in self._average_marks if mark <= minutes}
        self._average_marks -= passed
        return bool(passed) or (every is not None and number % every == 0)

    def _finish(self, number: int) -> Progress:
        self._watcher.phase("fitting the average network")
        wanted, steps = self._algorithm.average.steps, self._budget.average_steps
        if steps < wanted:
            self._watcher.notice(f"The time allows {steps:,} of the {wanted:,} average.steps.")
        self._fit_average(number)
        self._progress.seconds = self._budget.elapsed()
        if self._crew.eval_master:
            self._watcher.phase("evaluating the last iteration")
            self._evaluation.finish(number)
        self._crew.wait_for_chief()
        return self._progress

    def _fit_average(self, number: int) -> None:
        crew, steps, began = self._crew, self._budget.average_steps, self._budget.elapsed()
        fits = [
            crew.all_learners(Learner.fit_average, player, number, steps)[0]
            for player in range(crew.players)
        ]
        seconds = self._budget.elapsed() - began
        crew.tell_chief(Chief.store_average, number, fits, seconds)
        self._progress.fit_seconds += seconds

    def _report(self, iteration: Iteration) -> None:
        self._progress.add(iteration, self._budget.elapsed())
        self._progress.seconds_left = self._budget.seconds_left(
            iteration.number, self._progress.pace
        )
        self._watcher.update(self._progress)
