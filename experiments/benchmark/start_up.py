"""Median seconds until a command answers, with warm caches."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

_SDCFR = [sys.executable, "-m", "sdcfr"]
_REPEATS, _STARTS = 5, 3


def measure(share: float) -> dict[str, Any]:
    seconds = {
        "help": _until_exit(["--help"], 0),
        "config_error": _until_exit(["train", "leduc", "sampler.travesals=9"], 2),
    }
    for game in ("leduc", "fhp"):
        _until_the_first_iteration(game, "backend=inline", "learners=1")  # fills the caches
        starts = [_until_the_first_iteration(game) for _ in range(_STARTS)]
        seconds[f"first_iteration_of_{game}"] = statistics.median(starts)
    return seconds


def _until_exit(arguments: list[str], status: int) -> float:
    seconds = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        ended = subprocess.run([*_SDCFR, *arguments], capture_output=True, text=True, check=False)
        seconds.append(time.perf_counter() - started)
        if ended.returncode != status:
            raise RuntimeError(ended.stderr)
    return statistics.median(seconds)


def _until_the_first_iteration(*arguments: str) -> float:
    """From the command to the first progress line, which comes once that iteration is done."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*_SDCFR, "train", *arguments, "--out", str(Path(folder, "run"))]
        started, said = time.perf_counter(), []
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as training:
            for line in training.stderr or ():
                if line.startswith("iteration 1,"):
                    seconds = time.perf_counter() - started
                    training.terminate()
                    training.communicate()
                    return seconds
                said.append(line)
    raise RuntimeError("".join(said))
