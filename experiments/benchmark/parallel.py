"""More Learners for the same work, and more work for one Learner."""

import math
import statistics
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from arena.pool import SELF_PLAY
from cfr.head_traversal import rows_of
from cfr.network import Network
from experiments.benchmark import machine
from experiments.benchmark.runs import iterate
from sdcfr.config import load_plan
from sdcfr.yaml_source import read_mapping
from workers.seating import Seating

_ITERATIONS, _ROUNDS = 12, 2
# The frontier is full at the smaller size too, or its memory would have room to grow.
_TENFOLD: dict[str, tuple[str, dict[str, Any], int]] = {
    "fhp": ("fhp", {"sampler.frontier": 4096}, 128),
    "fhp_external": ("fhp", {"sampler": "external", "sampler.frontier": 4096}, 5000),
}


def measure(share: float) -> dict[str, Any]:
    iterations = 1 + math.ceil(share * _ITERATIONS)
    rounds = [_learners(iterations) for _ in range(math.ceil(share * _ROUNDS))]
    seconds = {name: statistics.mean(one[name] for one in rounds) for name in rounds[0]}
    with machine.one_core():
        tenfold = {name: _tenfold(*case) for name, case in _TENFOLD.items()}
    return {
        "seconds_an_iteration": seconds,
        "two_learners": seconds["one_learner"] / seconds["two_learners"],
        # Two cores that share their arithmetic units, as hyperthreads do, fall well short of 2.
        "two_separate_runs": 2 * seconds["one_learner"] / seconds["beside_another_run"],
        "ten_times_the_traversals": tenfold,
    }


def _learners(iterations: int) -> dict[str, float]:
    seconds = {
        name: _seconds_an_iteration({"iterations": iterations, "backend": "ray", "learners": count})
        for name, count in (("one_learner", 1), ("two_learners", 2))
    }
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        apart = pool.map(_seconds_an_iteration, [{"iterations": iterations}] * 2)
        return seconds | {"beside_another_run": statistics.mean(apart)}


def _seconds_an_iteration(overrides: dict[str, Any]) -> float:
    _, lines = iterate("fhp", overrides)
    return (lines[-1]["seconds"] - lines[0]["seconds"]) / (len(lines) - 1)


def _tenfold(config: str, overrides: dict[str, Any], traversals: int) -> dict[str, list[float]]:
    seconds, mebibytes = [], []
    for count in (traversals, 10 * traversals):
        sized = overrides | {"sampler.traversals": count, "sampler.schedule": [[0, 1]]}
        run, _ = iterate(config, sized | {"iterations": 2, "advantage.steps": 1})
        seconds.append(run.seconds.traverse)
        mebibytes.append(_frontier_bytes(config, sized, count) / 2**20)
    return {"traversal_seconds": seconds, "frontier_mib": mebibytes}


def _frontier_bytes(config: str, overrides: dict[str, Any], count: int) -> int:
    """The most that a sampler's arrays take at once, when its samples are thrown away."""
    plan, rng = load_plan(config, read_mapping(overrides)), np.random.default_rng(0)
    game, settings = plan.env.build(), plan.algorithm
    network = Network(rows_of(game, settings.sampler), settings.advantage.hidden).reset(rng)
    seating = Seating(game, settings.sampler, SELF_PLAY)
    (match,) = seating.matches(0, count, [network] * game.players, None, rng, rng)
    tracemalloc.start()
    try:
        match.sampler.sample_regrets(count, lambda _: None, lambda _: None)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
