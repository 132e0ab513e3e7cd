"""What the command under way wants of a long walk through a game: to see it, or to be spared it.

A game is built deep inside most commands, so neither wish can be passed as an argument.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from games.game import Report  # with numpy, which listing the games does not need

Value = TypeVar("Value")

_REPORT: ContextVar[Report | None] = ContextVar("report", default=None)
_IS_BRIEF = ContextVar("is_brief", default=False)


def own_display() -> AbstractContextManager[Report]:
    """For a walk outside of `reporting_to`. Whoever has a terminal replaces this function."""
    return nullcontext(_ignore)


def reporting_to(report: Report) -> AbstractContextManager[None]:
    return _setting(_REPORT, report)


def quietly(wanted: bool) -> AbstractContextManager[None]:
    return reporting_to(_ignore) if wanted else nullcontext()


def display() -> AbstractContextManager[Report]:
    return nullcontext(report) if (report := _REPORT.get()) else own_display()


@contextmanager
def briefly(wanted: bool = True) -> Iterator[None]:
    """A game that is built in this block runs `Stepwise`, if its walk would be long.

    That holds even if its tables are stored, so that a seed gives the same result on any machine.
    """
    with _setting(_IS_BRIEF, wanted):
        yield


def is_brief() -> bool:
    return _IS_BRIEF.get()


def _ignore(task: str, finished: float) -> None:
    pass


@contextmanager
def _setting(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
