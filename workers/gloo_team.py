"""A team of Learners over torch.distributed's gloo, bound to one given address."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import PrefixStore

from cfr.samples import Samples
from cfr.team import Solo, Team
from games.common.errors import LostError
from games.game import Indices
from workers.rendezvous import JOIN_SECONDS, Rendezvous, RendezvousStore

# A peer may be far behind. The driver notices a frozen one sooner; this is for a cut between them.
PEER_TIMEOUT = timedelta(hours=1)
RING_FROM = 2**20  # bytes: from here on, bandwidth counts for more than the number of messages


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
        options._timeout = timedelta(seconds=JOIN_SECONDS)
        self._store = RendezvousStore(rendezvous)  # gloo does not keep the Python object alive
        with connected():
            self._group = gloo(PrefixStore(name, self._store), rank, size, options)
        self._group.set_timeout(PEER_TIMEOUT)

    def leave_fitting_to(self, count: int, own: Team | None) -> None:
        """`own` is the fitters' team, if this member is in it and they are several."""
        self.fitters, self.fitting = count, own or Solo()

    def sum_(self, tensor: Tensor) -> None:
        with _on_host(tensor) as here, connected():
            if here.nbytes < RING_FROM:
                self._sum_by_doubling(here)
            else:
                self._group.allreduce([here]).wait()

    def broadcast_(self, tensor: Tensor) -> None:
        with _on_host(tensor) as here, connected():
            self._group.broadcast([here]).wait()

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
        with connected():
            self._group.alltoall_base(
                torch.from_numpy(result), torch.from_numpy(rows), received.tolist(), sent.tolist()
            ).wait()
        return result


@contextmanager
def connected() -> Iterator[None]:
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
