"""The actors as Ray actors."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, cast

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError

from chief.backend import Actor, Call, Hosted, Result
from chief.signals import signals_held
from games.errors import TrainingError, UsageError


class RayCall(Generic[Result]):
    def __init__(self, reference: Any) -> None:
        self.reference = reference

    def done(self) -> bool:
        with signals_held():
            ready, _ = ray.wait([self.reference], timeout=0)
        return bool(ready)

    def result(self) -> Result:
        return cast(Result, _get([self.reference])[0])


class RayActor:
    def __init__(self, handle: Any) -> None:
        self._handle = handle

    def submit(self, method: Callable[..., Result], *args: Any, **kwargs: Any) -> Call[Result]:
        return RayCall(getattr(self._handle, method.__name__).remote(*args, **kwargs))


class RayBackend:
    def spawn(self, cls: type[Hosted], *args: Any, name: str, cpus: int) -> Actor[Hosted]:
        remote: Any = ray.remote(cls)
        return RayActor(remote.options(name=name, num_cpus=cpus).remote(*args))

    def gather(self, calls: Sequence[Call[Result]]) -> list[Result]:
        return _get([cast(RayCall[Result], call).reference for call in calls])


def _get(references: list[Any]) -> list[Any]:
    try:
        while True:
            # Ray's waiting loop loses what a signal handler raises, so let it run between waits.
            with signals_held(), suppress(GetTimeoutError):
                return ray.get(references, timeout=0.25)
    except RayTaskError as error:
        if isinstance(error.cause, UsageError | TrainingError | OSError | MemoryError):
            raise error.cause from None
        raise  # a bug: Ray's message has the actor's traceback
    except RayError as error:
        raise TrainingError(
            f"an actor was lost, perhaps for lack of memory. Ray: {error}"
        ) from None
