"""Many boards: the time and memory of `solve --fast --boards`, and how good the subsets are.

    python -m experiments.benchmark.boards speed [--flops 100]
    python -m experiments.benchmark.boards subsets

Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from cfr.poker.walks.deals import meetings
from experiments.benchmark.machine import CORES, processor
from games.game import Doubles
from games.poker.engine.cards import canonical, deck_of, subsets
from games.poker.engine.hand_rank import sorted_holdings
from games.poker.notation.range_text import read_range
from sdcfr.poker.boards.subsets import FLOPS, weighted_flops
from sdcfr.poker.spot_file import read_spot

_SPOTS = Path(__file__).parents[1] / "spots"
_SIZES = (10, 25, 50, 100, 200)
_HANDS = ("AA", "88", "AKo", "76s")  # each against a whole range, which is the harder test


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmark.boards", description=__doc__)
    parser.add_argument("part", choices=["speed", "subsets"])
    parser.add_argument("--flops", type=int, default=100)
    options = parser.parse_args()
    print(json.dumps(_speed(options.flops) if options.part == "speed" else _subset_errors()))


def _speed(flops: int) -> dict[str, Any]:
    """Memory is that of all the command's processes, at its peak in each fifth of the flops."""
    os.sched_setaffinity(0, cores := sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as folder:
        words = [
            str(_SPOTS / "single_raised.yaml"),
            "--fast",
            f"--boards={flops}",
            f"--out={folder}",
        ]
        started, peaks = time.perf_counter(), [0] * 5
        command = psutil.Popen([sys.executable, "-m", "sdcfr", "solve", *words], stdout=sys.stderr)
        while command.poll() is None:
            fifth = min(4, 5 * len(list(Path(folder).glob("solved/*.json"))) // flops)
            peaks[fifth] = max(peaks[fifth], _bytes_under(command) // 10**6)
            time.sleep(0.5)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, words)
    seconds = round(time.perf_counter() - started, 1)
    facts = {"flops": flops, "cores": len(cores), "processor": processor()}
    return facts | {"seconds": seconds, "peak_mb_by_fifth": peaks}


def _bytes_under(process: psutil.Process) -> int:
    with suppress(psutil.Error):  # one has just ended
        return sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
    return 0


def _subset_errors() -> dict[str, Any]:
    """In points of equity, from the mean of all flops, beside that of as many random flops."""
    spots = [read_spot(str(_SPOTS / f"{name}.yaml")) for name in ("single_raised", "flop", "turn")]
    pairs = [(one.oop, one.ip) for one in spots] + [(hand, spots[0].ip) for hand in _HANDS]
    every, rng = weighted_flops(FLOPS), np.random.default_rng(0)
    tallies = dict(zip(every, _tallies(list(every), pairs), strict=True))

    def equities(weights: dict[int, float]) -> Doubles:
        met, won, lost = np.sum([share * tallies[flop] for flop, share in weights.items()], 0).T
        return 50 + 50 * (won - lost) / met

    def sample(size: int) -> dict[int, float]:
        flops, counts = np.unique(
            rng.choice([*every], size, p=[*every.values()]), return_counts=True
        )
        return dict(zip(flops.tolist(), counts.tolist(), strict=True))

    truth, found = equities(every), {}
    for size in _SIZES:
        ours = abs(equities(weighted_flops(size)) - truth)
        at_random = np.mean([abs(equities(sample(size)) - truth) for _ in range(200)], axis=0)
        found[str(size)] = {
            f"{name}_{kind}": round(float(errors[part].mean()), 3)
            for kind, part in (("ranges", slice(len(spots))), ("hands", slice(len(spots), None)))
            for name, errors in (("subset", ours), ("random", at_random))
        }
    return found


def _tallies(flops: list[int], pairs: list[tuple[str, str]]) -> list[Doubles]:
    """For each flop, [pairs of ranges, 3] their `meetings`, summed over all turns and rivers."""
    holdings = subsets(deck_of(13, 4), 2)
    ranges = [
        [
            np.array([own.get(one, 0) for one in holdings.tolist()], "f")
            for own in map(read_range, pair)
        ]
        for pair in pairs
    ]

    @cache
    def on(board: int) -> Doubles:
        ranked = sorted_holdings(board, holdings)
        return np.array([meetings(holdings, *ranked, *pair) for pair in ranges])

    return [
        np.sum([on(canonical(flop | two)) for two in holdings.tolist() if not two & flop], axis=0)
        for flop in flops
    ]


if __name__ == "__main__":
    main()
