"""Noticing a Ray actor that has died or frozen, however long its calls may rightly take."""

import time
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError

from games.common.errors import LostError

HEARTBEAT_GROUP = "heartbeat"  # a thread of its own in every actor
_INTERVAL = 1.0
STARTING_SECONDS = 300  # imports from a cold network disk take this long


@dataclass
class _Watched:
    handle: Any
    patience: float
    question: Any = None
    silence: float = 0.0


class Heartbeat:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._actors: dict[str, _Watched] = {}
        self._checked = time.monotonic()

    def watch(self, name: str, handle: Any) -> None:
        self._actors[name] = _Watched(handle, max(self._patience, STARTING_SECONDS))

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
                ask = actor.handle.__ray_ready__.options(concurrency_group=HEARTBEAT_GROUP)
                actor.question = ask.remote()

    def _answered(self, name: str, actor: _Watched) -> bool:
        if not ray.wait([actor.question], timeout=0)[0]:
            return False
        try:
            ray.get(actor.question)
        except RayError as error:
            raise lost(error, name) from None
        actor.silence, actor.patience = 0.0, self._patience
        return True


def lost(error: RayError, name: str = "an actor") -> Exception:
    """What to raise for one of Ray's errors. A constructor's own would only come again."""
    if getattr(error, "actor_init_failed", False):
        return error
    return LostError(f"{name} was lost ({type(error).__name__})")
