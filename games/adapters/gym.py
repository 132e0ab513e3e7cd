"""A Gymnasium environment as a game of one player.

The steps left are part of what the player sees, so a time limit is an end like any other, and
what is maximised is exactly an episode's return.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator

from games.adapters.environment import EnvironmentGame, SeatSpaces, clock, options_and_limit
from games.adapters.parameters import FreeParameters
from games.adapters.spaces import Actions, Observations
from games.common.errors import UsageError
from games.game import Floats, Keys
from games.outlaw.registration import register_outlaw

Env = gymnasium.Env[Any, Any]


class Running(NamedTuple):
    env: Env
    steps: int
    key: bytes


@cache
def make_gym(name: str, parameters: FreeParameters) -> "GymGame":
    register_outlaw()
    options, limit = options_and_limit(parameters, _keywords(name))
    # Each of hundreds of copies would repeat the checker's warnings, and the game counts steps.
    make = partial(gymnasium.make, name, max_episode_steps=-1, disable_env_checker=True, **options)
    try:
        first = make()
    except gymnasium.error.UnregisteredEnv as error:
        advice = "If a module registers it, write gym:MODULE:ID"
        raise UsageError(f"Gymnasium has no {name}: {error} {advice}") from None
    except ModuleNotFoundError as error:
        raise UsageError(f"Gymnasium cannot make {name}: {error} Is it on PYTHONPATH?") from None
    except Exception as error:
        raise UsageError(f"Gymnasium cannot make {name}: {error}") from None
    registered = first.unwrapped.spec and gymnasium.registry.get(first.unwrapped.spec.id)
    usual = registered.max_episode_steps if registered else None
    return GymGame(make, usual if limit is None else limit, first)


def _keywords(name: str) -> list[str]:
    """As the environment spells them. If it cannot be found, making it will say why."""
    module, _, name = name.rpartition(":")
    with suppress(Exception):
        if module:
            import_module(module)
        maker: Any = gymnasium.spec(name).entry_point
        maker = load_env_creator(maker) if isinstance(maker, str) else maker
        return list(inspect.signature(maker).parameters) if maker else []
    return []


class GymGame(EnvironmentGame[Running]):
    fingerprint_version = 2  # the first had other seeds

    def __init__(self, make: Callable[[], Env], limit: Any, first: Env | None = None) -> None:
        first = first or make()
        self._introduction = (
            f"This is the Gymnasium environment {type(first.unwrapped).__name__}. You see its"
            f" observation, and after @ the steps taken. {inspect.getdoc(first.unwrapped) or ''}"
        )
        actions = Actions(first.action_space)
        self._observations = Observations(first.observation_space)
        self._asks_for_masks = first.has_wrapper_attr("action_masks")
        self.env_actions, self.feature_size = actions.listed, self._observations.feature_size + 3
        super().__init__(make, limit, first, [SeatSpaces(self._observations, actions)])

    def introduction(self) -> str:
        return self._introduction

    def observe(self, observation: Any, steps: int, mask: Any = None) -> Keys:
        """The [1, K] key of an observation that comes after so many steps of its episode."""
        return self.as_keys([self._key(0, observation, min(steps, self.horizon - 1), mask)])

    def features(self, keys: Keys) -> Floats:
        numbers = self.numbers(keys)
        left = clock(self.horizon - numbers[:, -1:], self.horizon)
        return np.hstack([self._observations.features(numbers[:, :-1]), *left], dtype=np.float32)

    def parse(self, spots: Sequence[str]) -> Keys:
        return self.as_keys([self._parse(0, spot) for spot in spots])

    def _reset(self, env: Env, seed: int) -> Running:
        return self._running(env, 0, *env.reset(seed=seed))

    def _advance(self, state: Running, action: int, earned: Floats) -> Running | None:
        seen, earned[0], ended, truncated, info = state.env.step(self.env_actions[action])
        if ended or truncated or state.steps + 1 == self.horizon:
            return None
        return self._running(state.env, state.steps + 1, seen, info)

    def _running(self, env: Env, steps: int, observation: Any, info: Mapping[str, Any]) -> Running:
        mask = info.get("action_mask")
        if mask is None and self._asks_for_masks:
            mask = env.get_wrapper_attr("action_masks")()
        return Running(env, steps, self._key(0, observation, steps, mask))
