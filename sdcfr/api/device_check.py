"""Whether a device learns what the CPU does, and how fast each of them is."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from cfr.algorithms.settings import AlgorithmSettings, Devices
from cfr.networks.spec import SavedNetwork
from chief.placement import local_layout
from chief.settings import Plan
from games.common.errors import UsageError
from games.game import Floats
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.game_spec import parse_game
from sdcfr.inputs.yaml_source import Setting, read_mapping
from sdcfr.results import DeviceResult, DeviceSpeed
from sdcfr.terminal.task_display import show_tasks
from workers.learner import Learner

_TOLERANCE = 1e-2  # of a change; rounding gives far less, and a fault far more
_TIMED_ITERATIONS = 3
# Whole batches and plain steps, as devices draw batches differently and Adam magnifies rounding.
_ROWS = {"advantage": {"steps": 3, "batch": 10**5, "optimizer": "sgd"}}
_BLOCKS = {"sampler": {"name": "block", "traversals": 8}}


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
    error = float(np.max([_weights_error(devices), _gradient_error(devices)]))
    name = torch.cuda.get_device_name() if "cuda" in devices else devices.fitting
    return DeviceResult(name, error < _TOLERANCE, error, *speeds)


def _speed(plan: Plan, devices: Devices) -> DeviceSpeed:
    learner, seconds, fitting = Learner(plan.env, plan.algorithm, plan.run.seed, devices), 0.0, 0.0
    learner.warm_up()
    for iteration in range(1, _TIMED_ITERATIONS + 1):
        for player in range(plan.env.build().players):
            started = time.perf_counter()
            fitting += learner.update(player, iteration).fit_seconds
            seconds += time.perf_counter() - started
    return DeviceSpeed((seconds - fitting) / _TIMED_ITERATIONS, fitting / _TIMED_ITERATIONS)


def _weights_error(devices: Devices) -> float:
    cpu, device = _twins(_ROWS, devices)
    before = _flat(cpu.algorithm.current(0))
    expected, found = (_flat(one.update(0, 3).fit.network) for one in (cpu, device))
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected - before))


def _gradient_error(devices: Devices) -> float:
    """With blocks, the reported loss is the size of the gradient."""
    expected, found = (one.update(0, 3).fit.loss for one in _twins(_BLOCKS, devices))
    return abs(found / expected - 1)


def _twins(settings: dict[str, Any], devices: Devices) -> tuple[Learner, Learner]:
    """A Learner that has trained a little on the CPU, and its copy on the device."""
    task = parse_game("nl_leduc(stack=5)"), AlgorithmSettings(**settings), 0
    cpu, device = Learner(*task), Learner(*task, devices)
    for iteration in (1, 2):
        for player in (0, 1):
            cpu.update(player, iteration)
    for player in (0, 1):
        device.restore(player, 2, [cpu.algorithm.snapshot(player)])
    return cpu, device


def _flat(network: SavedNetwork) -> Floats:
    return np.concatenate([values.ravel() for values in network.weights.values()])
