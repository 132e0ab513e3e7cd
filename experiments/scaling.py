"""A model of an iteration's time on many Learners, from costs measured on two cores.

Beside the model's figure for two Learners stands a real run's. docs/clusters.md has the formula.

python experiments/scaling.py holdem_by_decision
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from cfr.algorithms.deep_cfr import DeepCfr
from chief.actors import ChiefLink
from chief.backends.addresses import LOOPBACK
from chief.backends.local_ray import local_ray
from chief.chief import Chief
from chief.placement import local_layout
from chief.run_folder import RunFolder
from experiments.benchmark.runs import iterate
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping
from workers.gloo_team import GlooTeam

# Assumed, not measured: what a network adds to loopback.
LATENCY, BYTES_A_SECOND = 1e-4, 1.25e9
ITERATIONS = 8


class Costs(NamedTuple):
    """Seconds, for one player's update."""

    divided: float  # traversal, merging, and the rows of the steps
    undivided: float  # what the steps cost however small their batch
    swap: float  # one round of an all-reduce of the network
    ring: float  # the same by gloo's own all-reduce, for comparison
    message: float  # the smallest between two Learners
    call: float  # the driver's, to one Learner


class Member:
    def join(self, rank: int, rendezvous: ChiefLink) -> None:
        self._team = GlooTeam(rank, 2, LOOPBACK, rendezvous)

    def sum_seconds(self, length: int, ring: bool) -> float:
        tensor, team = torch.zeros(length), self._team
        add = (lambda one: team._group.allreduce([one]).wait()) if ring else team.sum_
        return seconds_each(lambda: add(tensor), 300)

    def nothing(self) -> None:
        pass


def seconds_each(work: Callable[[], object], repeats: int) -> float:
    work()
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - started) / repeats


def iteration_seconds(preset: str, **overrides: Any) -> float:
    _, lines = iterate(preset, overrides | {"iterations": ITERATIONS})
    return lines[-1]["seconds"] / ITERATIONS


def talking_seconds(preset: str, parameters: int) -> list[float]:
    layout = local_layout(load_plan(preset, read_mapping({"learners": 2})).run)
    with local_ray(layout, patience=120) as backend:
        rendezvous = ChiefLink(
            backend.spawn(Chief, RunFolder(Path("unused")), 2, name="rendezvous")
        )
        pair = [backend.spawn(Member, name="member", place=place) for place in layout.places]
        backend.gather([one.submit(Member.join, rank, rendezvous) for rank, one in enumerate(pair)])
        sums = [
            backend.gather([one.submit(Member.sum_seconds, *task) for one in pair])[0]
            for task in ((parameters, False), (parameters, True), (1, False))
        ]
        calls = seconds_each(
            lambda: backend.gather([one.submit(Member.nothing) for one in pair * 128]), 5
        )
    return [*sums, calls / 256]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", nargs="?", default="holdem_by_decision")
    preset = parser.parse_args().preset
    plan = load_plan(preset)
    game, fit = plan.env.build(), plan.algorithm.advantage
    parameters = len(DeepCfr(game, plan.algorithm, seed=0).networks[0].flat)

    def tiny_steps(steps: int) -> float:
        tiny = {"sampler.traversals": 50, "advantage.batch": 4, "advantage.steps": steps}
        return iteration_seconds(preset, **tiny) / game.players

    undivided = tiny_steps(fit.steps + 1) - tiny_steps(1)
    divided = iteration_seconds(preset) / game.players - undivided
    costs = Costs(divided, undivided, *talking_seconds(preset, parameters))

    def model(learners: int, work: float, network: bool = True) -> float:
        swap = costs.swap + network * (LATENCY + 4 * parameters / BYTES_A_SECOND)
        message = costs.message + network * LATENCY
        sums = math.ceil(math.log2(learners)) * (fit.steps / fit.sync * swap + 5 * message)
        each = 2 * (learners - 1) * costs.message + learners * costs.call
        return game.players * (work * costs.divided / learners + costs.undivided + sums + each)

    result = {
        "milliseconds": {name: round(1000 * cost, 3) for name, cost in costs._asdict().items()},
        "two_learners_here": {
            "model": round(model(2, 1, network=False), 2),
            "measured": round(iteration_seconds(preset, learners=2, backend="ray"), 2),
        },
        "same_work": {n: round(model(n, 1), 2) for n in (1, 4, 16, 64, 256)},
        "work_times_learners": {n: round(model(n, n), 2) for n in (1, 4, 16, 64, 256)},
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
