"""Whether a device learns what the CPU does, and how fast each of them is."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from cfr.algorithms.settings import AlgorithmSettings, Devices
from cfr.networks.building import load_network
from chief.placement import local_layout
from chief.settings import Plan
from games.common.errors import UsageError
from games.game import Doubles
from games.tree import build_tree
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.game_spec import parse_game
from sdcfr.inputs.yaml_source import Setting, read_mapping
from sdcfr.results import DeviceResult, DeviceSpeed
from sdcfr.terminal.task_display import show_tasks
from workers.learner import Learner

_TOLERANCE = 1e-2  # of a change; rounding gives far less, and a fault far more
# Where principal axes tie, rounding picks others, and moves the step by a percent or two.
_WIDER_TOLERANCES = dict.fromkeys(("heads", "histories", "blocks", "hedge"), 0.1)
_TIMED_ITERATIONS = 3
_GAME = "nl_leduc(stack=5)"
_FIT = {"steps": 3, "batch": 10**5, "learning_rate": 1e-3}  # devices draw smaller batches apart
_EPISODES = {"name": "outcome", "traversals": 200, "baseline": _FIT}
_BLOCKS = {"name": "block", "traversals": 8}
# Every method, and every optimiser.
_TRIALS: dict[str, dict[str, Any]] = {
    "sgd": {"advantage": _FIT | {"optimizer": "sgd", "learning_rate": 1e-2}},
    "ridge": {"advantage": _FIT | {"ridge": 0.1}},
    "outcome": {"sampler": _EPISODES, "advantage": _FIT},
    "histories": {
        "sampler": _EPISODES | {"baseline": _FIT | {"history": True}},
        "regret": {"name": "hedge"},
        "advantage": _FIT | {"optimizer": "soap"},
    },
    "heads": {
        "sampler": {"name": "range", "heads": True},
        "advantage": _FIT | {"optimizer": "rotated_adam"},
        "average": {"loss": "cross_entropy"},
    },
    "blocks": {"sampler": _BLOCKS},
    "hedge": {"sampler": _BLOCKS | {"temperature": 0.01}},
    "nfsp": {
        "algorithm": {"name": "nfsp"},
        "sampler": _EPISODES,
        "advantage": _FIT,
        "average": _FIT | {"loss": "cross_entropy"},
    },
    "mmd": {"algorithm": {"name": "mmd"}, "sampler": _EPISODES, "advantage": _FIT},
}


def check_device(config: str | None, overrides: Iterable[Setting]) -> DeviceResult:
    plan = load_plan(config or "holdem", given := list(overrides))
    if not any(setting.key.partition(".")[0] == "device" for setting in given):
        plan = load_plan(config or "holdem", [*given, *read_mapping({"device": "cuda"})])
    if plan.run.address != "local":
        raise UsageError("check-device tests this machine: run it on a node, with address=local")
    alone = plan.run.model_copy(update={"learners": 1})
    return compare(replace(plan, run=alone), local_layout(alone).devices)


def compare(plan: Plan, devices: Devices) -> DeviceResult:
    with show_tasks() as report:
        plan.env.build().prepare(report)
        report("Training a few iterations on the CPU, and then on the device.", 0)
    speeds = _speed(plan, Devices()), _speed(plan, devices)
    errors = {trial: update_error(trial, devices) for trial in _TRIALS}
    agrees = all(errors[trial] < _WIDER_TOLERANCES.get(trial, _TOLERANCE) for trial in errors)
    name = torch.cuda.get_device_name() if "cuda" in devices else devices.fitting
    return DeviceResult(name, agrees, float(np.max(list(errors.values()))), *speeds)


def _speed(plan: Plan, devices: Devices) -> DeviceSpeed:
    learner, seconds, fitting = Learner(plan.env, plan.algorithm, plan.run.seed, devices), 0.0, 0.0
    learner.warm_up()
    for iteration in range(1, _TIMED_ITERATIONS + 1):
        for player in range(plan.env.build().players):
            started = time.perf_counter()
            fitting += learner.update(player, iteration).fit_seconds
            seconds += time.perf_counter() - started
    return DeviceSpeed((seconds - fitting) / _TIMED_ITERATIONS, fitting / _TIMED_ITERATIONS)


def update_error(trial: str, devices: Devices) -> float:
    """By the networks' outputs, as Adam magnifies rounding in weights that have no effect."""
    settings, game = AlgorithmSettings(**_TRIALS[trial]), parse_game(_GAME).build()
    keys = build_tree(game).keys
    keys = keys[game.seats(keys) == 0]

    def outputs(learner: Learner) -> Doubles:
        networks = [learner.algorithm.current(0)]
        if not settings.method.fits_average:  # an update moves it too
            networks.append(learner.average(0, 3).network)
        found = [load_network(game, network).outputs_at_infosets(keys) for network in networks]
        return np.stack(found)[:, game.legal(keys)].astype(np.float64)

    cpu, device = _twins(settings, devices)
    before = outputs(cpu)
    for learner in (cpu, device):
        learner.update(0, 3)
    expected, found = outputs(cpu), outputs(device)
    errors, changes = (np.linalg.norm(one - expected, axis=1) for one in (found, before))
    return float(np.max(errors / np.maximum(changes, 1e-30)))


def _twins(settings: AlgorithmSettings, devices: Devices) -> tuple[Learner, Learner]:
    """A Learner that has trained a little on the CPU, and its copy on the device."""
    task = parse_game(_GAME), settings, 0
    cpu, device = Learner(*task), Learner(*task, devices)
    for iteration in (1, 2):
        for player in (0, 1):
            cpu.update(player, iteration)
    for player in (0, 1):
        device.restore(player, 2, [cpu.algorithm.snapshot(player)])
    return cpu, device
