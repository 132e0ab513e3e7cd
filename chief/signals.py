"""Handling the signals that ask a run to stop."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from games.common.errors import LostError, TrainingError

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGBREAK")  # no system has them all
STOP_SIGNALS = [number for number in signal.Signals if number.name in _STOPS]
_ECHO_SECONDS = 0.5  # a wrapper such as `timeout` passes on a signal that we also got ourselves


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
def signals_held() -> Iterator[list[int]]:
    """Put off Ctrl-C and its like until the block ends. It gets the list of those that came."""
    arrived: list[int] = []
    try:
        with handling(STOP_SIGNALS, arrived.append):
            yield arrived
    finally:
        if arrived:
            signal.raise_signal(arrived[0])


def termination_unwinds() -> AbstractContextManager[None]:
    """By default these signals end Python at once, which would leave Ray's agents running."""
    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    return handling(fatal, lambda number: sys.exit(128 + number))


class _Impatience(BaseException):
    pass


@contextmanager
def stop_put_off(notice: Callable[[str], None]) -> Iterator[list[int]]:
    """As `signals_held`, for a block that looks at the list and ends early by itself.

    A second Ctrl-C does not wait for it. After any signal, leaving the block raises.
    """
    arrived: list[int] = []
    first = 0.0

    def note(number: int) -> None:
        nonlocal first
        arrived.append(number)
        if len(arrived) == 1:
            first = time.monotonic()
            with suppress(OSError, RuntimeError):  # the terminal is gone, or in mid-write
                notice("Stopping with a checkpoint after this iteration. Ctrl-C stops at once.")
        elif number == signal.SIGINT and time.monotonic() > first + _ECHO_SECONDS:
            raise _Impatience

    try:
        with suppress(_Impatience), handling(STOP_SIGNALS, note):
            yield arrived
    except LostError as error:  # any other failure says more than the signal does
        if not arrived:
            raise
        with suppress(OSError):
            notice(f"No new checkpoint could be written: {error}.")
    if arrived:
        signal.raise_signal(arrived[0])  # it returns if the program's own handler takes it
        raise TrainingError(f"training was stopped by {signal.Signals(arrived[0]).name}")
