"""Showing a long task that is not training on stderr: building a table, evaluating, a match."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from games.adapters import waiting
from games.game import Report, unreported
from sdcfr.terminal.result_text import printable

_SILENT_SECONDS = 1  # a task that is over by then shows nothing
_SECONDS_TO_JUDGE = 4  # a task's pace


class _Sighting(NamedTuple):
    task: str
    time: float
    finished: float

    def time_left(self, now: float, finished: float) -> str:
        if finished <= self.finished or now < self.time + _SECONDS_TO_JUDGE:
            return ""
        minutes = (now - self.time) * (1 - finished) / (finished - self.finished) / 60
        return f", about {math.ceil(minutes):,} min left" if minutes > 1 else ""


def is_interactive() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def transient_bar(*columns: Any, **options: Any) -> Bar:
    console = Console(stderr=True)
    return Bar(*columns, console=console, transient=True, redirect_stdout=False, **options)


@contextmanager
def show_tasks(quiet: bool = False) -> Iterator[Report]:
    """A report of nothing finished is an announcement, and stays on the screen."""
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    bar = transient_bar(*columns, TimeRemainingColumn())
    line = bar.add_task("", total=1)
    started, is_open = time.monotonic(), True  # a loaded language model reports after it has closed
    next_line = started + _SILENT_SECONDS
    first = _Sighting("", started, 0)  # of the task under way

    def report(task: str, finished: float) -> None:
        nonlocal next_line, first
        now, task = time.monotonic(), "\n".join(map(printable, task.split("\n")))
        if task != first.task or finished < first.finished:
            first = _Sighting(task, now, finished)
        if not finished:
            print(task, file=sys.stderr, flush=True)
        elif now >= next_line and is_interactive() and is_open:
            bar.start()
            bar.update(line, description=task, completed=finished)
        elif now >= next_line:
            next_line = now + min(60, max(5, (now - started) / 5))
            print(
                f"{task}: {finished:.0%}{first.time_left(now, finished)}",
                file=sys.stderr,
                flush=True,
            )

    try:
        with waiting.reporting_to(shown := unreported if quiet else report):
            yield shown
    finally:
        is_open = False
        if bar.live.is_started:
            bar.stop()
