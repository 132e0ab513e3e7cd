"""The actors in this process, without Ray."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from typing import Any, Generic, cast

import torch

from chief.backends.backend import Actor, Backend, Call, Hosted, Result
from chief.placement import Layout, Placement


class InlineActor(Generic[Hosted]):
    def __init__(self, instance: Hosted, threads: list[threading.Thread] | None) -> None:
        self._instance = instance
        self._threads = threads
        self._last: Future[Any] | None = None

    def submit(self, method: Callable[..., Result], *args: Any, **kwargs: Any) -> Call[Result]:
        future: Future[Result] = Future()
        earlier, self._last = self._last, future

        def run() -> None:
            try:
                future.set_result(method(self._instance, *args, **kwargs))
            except Exception as error:
                future.set_exception(error)

        def run_in_turn() -> None:
            if earlier:
                earlier.exception()
            torch.set_num_threads(1)
            run()

        if self._threads is None:
            run()
        else:
            # A daemon, since a Learner whose peer has failed waits for it.
            thread = threading.Thread(target=run_in_turn, daemon=True)
            self._threads[:] = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()
        return future


class InlineBackend:
    """One Learner runs in the caller's thread, where a debugger or profiler sees it."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._threaded = len(layout.places) > 1
        self.threads: list[threading.Thread] = []

    def spawn(
        self, cls: type[Hosted], *args: Any, name: str, place: Placement | None = None
    ) -> Actor[Hosted]:
        return InlineActor(cls(*args), self.threads if place and self._threaded else None)

    def gather(self, calls: Sequence[Call[Result]]) -> list[Result]:
        for future in as_completed(cast(Sequence[Future[Result]], calls)):
            future.result()
        return [call.result() for call in calls]


@contextmanager
def inline_backend(layout: Layout) -> Iterator[Backend]:
    backend, torch_threads = InlineBackend(layout), torch.get_num_threads()
    torch.set_num_threads(1)  # as on Ray, for the same rounding
    try:
        yield backend
    finally:
        torch.set_num_threads(torch_threads)
        # A thread that is inside torch when the interpreter exits aborts the process.
        for thread in backend.threads:
            thread.join(timeout=10)
