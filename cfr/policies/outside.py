"""Players from outside: a Python function, or an OpenSpiel policy."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from cfr.policies.from_openspiel import from_openspiel
from cfr.policies.function import FunctionPolicy
from cfr.policies.policy import Policy
from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.game import Game, Report


def is_outsider(player: object) -> bool:
    return callable(player) or hasattr(player, "action_probabilities")


class Outsider(NamedTuple):
    thing: Any  # the function or policy, or the `CodeFile` that has it

    @property
    def name(self) -> str:
        thing = self.thing
        return (
            thing.name
            if isinstance(thing, CodeFile | Policy)
            else getattr(thing, "__name__", type(thing).__name__)
        )

    def load(self, game: Game, report: Report) -> Policy:
        thing = self.thing
        if isinstance(thing, Policy):
            return thing
        if isinstance(thing, CodeFile):
            thing = thing.load("function or policy")
        if isinstance(thing, type) or not is_outsider(thing):
            found = "a class: pass an instance" if callable(thing) else type(thing).__name__
            raise UsageError(
                f"{self.name} must be a function f(features, legal) or an OpenSpiel policy, and it"
                f" is {found}"
            )
        if not hasattr(thing, "action_probabilities"):
            game.prepare(report)
            return FunctionPolicy(game, self.name, thing)
        return from_openspiel(game, self.name, thing, report)


def behaviour(policy: Policy) -> str:
    """A hash of what it plays along seeded episodes, as it may rest on more than its code."""
    game, rng, digest = policy.game, np.random.default_rng(0), hashlib.sha256()
    states = game.start(rng.random(32 if game.batch_limit else 1024))
    while len(states):
        strategy = policy.at_keys(keys := game.keys(states))
        digest.update(strategy.round(4).tobytes())
        actions = (rng.random(strategy.shape) + game.legal(keys)).argmax(axis=1)
        states, _, done = game.step(states, actions, rng.random(len(keys)))
        states = states[~done]
    return digest.hexdigest()
