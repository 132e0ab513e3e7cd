"""Teams of Learners over torch.distributed, each member bound to one given address."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Protocol

import numpy as np
import psutil
import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import PrefixStore, Store

from cfr.samples import Samples
from cfr.team import Solo, Team
from games.common.errors import LostError
from games.game import Indices

_JOIN_SECONDS = 300
# A peer may be far behind. The driver notices a frozen one sooner; this is for a cut between them.
_PEER_TIMEOUT = timedelta(hours=1)
RING_FROM = 2**20  # bytes: from here on, bandwidth counts for more than the number of messages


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
        deadline, pause = time.monotonic() + _JOIN_SECONDS, 0.01
        while not self.check(keys):
            if time.monotonic() > deadline:
                raise LostError("another Learner never joined")
            time.sleep(pause)
            pause = min(1.0, 1.5 * pause)  # hundreds may be asking
            news = self._rendezvous.posted(self._seen)
            self._seen += len(news)
            self._known.update(news)


class GlooTeam:
    """A process group of its own, not torch's global one, so that threads can be members too."""

    def __init__(
        self, rank: int, size: int, host: str, rendezvous: Rendezvous, name: str = "all"
    ) -> None:
        self.rank = rank
        self.size = self.fitters = size
        self.fitting: Team = self
        gloo: Any = dist.ProcessGroupGloo
        options = gloo._Options()
        # By default gloo listens on whatever the host name resolves to.
        options._devices = [gloo.create_device(hostname=host)]
        options._timeout = timedelta(seconds=_JOIN_SECONDS)
        self._store = RendezvousStore(rendezvous)  # gloo does not keep the Python object alive
        with _connected():
            self._group = gloo(PrefixStore(name, self._store), rank, size, options)
        self._group.set_timeout(_PEER_TIMEOUT)

    def leave_fitting_to(self, count: int, own: Team | None) -> None:
        """`own` is the fitters' team, if this member is in it and they are several."""
        self.fitters, self.fitting = count, own or Solo()

    def sum_(self, tensor: Tensor) -> None:
        with _on_host(tensor) as here, _connected():
            if here.nbytes < RING_FROM:
                self._sum_by_doubling(here)
            else:
                self._group.allreduce([here]).wait()

    def broadcast_(self, tensor: Tensor) -> None:
        with _on_host(tensor) as here, _connected():
            self._group.broadcast([here]).wait()

    def exchange(self, samples: Samples, owners: Indices) -> Samples:
        sent = np.bincount(owners, minlength=self.size)
        ones = np.ones(self.size, np.int64)
        received = self._all_to_all(sent, ones, ones)
        keys, values, weights = samples.take(np.argsort(owners, kind="stable"))
        # One message, in words of four bytes.
        packed = np.column_stack([part.view(np.int32) for part in (keys, values, weights)])
        words = 2 * keys.shape[1]
        keys, values, weights = np.hsplit(self._all_to_all(packed, sent, received), [words, -1])
        return Samples(
            keys.copy().view(np.uint64),
            values.copy().view(np.float32),
            weights[:, 0].copy().view(np.float32),
        )

    def _sum_by_doubling(self, tensor: Tensor) -> None:
        """Partners swap sums: 8 rounds for 256 members, where gloo's own ring takes 510.

        Partners add the same two numbers, so all members end with the same bits.
        """
        group, rank, paired = self._group, self.rank, 1 << (self.size.bit_length() - 1)
        if rank >= paired:
            group.send([tensor], rank - paired, 0).wait()
            group.recv([tensor], rank - paired, 0).wait()
            return
        theirs, guest = torch.empty_like(tensor), rank + paired
        if guest < self.size:
            group.recv([theirs], guest, 0).wait()
            tensor += theirs
        for partner in (rank ^ (1 << bit) for bit in range(paired.bit_length() - 1)):
            for work in (group.recv([theirs], partner, 0), group.send([tensor], partner, 0)):
                work.wait()
            tensor += theirs
        if guest < self.size:
            group.send([tensor], guest, 0).wait()

    def _all_to_all(self, rows: Any, sent: Indices, received: Indices) -> Any:
        result = np.empty((received.sum(), *rows.shape[1:]), rows.dtype)
        with _connected():
            self._group.alltoall_base(
                torch.from_numpy(result), torch.from_numpy(rows), received.tolist(), sent.tolist()
            ).wait()
        return result


@contextmanager
def _connected() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].rpartition("] ")[2].partition(". ")[0]
        raise LostError(f"a Learner could not reach another ({cause})") from error


@contextmanager
def _on_host(tensor: Tensor) -> Iterator[Tensor]:
    here = tensor.cpu()
    yield here
    if here is not tensor:
        tensor.copy_(here)


class NcclTeam(GlooTeam):
    """Its members each have a GPU of their own. What is on the CPU still goes by gloo.

    Ray shows a Learner its own GPU alone. If a member is lost, torch's watchdog or the driver ends
    the others' processes, which frees their GPUs, so the group is never shut down by hand.
    """

    def __init__(
        self, rank: int, size: int, host: str, rendezvous: Rendezvous, name: str = "all"
    ) -> None:
        super().__init__(rank, size, host, rendezvous, name)
        for interface, addresses in psutil.net_if_addrs().items():
            if any(entry.address == host for entry in addresses):
                os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={interface}")  # or NCCL picks one
        # Its thread would poll our store, and write files after a loss.
        os.environ.setdefault("TORCH_NCCL_DUMP_ON_TIMEOUT", "0")
        nccl: Any = getattr(dist, "ProcessGroupNCCL")  # noqa: B009 - CUDA builds alone have it
        options = nccl.Options()
        options._timeout = _PEER_TIMEOUT
        self._nccl = nccl(PrefixStore("nccl", self._store), rank, size, options)
        gpu = torch.device("cuda", torch.cuda.current_device())
        with _connected():  # now, as NCCL would otherwise connect in the middle of the first fit
            self._nccl.eager_connect_single_device(gpu)

    def sum_(self, tensor: Tensor) -> None:
        if tensor.is_cpu:
            return super().sum_(tensor)
        with _connected():
            self._nccl.allreduce([tensor]).wait()

    def broadcast_(self, tensor: Tensor) -> None:
        if tensor.is_cpu:
            return super().broadcast_(tensor)
        with _connected():
            self._nccl.broadcast([tensor]).wait()
