"""A team of Learners over torch.distributed's gloo, bound to one given address."""

import time
from datetime import timedelta
from typing import Any, Protocol

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import Store

from cfr.samples import Samples
from games.errors import TrainingError
from games.game import Indices

_JOIN_SECONDS = 300
_PEER_TIMEOUT = timedelta(minutes=30)  # a peer may rightly be this far behind in its traversals


class Board(Protocol):
    """Where the members of a team leave their addresses for each other."""

    def post(self, key: str, value: bytes) -> None: ...

    def posted(self) -> dict[str, bytes]: ...


class _BoardStore(Store):
    """In place of torch's TCPStore, which opens a port and asks DNS for the names of its peers."""

    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board
        self._known: dict[str, bytes] = {}

    def set(self, key: str, value: Any) -> None:
        self._board.post(key, value)

    def get(self, key: str) -> bytes:
        self.wait([key])
        return self._known[key]

    def wait(self, keys: list[str], timeout: timedelta | None = None) -> None:
        deadline = time.monotonic() + _JOIN_SECONDS
        while not all(key in self._known for key in keys):
            if time.monotonic() > deadline:
                raise TimeoutError("another Learner never joined")
            time.sleep(0.01)
            self._known = self._board.posted()


class GlooTeam:
    """A process group of its own, not torch's global one, so that threads can be members too."""

    def __init__(self, rank: int, size: int, host: str, board: Board) -> None:
        self.rank = rank
        self.size = size
        gloo: Any = dist.ProcessGroupGloo
        options = gloo._Options()
        # By default gloo listens on whatever the host name resolves to.
        options._devices = [gloo.create_device(hostname=host)]
        options._timeout = _PEER_TIMEOUT
        self._store = _BoardStore(board)  # gloo does not keep the Python object alive
        self._group = gloo(self._store, rank, size, options)

    def sum_(self, tensor: Tensor) -> None:
        _finish(self._group.allreduce([tensor]))

    def broadcast_(self, tensor: Tensor) -> None:
        _finish(self._group.broadcast([tensor]))

    def exchange(self, samples: Samples, owners: Indices) -> Samples:
        sent = np.bincount(owners, minlength=self.size)
        ones = np.ones(self.size, np.int64)
        received = self._all_to_all(sent, ones, ones)
        keys, values, weights = samples.take(np.argsort(owners, kind="stable"))
        # One message, in words of four bytes.
        packed = np.hstack(
            [keys.view(np.int32), values.view(np.int32), weights.view(np.int32)[:, None]]
        )
        words = 2 * keys.shape[1]
        keys, values, weights = np.hsplit(self._all_to_all(packed, sent, received), [words, -1])
        return Samples(
            keys.copy().view(np.uint64),
            values.copy().view(np.float32),
            weights[:, 0].copy().view(np.float32),
        )

    def _all_to_all(self, rows: Any, sent: Indices, received: Indices) -> Any:
        result = np.empty((received.sum(), *rows.shape[1:]), rows.dtype)
        work = self._group.alltoall_base(
            torch.from_numpy(result), torch.from_numpy(rows), received.tolist(), sent.tolist()
        )
        _finish(work)
        return result


def _finish(work: Any) -> None:
    try:
        work.wait()
    except RuntimeError as error:
        raise TrainingError(f"a Learner was lost, perhaps for lack of memory: {error}") from None
