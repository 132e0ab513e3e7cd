"""Work on several cores. Kernels and torch release the GIL, so threads are enough."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple, TypeVar

from games.common.cgroups import cpu_quotas
from games.game import Report, unreported

Item = TypeVar("Item")
Result = TypeVar("Result")
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]  # a `map`, in order
_MOST_THREADS = 8  # beyond this they mostly wait for the Python between kernels
_MOST_WAITING = 1024
_REPORT_SECONDS = 1


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min([cores, *cpu_quotas()]))


class Threads(NamedTuple):
    """How many threads a job may use, and who hears of its progress."""

    most: int = 1
    report: Report = unreported

    def map(
        self,
        task: str,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        progress: Callable[[], float] | None = None,
    ) -> Iterator[Result]:
        """In order, so that the number of threads cannot change a sum.

        `progress` tells the share that is done, for items too long to be counted whole.
        """
        import torch

        before, jobs = torch.get_num_threads(), _InterruptibleJobs()
        threads = min(self.most, _MOST_THREADS)
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))

        def report(finished: int) -> None:  # 0 would make it an announcement
            self.report(task, max(progress() if progress else finished / len(items), 1e-9))

        try:
            waiting = deque(pool.submit(jobs.run, work, item) for item in items)
            for finished in range(len(items)):
                while not wait([waiting[0]], _REPORT_SECONDS).done:
                    report(finished)
                result = waiting.popleft().result()
                report(finished + 1)
                yield result
        finally:
            jobs.interrupt()
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(before)


class _Interrupted(BaseException):
    pass


class _InterruptibleJobs:
    """Only the main thread gets signals, and a job may take hours, in a user's code too."""

    def __init__(self) -> None:
        self._lock, self._threads, self._is_over = threading.Lock(), set[int](), False

    def run(self, work: Callable[[Item], Result], item: Item) -> Result:
        try:
            with self._lock:
                if self._is_over:
                    raise _Interrupted
                self._threads.add(threading.get_ident())
            return work(item)
        finally:
            with self._lock:
                self._threads.discard(threading.get_ident())

    def interrupt(self) -> None:
        """Those under way raise at their next line of Python, as the main thread does on Ctrl-C."""
        with self._lock:
            self._is_over = True
            for thread in map(ctypes.c_ulong, self._threads):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Interrupted))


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
