"""Which node each Learner runs on, and with which devices."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cfr.algorithms.settings import Devices
from cfr.parallel import usable_cores
from chief.machine import LOOPBACK, room_for_learners
from chief.settings import RunSettings
from games.common.errors import UsageError
from workers.settings import TeamShape

# A variable of the environment with a node's id, so that runs which start together keep apart.
FIRST_NODE = "SDCFR_FIRST_NODE"


class ComputeNode(NamedTuple):
    id: str
    host: str
    cpus: int  # that are free
    gpus: int
    memory: int | None = None  # None for this machine's


class Placement(NamedTuple):
    node: ComputeNode
    gpu: float  # its share of one


@dataclass(frozen=True)
class Layout:
    places: Sequence[Placement]  # by Learner, and first those with a GPU
    devices: Devices

    @property
    def by_node(self) -> Counter[ComputeNode]:
        return Counter(place.node for place in self.places)

    @property
    def team(self) -> TeamShape:
        size, on_gpu = len(self.places), [place.gpu for place in self.places if place.gpu]
        if self.devices.fitting != "cuda":
            return TeamShape(size, size, nccl=False)
        return TeamShape(size, len(on_gpu), nccl=min(on_gpu) == 1)  # it refuses two on one GPU

    def without_gpus(self) -> "Layout":
        return Layout([place._replace(gpu=0.0) for place in self.places], Devices())

    def devices_at(self, place: Placement) -> Devices:
        return self.devices if place.gpu else Devices()


class ShortfallError(UsageError):
    """The nodes lack what the run asks for."""


def lay_out(run: RunSettings, nodes: Sequence[ComputeNode], *, shrink: bool = False) -> Layout:
    """Nodes are filled in their order. With `shrink`, as many Learners as there is room for."""
    devices = _devices(run, nodes)
    on_gpu = "cuda" in devices
    if shared := on_gpu and run.device.shared:
        nodes = [node for node in nodes if node.gpus]
    # One Learner for each GPU comes first. If they are shared, so do the later rounds.
    slots = sorted(
        (turn // node.gpus if shared else int(not on_gpu or turn >= node.gpus), index)
        for index, node in enumerate(nodes)
        for turn in range(node.cpus)
    )
    wanted = len(slots) if run.learners == "auto" else run.learners
    if not slots or (wanted > len(slots) and not shrink):
        raise ShortfallError(
            f"learners={run.learners} needs a free CPU for each Learner, and the cluster has"
            f" {len(slots)}{' beside GPUs' if shared else ''}"
        )
    if not shared:
        places = [Placement(nodes[index], float(not later)) for later, index in slots[:wanted]]
        return Layout(places, devices)
    places = []
    for index, count in sorted(Counter(index for _, index in slots[:wanted]).items()):
        gpu = 10_000 // math.ceil(count / nodes[index].gpus) / 10_000  # Ray counts in these
        places += [Placement(nodes[index], gpu)] * count
    return Layout(places, devices)


def local_layout(run: RunSettings) -> Layout:
    """A run of its own may have more Learners than the machine has cores."""
    gpus = 0
    if run.device.may_use_gpu:
        import torch

        gpus = torch.cuda.device_count()
    room = room_for_learners(share=0.5)
    cpus = min(usable_cores(), room) if run.learners == "auto" else run.learners
    gpus = min(gpus, 1) if run.backend == "inline" else gpus
    return lay_out(run, [ComputeNode("", LOOPBACK, cpus, gpus)])


def _devices(run: RunSettings, nodes: Sequence[ComputeNode]) -> Devices:
    asked, has_gpu = run.device.asked, any(node.gpus and node.cpus for node in nodes)
    if "cuda" in asked and not _has_cuda_build():
        raise UsageError(
            "the device cuda needs a CUDA build of torch, and this one is for the CPU."
            " Install that build, or set device=cpu"
        )
    if "cuda" in asked and not has_gpu:
        raise ShortfallError("the device cuda needs a GPU, and none is free. Set device=cpu")
    best = "cuda" if has_gpu and "auto" in asked and _has_cuda_build() else "cpu"
    return Devices(*(best if name == "auto" else name for name in asked))


def _has_cuda_build() -> bool:
    import torch

    return bool(torch.backends.cuda.is_built())
