"""Whether a long run slows down or grows: each quarter of it beside the others.

python experiments/long_run.py
"""

import argparse
import json
import statistics
import tempfile
from typing import Any

import sdcfr
from experiments.benchmark.runs import logged

# The same work in every iteration, and memories that are full early on.
STEADY: dict[str, Any] = {
    "sampler": {"schedule": [[0, 1]]},
    "average": {"memory": 50_000},
    "eval": {"share": 0},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=2000)
    parser.add_argument("--learners", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = {"every": max(1, options.iterations // 20)}
        sdcfr.train("leduc", out=folder, checkpoint=checkpoint, **STEADY, **vars(options))
        iterations = logged(folder, "seconds/fit")
    length = len(iterations) // 4
    for start in range(0, 4 * length, length):
        part = iterations[start : start + length]
        quarter = {
            "up_to": part[-1]["iteration"],
            "ms_an_iteration": 1000 * (part[-1]["seconds"] - part[0]["seconds"]) / (length - 1),
        }
        for name in ("resident_mib/learner_0", "resident_mib/chief"):
            quarter[name] = statistics.median(line[name] for line in part if name in line)
        print(json.dumps({name: round(value, 1) for name, value in quarter.items()}))


if __name__ == "__main__":
    main()
