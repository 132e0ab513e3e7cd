"""A team whose members each have a GPU of their own. What is on the CPU still goes by gloo.

Ray shows a Learner its own GPU alone. If a member is lost, torch's watchdog or the driver ends the
others' processes, which frees their GPUs, so the group is never shut down by hand.
"""

import os
from typing import Any

import psutil
import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import PrefixStore

from workers.gloo_team import PEER_TIMEOUT, GlooTeam, connected
from workers.rendezvous import Rendezvous


class NcclTeam(GlooTeam):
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
        options._timeout = PEER_TIMEOUT
        self._nccl = nccl(PrefixStore("nccl", self._store), rank, size, options)
        with connected():  # now, as NCCL would otherwise connect in the middle of the first fit
            self._nccl.eager_connect_single_device(
                torch.device("cuda", torch.cuda.current_device())
            )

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
