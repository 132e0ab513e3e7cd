"""Run `sdcfr train`, and add the peak memory of all its processes to its JSON. Linux only.

python experiments/peak_memory.py holdem --out runs/holdem
"""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def memory_of(root: psutil.Process) -> int:
    """Proportional set size, so that shared libraries and tables count once."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def main() -> None:
    command = [sys.executable, "-m", "sdcfr", "train", *sys.argv[1:], "--json"]
    started, peak = time.monotonic(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as training:
        root = psutil.Process(training.pid)
        while training.poll() is None:
            peak = max(peak, memory_of(root))
            time.sleep(2)
        output, _ = training.communicate()
    if training.returncode:
        sys.exit(training.returncode)
    whole = {
        "peak_gib": round(peak / 2**30, 2),
        "command_seconds": round(time.monotonic() - started),
    }
    print(json.dumps(json.loads(output) | whole))


if __name__ == "__main__":
    main()
