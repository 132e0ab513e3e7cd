"""The machine that the figures belong to."""

import os
import platform
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

CORES = 2  # a larger machine is held to its first two


def processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


@contextmanager
def one_core() -> Iterator[None]:
    cores, threads = os.sched_getaffinity(0), torch.get_num_threads()
    os.sched_setaffinity(0, {min(cores)})
    torch.set_num_threads(1)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
        torch.set_num_threads(threads)


def peak_gflops() -> float:
    """Of the fastest among some large float32 matrix products."""
    left, right, product = torch.rand(3, 1024, 1024)
    seconds = []
    for _ in range(40):
        started = time.perf_counter()
        torch.mm(left, right, out=product)
        seconds.append(time.perf_counter() - started)
    return 2 * len(left) ** 3 / min(seconds) / 1e9
