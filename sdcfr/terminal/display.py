"""Showing a run on stderr: a bar in a terminal, plain lines anywhere else."""

import shutil
import sys
import time
from collections.abc import Iterable
from typing import Self

from rich.filesize import decimal
from rich.progress import BarColumn, SpinnerColumn, TextColumn
from rich.table import Column

from cfr.evaluators.evaluator import evaluator_named
from cfr.evaluators.match import opponent_of
from cfr.evaluators.registry import OWN_FIGURE
from cfr.parallel import usable_cores
from chief.placement import Layout
from chief.progress import Progress
from chief.settings import Plan
from games.adapters.rules import Ruled
from games.common.code_file import CodeFile
from sdcfr.terminal.next_steps import (
    export_command,
    measure_command,
    tensorboard_command,
    use_command,
)
from sdcfr.terminal.result_text import counted, figure, interval
from sdcfr.terminal.task_display import is_interactive, transient_bar
from workers.reports import Score

_POLICY_NOTES = {
    "single": "SD-CFR: all iterations' networks",
    "average": "Deep CFR: the average network",
    "current": "the last iteration alone",
}
_OTHER_NOTES = {
    "single": "all iterations' policies",
    "average": "the mean of their parameters",
    "current": "the last iteration alone",
}
_NOTES_BY_ALGORITHM: dict[object, dict[str, str]] = {
    "deep_cfr": _POLICY_NOTES,
    "nfsp": {
        "single": "all iterations' best responses",
        "average": "NFSP: the average network",
        "current": "the last best response alone",
    },
}
_HEADINGS = {
    "exploitability": "Exploitability (exact, the mean over seats):",
    "lower_bound": "{method} wins (a lower bound on exploitability, with its 95% interval):",
    "locked_loss": "Locked loss (the mean over seats):",
    "winnings": "Winnings against {opponent} (with their 95% interval):",
}
_HEADINGS_ALONE = _HEADINGS | {
    "exploitability": "Distance from the optimum (exact):",
    "winnings": "Mean return (with its 95% interval):",
}


class Display:
    """Shows nothing, and is the base of the two that do."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        pass

    def begin(self, path: str, start: Progress) -> None:
        plan, run = self._plan, self._plan.run
        self._free_disk = shutil.disk_usage(path).free
        limits = [counted(run.iterations, "iteration")] if run.iterations else []
        limits += [counted(run.minutes, "minute")] if run.minutes else []
        self.notice(f"Training {plan.env} for {' or '.join(limits)}, into {path}")
        self.notice(f"The method is {plan.algorithm.method.title}.")
        if start.iterations:
            spent = clock(start.seconds)
            self.notice(f"Resuming after iteration {start.iterations:,}, with {spent} spent.")
        elif plan.notice:
            self.notice(plan.notice)

    def placed(self, layout: Layout, memory: int) -> None:
        run, learners = self._plan.run, len(layout.places)
        local = run.address == "local"
        where = f"({run.backend})" if local else f"on {counted(len(layout.by_node), 'node')}"
        self.notice(
            f"Using {counted(learners, 'Learner')} {where},"
            f" and up to about {memory / 2**30:,.1f} GiB of memory."
        )
        if run.device.may_use_gpu:
            self.notice("Inference is on {}, and fitting on {}.".format(*layout.devices))
            if "cuda" in layout.devices and (others := sum(not one.gpu for one in layout.places)):
                self.notice(f"{others:,} of the Learners have no GPU, and work on their cores.")
        if local and learners > (cores := usable_cores()):
            self.notice(
                f"This machine has {counted(cores, 'core')}: more Learners only slow it down."
            )

    def foresee(self, disk: int) -> None:
        self.notice(f"The run folder should take about {decimal(int(float(f'{disk:.2g}')))}.")
        if disk > (free := self._free_disk):
            self.notice(
                f"Its disk has only {decimal(free)} free. single.memory limits the networks that"
                " are kept, and average.memory the checkpoints."
            )

    def phase(self, name: str) -> None:
        pass

    def notice(self, message: str) -> None:
        pass

    def update(self, progress: Progress) -> None:
        pass

    def summary(self, path: str, progress: Progress) -> list[str]:
        trained = (
            f"Trained {counted(progress.iterations, 'iteration')} in {clock(progress.seconds)}"
        )
        if self._plan.algorithm.method.judge:
            return [
                f"{trained} ({progress.traversals:,} spots solved).",
                *self._judged(path, progress),
            ]
        lines = [f"{trained} ({progress.traversals:,} traversals, {_throughput(progress)})."]
        lines += self._last_scores(progress) if progress.scores else []
        commands = [measure_command(self._plan, path)] if progress.scores else []
        commands.append(tensorboard_command(path))
        # Other games begin with chance's moves, which a query would have to list.
        uses = ["query"] * (not isinstance(self._plan.env.build(), Ruled)) + ["play", "report"]
        commands += [use_command(command, self._plan, path) for command in uses]
        return [*lines, "Next:", *(f"  {command}" for command in commands)]

    def _last_scores(self, progress: Progress) -> list[str]:
        game, evaluation = self._plan.env.build(), self._plan.run.eval
        if isinstance(evaluation.method, CodeFile):
            scores = _in_order(progress, _POLICY_NOTES)
            rows = (f"  {one.policy:<8}{_own_text(one)}" for one in scores)
            return [f"The figures of {evaluation.method.name}:", *rows]
        evaluator = evaluator_named(evaluation.method)
        heading = (_HEADINGS if game.players > 1 else _HEADINGS_ALONE)[evaluator.measure]
        method, opponent = evaluator.title.capitalize(), opponent_of(game, evaluation)
        lines = [heading.format(method=method, opponent=opponent)]
        notes = _NOTES_BY_ALGORITHM.get(self._plan.algorithm.name, _OTHER_NOTES)
        for score in _in_order(progress, notes):
            is_exact = score.ci95 == 0
            value = figure(score.value) if is_exact else interval(score.value, score.ci95, "")
            lines.append(f"  {score.policy:<8}{value:>9} {score.unit}   {notes[score.policy]}")
        return lines

    def _judged(self, path: str, progress: Progress) -> list[str]:
        lines = [f"  {_judged_text(score)}" for score in progress.scores.values()]
        commands = export_command(self._plan, path), tensorboard_command(path)
        return [*lines, "Next:", *(f"  {command}" for command in commands)]

    def _status(self, progress: Progress) -> list[str]:
        parts = [f"iteration {progress.iterations:,}", f"{clock(progress.seconds_left)} left"]
        if self._plan.algorithm.method.judge:
            parts.append(f"{progress.traversals / progress.traverse_seconds:,.1f} spots/s")
            return parts + [_judged_text(score) for score in progress.scores.values()][:1]
        parts.append(_throughput(progress))
        for score in _in_order(progress, (self._plan.run.policy, *_POLICY_NOTES))[:1]:
            if score.measure.startswith(OWN_FIGURE):
                return [*parts, f"{score.policy} {_own_text(score)}"]
            verb = {"lower_bound": " at least", "winnings": " wins"}.get(score.measure, "")
            parts.append(f"{score.policy}{verb} {figure(score.value)} {score.unit}")
        return parts


class PlainLines(Display):
    _next_line = 0.0

    def phase(self, name: str) -> None:
        self.notice(name)

    def notice(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    def update(self, progress: Progress) -> None:
        if time.monotonic() >= self._next_line:
            # Further apart as the run grows, so that a log of days stays readable.
            self._next_line = time.monotonic() + min(60, max(5, progress.seconds / 20))
            self.notice(", ".join(self._status(progress)))


class TerminalBar(Display):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True))
        columns = SpinnerColumn(), BarColumn(bar_width=None), text
        self._bar = transient_bar(*columns, refresh_per_second=4)
        self._task = self._bar.add_task("", total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._bar.stop()

    def phase(self, name: str) -> None:
        self._bar.update(self._task, description=name)

    def notice(self, message: str) -> None:
        self._bar.console.print(message, markup=False, emoji=False, highlight=False, soft_wrap=True)

    def update(self, progress: Progress) -> None:
        self._bar.update(
            self._task,
            description="  ".join(self._status(progress)),
            completed=progress.seconds,
            total=progress.seconds + progress.seconds_left,
        )


def make_display(plan: Plan, quiet: bool = False) -> Display:
    if quiet:
        return Display(plan)
    return TerminalBar(plan) if is_interactive() else PlainLines(plan)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _in_order(progress: Progress, policies: Iterable[str]) -> list[Score]:
    return [one for name in policies for one in progress.scores.values() if one.policy == name]


def _own_text(score: Score) -> str:
    return f"{score.measure.removeprefix(OWN_FIGURE)}: {figure(score.value)}"


def _judged_text(score: Score) -> str:
    return f"{score.measure} on {score.policy}: {figure(score.value)}{score.unit}".replace("_", " ")


def _throughput(progress: Progress) -> str:
    rate = progress.decisions / progress.traverse_seconds
    return f"{rate / 1e6:.1f}M decisions/s" if rate >= 1e6 else f"{rate / 1e3:.0f}k decisions/s"
