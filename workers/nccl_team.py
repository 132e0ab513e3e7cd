"""A team whose members each have a GPU of their own. What is on the CPU still goes by gloo."""

import os
from typing import Any

import psutil
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import PrefixStore

from workers.gloo_team import PEER_TIMEOUT, GlooTeam, connected
from workers.rendezvous import Rendezvous


class NcclTeam(GlooTeam):
    def __init__(self, rank: int, size: int, host: str, rendezvous: Rendezvous) -> None:
        super().__init__(rank, size, host, rendezvous)
        for name, addresses in psutil.net_if_addrs().items():
            if any(entry.address == host for entry in addresses):
                os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={name}")  # or NCCL picks its own
        nccl: Any = getattr(dist, "ProcessGroupNCCL")  # noqa: B009 - CUDA builds alone have it
        options = nccl.Options()
        options._timeout = PEER_TIMEOUT
        self._nccl = nccl(PrefixStore("nccl", self._store), rank, size, options)

    def sum_(self, tensor: Tensor) -> None:
        if tensor.is_cpu:
            return super().sum_(tensor)
        with connected():
            self._nccl.allreduce([tensor]).wait()

    def broadcast_(self, tensor: Tensor) -> None:
        if tensor.is_cpu:
            return super().broadcast_(tensor)
        with connected():
            self._nccl.broadcast([tensor]).wait()
