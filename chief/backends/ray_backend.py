"""The actors as Ray actors."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, cast

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from chief.backends.backend import Actor, Call, Hosted, Result
from chief.backends.heartbeat import HEARTBEAT_GROUP, STARTING_SECONDS, Heartbeat, lost
from chief.placement import Layout, Node, Place
from chief.signals import signals_held
from games.common.errors import LostError, TrainingError, UsageError


class RayCall(Generic[Result]):
    def __init__(self, reference: Any, heartbeat: Heartbeat | None) -> None:
        self.reference = reference
        self._heartbeat = heartbeat

    def done(self) -> bool:
        with signals_held():
            ready, _ = ray.wait([self.reference], timeout=0)
        return bool(ready)

    def result(self) -> Result:
        return cast(Result, _get([self.reference], self._heartbeat)[0])


class RayActor:
    def __init__(self, handle: Any, heartbeat: Heartbeat | None = None) -> None:
        self._handle = handle
        self._heartbeat = heartbeat

    def __reduce__(self) -> tuple[Any, ...]:
        return RayActor, (self._handle,)  # only the driver watches the actors

    def submit(self, method: Callable[..., Result], *args: Any, **kwargs: Any) -> Call[Result]:
        return RayCall(
            getattr(self._handle, method.__name__).remote(*args, **kwargs), self._heartbeat
        )


class RayBackend:
    def __init__(self, layout: Layout, patience: float) -> None:
        self.layout = layout
        self._heartbeat = Heartbeat(patience)
        self._here = ray.get_runtime_context().get_node_id()
        self._handles: list[Any] = []
        self._classes: dict[type, Any] = {}  # Ray sends each of these to the cluster once

    def spawn(
        self, cls: type[Hosted], *args: Any, name: str, place: Place | None = None
    ) -> Actor[Hosted]:
        if cls not in self._classes:
            self._classes[cls] = ray.remote(concurrency_groups={HEARTBEAT_GROUP: 1})(cls)
        needs = {"num_cpus": 1, "num_gpus": place.gpu} if place else {"num_cpus": 0}
        on_node = _on((place and place.node.id) or self._here)
        handle = self._classes[cls].options(scheduling_strategy=on_node, **needs).remote(*args)
        self._handles.append(handle)
        self._heartbeat.watch(
            f"{name} on {place.node.host}" if place and place.node.id else name, handle
        )
        return RayActor(handle, self._heartbeat)

    def on_nodes(self, nodes: Sequence[Node], work: Callable[[], Result]) -> list[Result]:
        remote = ray.remote(num_cpus=0, max_retries=0)(work)
        references = [remote.options(scheduling_strategy=_on(node.id)).remote() for node in nodes]
        return _get(references, None, STARTING_SECONDS)

    def close(self) -> None:
        """For a Ray that outlives the run."""
        with signals_held():
            for handle in self._handles:
                with suppress(RayError):
                    ray.kill(handle)

    def gather(self, calls: Sequence[Call[Result]]) -> list[Result]:
        return _get([cast(RayCall[Result], call).reference for call in calls], self._heartbeat)


def _on(node_id: str) -> Any:
    return NodeAffinitySchedulingStrategy(node_id, soft=False)


def _get(
    references: list[Any], heartbeat: Heartbeat | None, seconds: float = math.inf
) -> list[Any]:
    deadline = time.monotonic() + seconds
    try:
        while time.monotonic() < deadline:
            # Ray's waiting loop loses what a signal handler raises, so let it run between waits.
            with signals_held(), suppress(GetTimeoutError):
                if heartbeat:
                    heartbeat.check()
                return ray.get(references, timeout=0.25)
    except RayTaskError as error:
        if isinstance(error.cause, UsageError | TrainingError | OSError | MemoryError):
            raise error.cause from None
        raise  # a bug: Ray's message has the actor's traceback
    except RayError as error:
        raise lost(error) from None
    raise LostError(f"a node has not answered for {seconds:g} seconds")
