"""What the training loop needs from the thing that hosts its actors, and opening one."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from chief.placement import Layout, Placement, local_layout
from chief.settings import RunSettings

Hosted = TypeVar("Hosted")
Hosted_co = TypeVar("Hosted_co", covariant=True)
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)
Arguments = ParamSpec("Arguments")
Notice = Callable[[str], None]


class Call(Protocol[Result_co]):
    def done(self) -> bool: ...

    def result(self) -> Result_co:
        """Wait, then return or raise what the method did."""


class Actor(Protocol[Hosted_co]):
    def submit(
        self,
        method: Callable[Concatenate[Hosted_co, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Call[Result]:
        """One caller's calls run in order."""


class Backend(Protocol):
    layout: Layout

    def spawn(
        self, cls: type[Hosted], *args: Any, name: str, place: Placement | None = None
    ) -> Actor[Hosted]:
        """Actors with a place run side by side, so they may wait for each other.

        The others are mostly idle. They hold no CPU, and run where the run folder is.
        """

    def gather(self, calls: Sequence[Call[Result]]) -> list[Result]:
        """Raises at the first failure: the others may be waiting for the one that failed."""


def open_backend(
    run: RunSettings, notice: Notice, layout: Layout | None = None, preload: str | None = None
) -> AbstractContextManager[Backend]:
    """On a cluster, a layout is one that suffered a loss. `preload` is as for `local_ray`."""
    if run.address != "local":
        from chief.backends.cluster import cluster

        return cluster(run, layout, notice)
    layout = layout or local_layout(run)
    if run.backend == "inline":
        from chief.backends.inline_backend import inline_backend

        return inline_backend(layout)
    from chief.backends.local_ray import local_ray

    return local_ray(layout, run.recovery.patience, preload)
