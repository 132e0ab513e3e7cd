"""The memory and cores that this process may use, which a container or a SLURM job can limit.

A limit binds on the process's own control group and on any above it. Version 2 has one tree, and
version 1 a tree for each controller.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

USABLE_SHARE = 0.9  # of the free memory, for a solve: its walks and its file need the rest
_MEMBERSHIP, _MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def machine_memory() -> int:
    return min([psutil.virtual_memory().total, *memory_limits()])


def free_memory() -> int:
    """What this process could still take."""
    room = machine_memory() - psutil.Process().memory_info().rss
    return min(room, psutil.virtual_memory().available)


def memory_limits() -> list[int]:
    """In bytes."""
    found = [*_numbers("", "memory.max"), *_numbers("memory", "memory.limit_in_bytes")]
    return [limit for (limit,) in found]


def cpu_quotas() -> list[int]:
    """In whole cores."""
    found = [*_numbers("", "cpu.max"), *_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return [quota // period for quota, period in found if quota > 0]


def _numbers(controller: str, *files: str) -> Iterator[list[int]]:
    for group in _groups(controller):
        with suppress(OSError, ValueError):  # without a limit, it says "max"
            texts = ((_MOUNT / controller / group / file).read_text() for file in files)
            yield [int(word) for text in texts for word in text.split()]


def _groups(controller: str) -> list[Path]:
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                return [own, *own.parents]
    return []
