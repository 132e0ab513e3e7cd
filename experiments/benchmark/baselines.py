"""Our NFSP and mirror descent beside OpenSpiel's agents, each for a minute on one core."""

import tempfile
from typing import Any

from open_spiel.python.algorithms.exploitability import exploitability

import sdcfr
from experiments.benchmark import peer_agents
from experiments.benchmark.machine import one_core

_PEER_LOSSES = ("a2c", "rpg")


def measure(share: float) -> dict[str, Any]:
    """In mA/g, by OpenSpiel's own best response."""
    results = {
        game: {algorithm: _ours(game, algorithm, share) for algorithm in ("nfsp", "mmd")}
        for game in ("kuhn", "leduc")
    }
    curves = {"nfsp": peer_agents.nfsp_curve(60 * share)}
    curves |= {loss: peer_agents.policy_gradient_curve(loss, 60 * share) for loss in _PEER_LOSSES}
    return results | {"openspiel_on_leduc": curves}


def _ours(game: str, algorithm: str, minutes: float) -> dict[str, float]:
    settings: dict[str, Any] = {"backend": "inline", "learners": 1, "eval.share": 0}
    with tempfile.TemporaryDirectory() as run, one_core():
        sdcfr.train(game, out=run, quiet=True, algorithm=algorithm, minutes=minutes, **settings)
        twins = {
            name: sdcfr.load(f"{run}:{name}").to_openspiel() for name in ("average", "current")
        }
    return {name: 1000 * exploitability(twin.game, twin) for name, twin in twins.items()}
