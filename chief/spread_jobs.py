"""Long jobs that do not depend on each other, on Ray with one worker on each free core."""

import copy
import gc
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, TypeVar

from chief.backends.backend import Actor, Call, Notice, open_backend
from chief.machine import PROCESS_BYTES
from chief.placement import Layout, Placement, local_layout
from chief.settings import RunSettings
from games.common.cgroups import USABLE_SHARE, free_memory

Job = TypeVar("Job")
Result = TypeVar("Result")
_POLL_SECONDS = 0.02


class JobWorker:
    def __init__(self, work: Callable[[Any, int | None], Any], threads: int | None) -> None:
        self._work, self._threads = copy.deepcopy(work), threads  # Ray's arrays are read-only

    def do(self, job: Any) -> Any:
        gc.collect()  # Ray's workers seldom do, and the last job's cycles may hold large arrays
        return self._work(job, self._threads)


def spread_jobs(
    run: RunSettings,
    work: Callable[[Job, int | None], Result],
    jobs: Sequence[Job],
    bytes_each: int,
    notice: Notice,
) -> Generator[Result, None, None]:
    """As they end. `work` is also told its threads: 1, or None for all of its node's cores.

    Where this machine has room for only one job at a time, they are done here, without Ray.
    """
    is_local = run.address == "local"
    if not jobs or (is_local and len(_with_room(local_layout(run), bytes_each)[: len(jobs)]) == 1):
        yield from (work(job, None) for job in jobs)
        return
    with open_backend(run, notice) as backend:
        places, workers = _with_room(backend.layout, bytes_each)[: len(jobs)], []
        for rank, place in enumerate(places):
            beside = sum(one.node == place.node for one in places)
            threads = 1 if 2 * beside > place.node.cpus else None
            workers.append(
                backend.spawn(JobWorker, work, threads, name=f"Worker {rank}", place=place)
            )
        notice(f"It runs on {len(workers):,} of Ray's workers.")
        for job in jobs[:1]:  # alone, as numba's cache on disk has no lock
            yield workers[0].submit(JobWorker.do, job).result()
        yield from _as_they_end(workers, deque(jobs[1:]))


def _with_room(layout: Layout, bytes_each: int) -> list[Placement]:
    """At least one on each node."""
    places = []
    for node, count in layout.by_node.items():
        room = int(USABLE_SHARE * (node.memory or free_memory()) / (bytes_each + PROCESS_BYTES))
        places += [Placement(node, 0)] * max(1, min(count, room))
    return places


def _as_they_end(idle: list[Actor[JobWorker]], jobs: deque[Any]) -> Iterator[Any]:
    busy: dict[Call[Any], Actor[JobWorker]] = {}
    while jobs or busy:
        while jobs and idle:
            worker = idle.pop()
            busy[worker.submit(JobWorker.do, jobs.popleft())] = worker
        time.sleep(_POLL_SECONDS)
        for call in [call for call in busy if call.done()]:
            idle.append(busy.pop(call))
            yield call.result()
