"""Handling the signals that ask a run to stop."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = [
    number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")
]


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], object]) -> Iterator[None]:
    """An ignored signal, as under nohup, stays ignored. Only the main thread can have handlers."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    before = signal.signal(number, lambda arrived, _frame: handler(arrived))
                    stack.callback(signal.signal, number, before)
        yield


@contextmanager
def signals_held() -> Iterator[None]:
    """Put off Ctrl-C and its like until the block ends."""
    arrived: list[int] = []
    try:
        with handling(STOP_SIGNALS, arrived.append):
            yield
    finally:
        if arrived:
            signal.raise_signal(arrived[0])
