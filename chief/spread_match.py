"""A match on Ray, with one worker on each free core."""

from collections import deque
from collections.abc import Callable, Generator
from functools import cached_property

import torch

from cfr.evaluators.duplicate import Schedule
from chief.backends.backend import Call, open_backend
from chief.settings import RunSettings
from games.game import Doubles, Report

Scheduler = Callable[[], Schedule[Doubles]]  # that loads the players, on any node
_PARTS_AHEAD = 8  # for each worker, so that a slow part keeps no other one waiting


class MatchWorker:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler

    @cached_property
    def _schedule(self) -> Schedule[Doubles]:
        torch.set_num_threads(1)
        return self._scheduler()

    def play(self, part: int) -> Doubles:
        return self._schedule.play(part)


def on_ray(
    run: RunSettings, scheduler: Scheduler, report: Report, schedule: Schedule[Doubles]
) -> Generator[Doubles, None, None]:
    """Given all but the schedule, it is a `Mapper`. The run's settings say where."""
    parts = schedule.parts
    with open_backend(run, lambda notice: report(notice, 0)) as backend:
        workers = [
            backend.spawn(MatchWorker, scheduler, name=f"Worker {rank}", place=place)
            for rank, place in enumerate(backend.layout.places[:parts])
        ]
        # Alone, as numba's cache on disk has no lock.
        yield workers[0].submit(MatchWorker.play, 0).result()
        calls, sent = deque[Call[Doubles]](), 1
        for part in range(1, parts):
            while sent < min(parts, part + _PARTS_AHEAD * len(workers)):
                calls.append(workers[sent % len(workers)].submit(MatchWorker.play, sent))
                sent += 1
            yield calls.popleft().result()
            report(schedule.task, (part + 1) / parts)
