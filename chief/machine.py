"""How much memory this machine has."""

from contextlib import suppress
from pathlib import Path

import psutil

PROCESS_BYTES = 330 * 2**20  # Python with torch and numba


def machine_memory() -> int:
    limits = [psutil.virtual_memory().total]
    for file in ("memory.max", "memory/memory.limit_in_bytes"):  # a container's, by cgroup version
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", file).read_text()))
    return min(limits)


def free_memory() -> int:
    """What this process could still take."""
    room = machine_memory() - psutil.Process().memory_info().rss
    return min(room, psutil.virtual_memory().available)
