"""How the members of a team find each other."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Protocol

from torch._C._distributed_c10d import Store

from games.common.errors import LostError

JOIN_SECONDS = 300


class Rendezvous(Protocol):
    """Where the members leave their addresses for each other."""

    def post(self, key: str, value: bytes) -> None: ...

    def posted(self, seen: int) -> Sequence[tuple[str, bytes]]:
        """All that came after the first `seen`."""


class RendezvousStore(Store):
    """In place of torch's TCPStore, which opens a port and asks DNS for the names of its peers."""

    def __init__(self, rendezvous: Rendezvous) -> None:
        super().__init__()
        self._rendezvous = rendezvous
        self._known: dict[str, bytes] = {}
        self._seen = 0

    def set(self, key: str, value: Any) -> None:
        self._rendezvous.post(key, value)

    def get(self, key: str) -> bytes:
        self.wait([key])
        return self._known[key]

    def check(self, keys: list[str]) -> bool:
        return all(key in self._known for key in keys)

    def wait(self, keys: list[str], timeout: timedelta | None = None) -> None:
        deadline, pause = time.monotonic() + JOIN_SECONDS, 0.01
        while not self.check(keys):
            if time.monotonic() > deadline:
                raise LostError("another Learner never joined")
            time.sleep(pause)
            pause = min(1.0, 1.5 * pause)  # hundreds may be asking
            news = self._rendezvous.posted(self._seen)
            self._seen += len(news)
            self._known.update(news)
