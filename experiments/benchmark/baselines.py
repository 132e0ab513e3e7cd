"""Our NFSP and mirror descent beside OpenSpiel's agents, each for a minute on one core."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import tabular_policy_from_callable
from open_spiel.python.pytorch import nfsp, policy_gradient

import sdcfr
from experiments.benchmark.machine import one_core
from experiments.benchmark.peers import GAMES, Curve, timed_curve

_PEER_LOSSES = ("a2c", "rpg")


# Those of OpenSpiel's own example for Leduc.
_NFSP_EXAMPLE = {
    "hidden_layers_sizes": [128],
    "reservoir_buffer_capacity": 2_000_000,
    "anticipatory_param": 0.1,
    "replay_buffer_capacity": 200_000,
    "update_target_network_every": 19_200,
    "discount_factor": 1.0,
    "epsilon_decay_duration": 20_000_000,
    "epsilon_start": 0.06,
    "epsilon_end": 0.001,
}


def measure(share: float) -> dict[str, Any]:
    """In mA/g, by OpenSpiel's own best response."""
    results = {
        game: {algorithm: _ours(game, algorithm, share) for algorithm in ("nfsp", "mmd")}
        for game in ("kuhn", "leduc")
    }
    curves = {"nfsp": nfsp_curve(60 * share)}
    curves |= {loss: policy_gradient_curve(loss, 60 * share) for loss in _PEER_LOSSES}
    return results | {"openspiel_on_leduc": curves}


def _ours(game: str, algorithm: str, minutes: float) -> dict[str, float]:
    settings: dict[str, Any] = {"backend": "inline", "learners": 1, "eval.share": 0}
    with tempfile.TemporaryDirectory() as run, one_core():
        sdcfr.train(game, out=run, quiet=True, algorithm=algorithm, minutes=minutes, **settings)
        twins = {
            name: sdcfr.load(f"{run}:{name}").to_openspiel() for name in ("average", "current")
        }
    return {name: 1000 * exploitability(twin.game, twin) for name, twin in twins.items()}


def nfsp_curve(seconds: float) -> Curve:
    return _curve(lambda *sizes: nfsp.NFSP(*sizes, **_NFSP_EXAMPLE), seconds)


def policy_gradient_curve(loss: str, seconds: float) -> Curve:
    """With the class's defaults."""
    return _curve(lambda *sizes: policy_gradient.PolicyGradient(*sizes, loss_str=loss), seconds)


def _curve(make: Callable[[int, int, int], Any], seconds: float) -> Curve:
    np.random.seed(0)  # noqa: NPY002 - the agents draw from it
    torch.manual_seed(0)
    env = rl_environment.Environment(GAMES["leduc"])
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    agents = [make(seat, *sizes) for seat in range(2)]

    def play_episode() -> None:
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
        for agent in agents:
            agent.step(step)

    def measure() -> float:
        table = tabular_policy_from_callable(env.game, lambda state: _played(agents, state))
        return 1000 * exploitability(env.game, table)

    with one_core():
        return timed_curve(play_episode, measure, seconds, points=2)


def _played(agents: Sequence[Any], state: Any) -> dict[int, float]:
    seat, legal = state.current_player(), state.legal_actions()
    seen = {
        "current_player": seat,
        "info_state": {seat: state.information_state_tensor()},
        "legal_actions": {seat: legal},
    }
    agent, step = agents[seat], rl_environment.TimeStep(seen, None, None, None)
    is_nfsp = isinstance(agent, nfsp.NFSP)
    with agent.temp_mode_as(nfsp.MODE.AVERAGE_POLICY) if is_nfsp else nullcontext():
        probabilities = agent.step(step, is_evaluation=True).probs
    return {action: float(probabilities[action]) for action in legal}
