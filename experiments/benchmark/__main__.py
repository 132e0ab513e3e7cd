"""Measure sdcfr beside OpenSpiel, and write benchmark.json and the plots. Linux only.

It takes about three hours on a machine that does nothing else. Name some parts to run only those:
their results replace the ones in the folder, and the others' stay.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from experiments.benchmark import baselines, convergence, machine, parallel, plots, speed, start_up

# Each takes the share of its usual time that it may use.
PARTS: dict[str, Callable[[float], dict[str, Any]]] = {
    "start_up": start_up.measure,
    "speed": speed.measure,
    "parallel": parallel.measure,
    "leduc": convergence.leduc,
    "baselines": baselines.measure,
    "fhp": partial(convergence.flop_holdem, "fhp"),
    "fhp_raw_cards": partial(convergence.flop_holdem, "fhp_raw_cards"),
    "fhp_cores": convergence.flop_holdem_by_cores,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}, plots")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"), metavar="FOLDER")
    parser.add_argument("--share", type=float, default=1.0, help="of the time: 0.05 for a trial")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, "plots"}:
        parser.error(f"there is no part {min(unknown)}: choose from {', '.join(PARTS)}, plots")
    if not 0 < options.share <= 1:
        parser.error("--share must be above 0 and at most 1")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: machine.CORES])

    options.out.mkdir(parents=True, exist_ok=True)
    file = options.out / "benchmark.json"
    results = json.loads(file.read_text()) if file.exists() else {}
    for name, measure in PARTS.items():
        if name in (options.parts or PARTS):
            print(f"Measuring {name}", file=sys.stderr)
            cores = len(os.sched_getaffinity(0))
            facts = {"processor": machine.processor(), "cores": cores, "share": options.share}
            results[name] = facts | _rounded(measure(options.share))
            file.write_text(json.dumps(results, indent=1) + "\n")
    plots.write(results, options.out)
    print(json.dumps(results))


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_rounded, value))
    return float(f"{value:.4g}") if isinstance(value, float) else value


if __name__ == "__main__":
    main()
