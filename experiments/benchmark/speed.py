"""Traversal and fitting on one core, each beside OpenSpiel's PyTorch Deep CFR."""

import math
import statistics
import time
from functools import partial
from typing import Any

import numpy as np

from cfr.algorithms.deep_cfr import DeepCfr
from cfr.fitting.fit import Fitter
from cfr.fitting.losses import slack_errors
from cfr.networks.layered import LayeredNetwork
from cfr.team import Solo
from experiments.benchmark import machine, peers
from experiments.benchmark.runs import iterate
from sdcfr.inputs.config import load_plan

_ROUNDS, _SECONDS = 2, 4  # the two sides take turns, so that a busy machine slows both alike
_STEPS = 200
# Leduc gets the peer's network. The others keep their presets', which are at least as large.
_EXTERNAL: dict[str, dict[str, Any]] = {
    "leduc": {"advantage.hidden": [64, 64, 64]},
    "fhp": {"sampler": "external", "sampler.traversals": 20_000},
    "holdem": {"sampler": "external"},
}


def measure(share: float) -> dict[str, Any]:
    seconds = share * _SECONDS
    with machine.one_core():
        rates: dict[str, Any] = {game: _beside_the_peer(game, seconds) for game in _EXTERNAL}
        return {
            "decisions_per_second": rates,
            # Every hand at every betting decision, reached or not: no match for the peer's count.
            "fhp_decisions_per_second_with_heads": _decisions_per_second("fhp_heads", {}, seconds),
            "fitting": _fitting(math.ceil(share * _STEPS)),
        }


def _beside_the_peer(game: str, seconds: float) -> dict[str, float]:
    rounds = [
        (
            _decisions_per_second(game, _EXTERNAL[game], seconds),
            peers.deep_cfr_decisions_per_second(game, seconds),
        )
        for _ in range(_ROUNDS)
    ]
    ours, theirs = map(statistics.mean, zip(*rounds, strict=True))
    return {"sdcfr": ours, "openspiel": theirs}


def _decisions_per_second(game: str, overrides: dict[str, Any], seconds: float) -> float:
    """The time includes the networks and writing to the memories, and leaves out fitting."""
    run = iterate(game, overrides | {"minutes": seconds / 60})
    return run.decisions / run.seconds.traverse


def _fitting(steps: int) -> dict[str, float]:
    """The advantage fit of `fhp_heads`, features included, on hands that are all different."""
    plan, rng = load_plan("fhp_heads"), np.random.default_rng(0)
    algorithm = DeepCfr(plan.env.build(), plan.algorithm, seed=0)
    for iteration in (1, 2, 3):
        algorithm.update(0, iteration)
        algorithm.update(1, iteration)
    samples = algorithm.averaging.memories[0].contents().merged()
    samples = samples._replace(weights=np.ones_like(samples.weights))

    settings = plan.algorithm.advantage.model_copy(update={"steps": steps, "passes": 0})
    network = algorithm.networks[0].reset(rng)
    assert isinstance(network, LayeredNetwork)
    assert settings.slack
    fitter = Fitter(network, settings, Solo(), partial(slack_errors, settings.slack))
    rows = network.rows
    started = time.perf_counter()
    fitter.fit(rows, samples, rng)
    rate = steps * settings.batch / (time.perf_counter() - started)
    # A multiply and an add for each weight: forwards, for its gradient, and for its input's.
    first, *later = (weight.numel() for weight, _ in network.dense_layers(network.named))
    return {
        "samples_per_second": rate,
        "decisions_a_sample": rows.decisions_a_row,
        "gflops": rate * (4 * first + 6 * sum(later)) / 1e9,
        "peak_gflops": machine.peak_gflops(),
        "openspiel_samples_per_second": peers.deep_cfr_samples_per_second(
            settings.hidden, settings.batch, steps
        ),
    }
