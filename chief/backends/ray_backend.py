"""Connecting to a Ray, and the actors as Ray actors."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, cast

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from chief.backends.backend import Actor, Call, Hosted, Result
from chief.backends.private_ray import environment
from chief.backends.ray_internals import errors_unprinted, token_read_afresh, uv_ignored
from chief.placement import ComputeNode, Layout, Placement
from chief.signals import signals_held, termination_unwinds
from games.common.errors import LostError, TrainingError, UsageError

_HEARTBEAT_GROUP = "heartbeat"  # a thread of its own in every actor
_INTERVAL = 1.0
_STARTING_SECONDS = 300  # imports from a cold network disk take this long


@contextmanager
def driver_settings() -> Iterator[None]:
    """So that Ray does not change how this process behaves."""
    # The first error is reported; its echoes add nothing.
    quiet = {"RAY_IGNORE_UNHANDLED_ERRORS": "1"}
    with termination_unwinds(), environment(quiet), token_read_afresh():
        yield


def connect(address: str, empty_folder: str) -> None:
    with (
        signals_held(),  # half a connection cannot be closed
        uv_ignored(),
        errors_unprinted(),
        chdir(empty_folder),  # actors import from here first, so no user's games.py may be here
        ThreadPoolExecutor(1) as thread,  # in the main one, Ray takes over SIGTERM
    ):
        thread.submit(ray.init, address, logging_level=logging.ERROR, log_to_driver=False).result()


def disconnect() -> None:
    with signals_held():
        ray.shutdown()


@dataclass
class _Watched:
    handle: Any
    patience: float
    question: Any = None
    silence: float = 0.0


class Heartbeat:
    """Notices an actor that has died or frozen, however long its calls may rightly take."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._actors: dict[str, _Watched] = {}
        self._checked = time.monotonic()

    def watch(self, name: str, handle: Any) -> None:
        self._actors[name] = _Watched(handle, max(self._patience, _STARTING_SECONDS))

    def check(self) -> None:
        """Never waits. Silence is counted in checks, as a suspended driver hears no one."""
        if time.monotonic() < self._checked + _INTERVAL:
            return
        self._checked = time.monotonic()
        for name, actor in self._actors.items():
            if actor.question is not None and not self._answered(name, actor):
                actor.silence += _INTERVAL
                if actor.silence > actor.patience:
                    raise LostError(f"{name} has not answered for {actor.patience:g} seconds")
            else:
                ask = actor.handle.__ray_ready__.options(concurrency_group=_HEARTBEAT_GROUP)
                actor.question = ask.remote()

    def _answered(self, name: str, actor: _Watched) -> bool:
        if not ray.wait([actor.question], timeout=0)[0]:
            return False
        try:
            ray.get(actor.question)
        except RayError as error:
            raise _lost(error, name) from None
        actor.silence, actor.patience = 0.0, self._patience
        return True


def _lost(error: RayError, name: str = "an actor") -> Exception:
    """What to raise for one of Ray's errors. A constructor's own would only come again."""
    if getattr(error, "actor_init_failed", False):
        return error
    return LostError(f"{name} was lost ({type(error).__name__})")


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
        reference = getattr(self._handle, method.__name__).remote(*args, **kwargs)
        return RayCall(reference, self._heartbeat)


class RayBackend:
    def __init__(self, layout: Layout, patience: float) -> None:
        self.layout = layout
        self._heartbeat = Heartbeat(patience)
        self._here = ray.get_runtime_context().get_node_id()
        self._handles: list[Any] = []
        self._classes: dict[type, Any] = {}  # Ray sends each of these to the cluster once

    def spawn(
        self, cls: type[Hosted], *args: Any, name: str, place: Placement | None = None
    ) -> Actor[Hosted]:
        if cls not in self._classes:
            self._classes[cls] = ray.remote(concurrency_groups={_HEARTBEAT_GROUP: 1})(cls)
        needs = {"num_cpus": 1, "num_gpus": place.gpu} if place else {"num_cpus": 0}
        on_node = _on((place and place.node.id) or self._here)
        handle = self._classes[cls].options(scheduling_strategy=on_node, **needs).remote(*args)
        self._handles.append(handle)
        where = f" on {place.node.host}" if place and place.node.id else ""
        self._heartbeat.watch(name + where, handle)
        return RayActor(handle, self._heartbeat)

    def on_nodes(self, nodes: Sequence[ComputeNode], work: Callable[[], Result]) -> list[Result]:
        remote = ray.remote(num_cpus=0, max_retries=0)(work)
        references = [remote.options(scheduling_strategy=_on(node.id)).remote() for node in nodes]
        return _get(references, None, _STARTING_SECONDS)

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
        raise _lost(error) from None
    raise LostError(f"a node has not answered for {seconds:g} seconds")
