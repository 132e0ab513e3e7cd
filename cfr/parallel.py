"""Work on several cores. Kernels and torch release the GIL, so threads are enough."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from games.game import Report, unreported

Item = TypeVar("Item")
Result = TypeVar("Result")
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]  # a `map`, in order
_MOST_THREADS = 8  # beyond this they mostly wait for the Python between kernels
_MOST_WAITING = 1024


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container's quota, which is "max" if it has none
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, max(1, quota // period))
    return cores


class Threads(NamedTuple):
    """How many threads a job may use, and who hears of its progress."""

    most: int = 1
    report: Report = unreported

    def map(
        self, task: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """In order, so that the number of threads cannot change a sum."""
        import torch

        before = torch.get_num_threads()
        threads = min(self.most, _MOST_THREADS)
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        try:
            for finished, result in enumerate(pool.map(work, items), 1):
                self.report(task, finished / len(items))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(before)


@contextmanager
def kernel_threads() -> Iterator[Spread]:
    """A `map` on all cores, in order, for many short jobs that need no torch."""
    if (cores := usable_cores()) == 1:
        yield map
        return
    pool = ThreadPoolExecutor(cores)

    def spread(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        others = pool.map(work, items[1:])
        yield work(items[0])  # waking a thread for it could take as long
        yield from others

    try:
        yield spread
    finally:
        pool.shutdown(cancel_futures=True)


def concurrently(
    task: str, work: Callable[[Item], Result], items: Sequence[Item], threads: int, report: Report
) -> Iterator[Result]:
    """In order, for work that waits on a server. A stop or an error waits for none of the rest."""
    with ThreadPool(max(1, min(threads, len(items), _MOST_WAITING))) as pool:
        for finished, result in enumerate((pool.imap if threads > 1 else map)(work, items), 1):
            report(task, finished / len(items))
            yield result
