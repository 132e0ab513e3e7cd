"""Run `sdcfr train`, and add the peak memory of all its processes to its JSON. Linux only.

python experiments/peak_memory.py holdem --out runs/holdem
"""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

_SECONDS_A_LOOK = 2


def memory_of(root: psutil.Process) -> int:
    """Proportional set size, so that shared libraries and tables count once."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def train_watched(arguments: Sequence[str]) -> dict[str, Any]:
    command = [sys.executable, "-m", "sdcfr", "train", *arguments, "--json"]
    started, peak = time.monotonic(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as training:
        root = psutil.Process(training.pid)
        while training.poll() is None:
            peak = max(peak, memory_of(root))
            time.sleep(_SECONDS_A_LOOK)
        output, _ = training.communicate()
    if training.returncode:
        sys.exit(training.returncode)
    seconds = round(time.monotonic() - started)
    return json.loads(output) | {"peak_gib": round(peak / 2**30, 2), "command_seconds": seconds}


if __name__ == "__main__":
    print(json.dumps(train_watched(sys.argv[1:])))
