"""Measure what teams of 2 to 16 Learners send, and model their efficiency on more cores.

docs/clusters.md explains the model.

python -m experiments.scaling holdem
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import torch

from cfr.algorithms.algorithm import warm_up
from chief.backends.local_ray import local_ray
from chief.placement import local_layout
from chief.settings import RunSettings
from experiments.traffic import Traffic, measure_traffic, on_a_team
from sdcfr.inputs.config import load_plan
from workers.teams import RING_FROM

# Assumed, not measured: the network between nodes.
LATENCY, NODE_BYTES_A_SECOND, CORES_A_NODE = 1e-4, 1.25e9, 32
_MEASURED, _MODELLED = (2, 4, 8, 16), (2, 16, 64, 256)


class Costs(NamedTuple):
    """Seconds on this machine."""

    message: float
    byte: float
    call: float  # the driver's, to one Learner


class Idler:
    def nothing(self) -> None:
        pass


def seconds_each(work: Callable[[], object], repeats: int) -> float:
    work()
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - started) / repeats


def measure_costs() -> Costs:
    def swap(length: int) -> float:
        return on_a_team(2, lambda team: seconds_each(lambda: team.sum_(torch.zeros(length)), 300))[
            0
        ]

    message, length = swap(1), RING_FROM // 8
    byte = (swap(length) - message) / (4 * length)
    layout = local_layout(RunSettings(iterations=1, learners=2))
    with local_ray(layout, patience=120) as backend:
        pair = [backend.spawn(Idler, name="idler", place=place) for place in layout.places]
        calls = seconds_each(
            lambda: backend.gather([one.submit(Idler.nothing) for one in pair * 128]), 5
        )
    return Costs(message, byte, calls / 256)


def lost_seconds(traffic: Traffic, costs: Costs, learners: int, players: int) -> dict[str, float]:
    """Of an iteration, by cause."""
    nodes = math.ceil(learners / CORES_A_NODE)
    rounds, crossing = math.ceil(math.log2(learners)), math.ceil(math.log2(nodes))
    shared_byte = CORES_A_NODE / NODE_BYTES_A_SECOND  # when all of a node's Learners send at once

    def summing(size: int) -> float:
        if size >= RING_FROM:  # one link of the ring leaves each node
            steps = 2 * (learners - 1) * costs.message + 2 * (nodes - 1) * LATENCY
            return steps + 2 * size * (costs.byte + (nodes > 1) / NODE_BYTES_A_SECOND)
        return rounds * (costs.message + size * costs.byte) + crossing * (
            LATENCY + size * shared_byte
        )

    row_byte = costs.byte + (1 - 1 / nodes) * shared_byte
    # Blom's estimate of the largest of so many normal draws.
    slowest = NormalDist().inv_cdf((learners - 0.375) / (learners + 0.25))
    return {
        "waiting": slowest * traffic.spread,
        "sums": sum(map(summing, traffic.sums)),
        "rows": traffic.exchanges * (learners - 1) * costs.message + traffic.row_bytes * row_byte,
        "calls": players * learners * costs.call,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=["holdem"])
    presets, costs = parser.parse_args().presets, measure_costs()
    print(json.dumps({"microseconds": {name: 1e6 * one for name, one in costs._asdict().items()}}))
    for preset in presets:
        plan = load_plan(preset)
        warm_up(game := plan.env.build(), plan.algorithm)
        measured = {size: measure_traffic(plan, size) for size in _MEASURED}
        for size, traffic in measured.items():
            facts = {"messages": round(traffic.messages), "megabytes": round(traffic.sent / 1e6, 2)}
            print(json.dumps({"preset": preset, "learners": size} | facts))
        for size in _MODELLED:
            traffic = measured[min(size, max(measured))]
            lost = lost_seconds(traffic, costs, size, game.players)
            total = traffic.work + sum(lost.values())
            shares = {cause: round(seconds / total, 2) for cause, seconds in lost.items()}
            model = {"efficiency": round(traffic.work / total, 2), "lost_to": shares}
            print(json.dumps({"preset": preset, "modelled_learners": size} | model))


if __name__ == "__main__":
    main()
