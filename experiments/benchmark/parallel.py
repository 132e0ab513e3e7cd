"""More Learners for the same work, and more work for one Learner."""

import math
import statistics
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np

from cfr.networks.building import choose_spec, make_network
from cfr.policies.profile import strategy_of_rows
from cfr.samplers.registry import make_sampler
from cfr.samplers.sampler import Sampler, Walk
from experiments.benchmark import machine
from experiments.benchmark.runs import iterate
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping

_ROUNDS = 2
_ITERATIONS = 10
# The frontier is full at the smaller size too, or its memory would have room to grow.
_TENFOLD: dict[str, tuple[str, dict[str, Any], int]] = {
    "fhp_heads": ("fhp_heads", {"sampler.frontier": 4096}, 128),
    "fhp_external": ("fhp", {"sampler": "external", "sampler.frontier": 4096}, 5000),
}


def measure(share: float) -> dict[str, Any]:
    rounds = math.ceil(share * _ROUNDS)
    learners = {preset: _speed_up(preset, rounds) for preset in ("fhp", "holdem")}
    with machine.one_core():
        tenfold = {name: _tenfold(*case, rounds=rounds + 1) for name, case in _TENFOLD.items()}
    return {"learners": learners, "ten_times_the_traversals": tenfold}


def _speed_up(preset: str, rounds: int) -> dict[str, Any]:
    one, two, inline, apart = np.mean([_paces(preset) for _ in range(rounds)], axis=0).tolist()
    return {
        "seconds_an_iteration": [one, two],
        "two_learners": one / two,
        # The most that this machine allows: cores that share their units fall short of 2.
        "two_separate_runs": 2 * inline / apart,
    }


def _paces(preset: str) -> list[float]:
    """Of one Learner and of two on Ray, and of one inline: alone, and beside another run."""
    pace, each = partial(_pace, preset), load_plan(preset).algorithm.sampler.traversals
    # With blocks, each Learner takes all the traversals, so one alone needs twice as many.
    alone = {"backend": "ray", "learners": 1, "sampler": "block", "sampler.traversals": 2 * each}
    paces = [pace(alone), pace({"backend": "ray", "learners": 2}), pace({})]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        return [*paces, statistics.mean(pool.map(pace, [{}, {}]))]


def _pace(preset: str, overrides: dict[str, Any]) -> float:
    """Seconds an iteration, from the second on. The schedule is held at its start."""
    fixed = {"iterations": _ITERATIONS, "sampler.schedule": [[0, 1]]}
    _, (first, *_, last) = iterate(preset, fixed | overrides)
    return (last["seconds"] - first["seconds"]) / (_ITERATIONS - 1)


def _tenfold(
    config: str, overrides: dict[str, Any], traversals: int, rounds: int
) -> dict[str, list[float]]:
    """The two sizes take turns, as a shared machine's speed drifts."""
    counts = traversals, 10 * traversals
    seconds: dict[int, list[float]] = {count: [] for count in counts}
    for count in [counts[0], counts[1], counts[0]] * rounds:
        sized = {"sampler.traversals": count, "iterations": 1, "advantage.steps": 1}
        seconds[count].append(iterate(config, overrides | sized)[0].seconds.traverse)
    return {
        "traversal_seconds": [statistics.mean(seconds[count]) for count in counts],
        "frontier_mib": [_frontier_bytes(config, overrides, count) / 2**20 for count in counts],
    }


def _frontier_bytes(config: str, overrides: dict[str, Any], count: int) -> int:
    """The most that a sampler's arrays take at once, when its samples are thrown away."""
    plan, rng = load_plan(config, read_mapping(overrides)), np.random.default_rng(0)
    game, settings = plan.env.build(), plan.algorithm
    sampler = make_sampler(game, settings.sampler)
    assert isinstance(sampler, Sampler)
    network = make_network(game, choose_spec(sampler.rows, None, settings.advantage.hidden))
    walk = Walk(0, count, partial(strategy_of_rows, networks=[network] * game.players), rng)
    tracemalloc.start()
    try:
        sampler.sample_regrets(walk, lambda _: None, lambda _: None)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
