"""More Learners for the same work, and more work for one Learner."""

import math
import statistics
import tempfile
import tracemalloc
from functools import partial
from typing import Any

import numpy as np

from cfr.networks.building import choose_spec, make_network
from cfr.policies.network_policies import strategy_of_rows
from cfr.samplers.registry import make_sampler
from cfr.samplers.sampler import Sampler, Walk
from experiments.benchmark import machine
from experiments.benchmark.runs import PausedRun, iterate, paused_runs, take_turn
from games.game import Doubles
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping

_ROUNDS = 2
_TURNS = 30
# The frontier is full at the smaller size too, or its memory would have room to grow.
_TENFOLD: dict[str, tuple[str, dict[str, Any], int]] = {
    "fhp_heads": ("fhp_heads", {"sampler.frontier": 4096}, 128),
    "fhp_external": ("fhp", {"sampler": "external", "sampler.frontier": 4096}, 5000),
}


def measure(share: float) -> dict[str, Any]:
    turns, rounds = math.ceil(share * _TURNS), 1 + math.ceil(share * _ROUNDS)
    learners = {preset: _speed_up(preset, turns) for preset in ("fhp", "holdem")}
    with machine.one_core():
        tenfold = {name: _tenfold(*case, rounds=rounds) for name, case in _TENFOLD.items()}
    return {"learners": learners, "ten_times_the_traversals": tenfold}


def _speed_up(preset: str, turns: int) -> dict[str, Any]:
    """From the second iteration on, with the schedule held at its start.

    Each Learner walks as many blocks as one does alone. Blocks shrink with the steps that a run
    has taken, so one Learner with twice the steps would have lighter work than two.
    """
    inline = {"backend": "inline", "learners": 1, "eval.share": 0, "sampler.schedule": [[0, 1]]}
    on_ray = [inline | {"backend": "ray", "learners": count} for count in (1, 2)]
    with tempfile.TemporaryDirectory() as folder:
        cases = {f"{folder}/{index}": one for index, one in enumerate(on_ray + 3 * [inline])}
        with paused_runs(preset, cases) as runs:
            for together in turns * [runs[:1], runs[1:2], runs[2:3], runs[3:]]:
                take_turn(*together)
    one, two, alone, *apart = (_per_iteration(run, "seconds") for run in runs)
    few, many = (_per_iteration(run, "schedule/decisions_so_far").sum() for run in runs[:2])
    return {
        "seconds_an_iteration": [one.mean(), two.mean()],
        "two_learners": 2 * one.sum() / two.sum(),
        "two_learners_by_decisions": many / few * one.sum() / two.sum(),
        "quartiles_over_turns": np.quantile(2 * one / two, [0.25, 0.5, 0.75]).tolist(),
        # The most that this machine allows: cores that share their units fall short of 2.
        "two_separate_runs": 2 * alone.mean() / np.mean(apart),
    }


def _per_iteration(run: PausedRun, total: str) -> Doubles:
    return np.diff([metrics[total] for metrics in run.iterations])


def _tenfold(
    config: str, overrides: dict[str, Any], traversals: int, rounds: int
) -> dict[str, list[float]]:
    """The two sizes take turns, as a shared machine's speed drifts."""
    counts = traversals, 10 * traversals
    seconds: dict[int, list[float]] = {count: [] for count in counts}
    for count in [counts[0], counts[1], counts[0]] * rounds:
        sized = {"sampler.traversals": count, "iterations": 1, "advantage.steps": 1}
        seconds[count].append(iterate(config, overrides | sized).seconds.traverse)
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
