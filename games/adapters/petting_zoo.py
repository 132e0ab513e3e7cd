"""PettingZoo's environments as games, with a seat for each of their `possible_agents`.

An agent sees its observation and counts its own moves. The moves of all would tell it too much.
"""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from games.adapters.environment import (
    DEFAULT_LIMIT,
    MAX_LIMIT,
    EnvironmentGame,
    SeatSpaces,
    StateT,
    clock,
    options_and_limit,
)
from games.adapters.parameters import FreeParameters
from games.adapters.spaces import Actions, Observations
from games.adapters.zoo_names import own_environment
from games.common.errors import BrokenGameError, UsageError, blaming_the_game, missing_extra, raised
from games.game import Floats, Game, Keys

try:
    from pettingzoo import AECEnv, ParallelEnv, aec_registry, parallel_registry
except ImportError:
    raise missing_extra("a PettingZoo environment", "pettingzoo") from None

_MAKERS = ("parallel_env", "env", "raw_env")  # the first can show nobody a move of the same step


@cache
def make_pettingzoo(name: str, parameters: FreeParameters) -> Game:
    with blaming_the_game():
        maker = _from_registry(name) if own_environment(name) else _from_module(name)
        # `env` and `parallel_env` usually pass all on to `raw_env`, which has their spelling.
        inner = getattr(sys.modules.get(name.partition(":")[0]), "raw_env", maker)
        keywords = [*inspect.signature(inner).parameters, *inspect.signature(maker).parameters]
        options, limit = options_and_limit(parameters, keywords)
    try:
        first = maker(**options)
    except Exception as error:
        raise UsageError(f"PettingZoo cannot make {name}: {raised(error, 'it')}") from None
    return from_environment(partial(maker, **options), options, limit, first)


def _from_registry(name: str) -> Callable[..., Any]:
    known = {own_environment(id): spec for id, spec in (aec_registry | parallel_registry).items()}
    family = name.partition(".")[0]
    if name not in known:
        others = sorted(one for one in known if one and one.startswith(family))
        raise UsageError(f"PettingZoo has no {name}. It has {', '.join(others)}")
    try:
        return pkgutil.resolve_name(known[name].entry_point)
    except ImportError as error:
        advice = f"Install it with: pip install 'pettingzoo[{family}]'"
        raise UsageError(f"{name} needs more of PettingZoo: {error}. {advice}") from None


def _from_module(name: str) -> Callable[..., Any]:
    module_name, _, chosen = name.partition(":")
    if module_name.endswith(".py"):
        raise UsageError("name a module without .py, or a class in a file as FILE.py:Class")
    try:
        module = import_module(module_name)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"cannot import {module_name}: {error}. Is it on PYTHONPATH? PettingZoo's own"
            " environments have names such as classic.tictactoe_v3"
        ) from None
    for one in [chosen] if chosen else _MAKERS:
        if callable(maker := getattr(module, one, None)):
            return maker
    raise UsageError(
        f"{module_name} has no {chosen or ' or '.join(_MAKERS)}. Name the function or class that"
        " makes the environment, as in pettingzoo:MODULE:NAME"
    )


@blaming_the_game()
def from_environment(
    make: Callable[[], Any], options: Mapping[str, Any], limit: Any, first: Any
) -> Game:
    """`make` gives environments like `first`, with these options."""
    if not isinstance(first, AECEnv | ParallelEnv):
        raise UsageError(f"{type(first).__name__} is neither an AECEnv nor a ParallelEnv")
    if not getattr(first, "possible_agents", None):
        raise UsageError("the environment must list its possible_agents, as each needs a seat")
    if limit is None:  # ours must not come before the environment's own
        cycles = options.get("max_cycles") or getattr(first.unwrapped, "max_cycles", None)
        limit = int(np.clip(cycles or 0, DEFAULT_LIMIT, MAX_LIMIT))
    return (TurnBasedGame if isinstance(first, AECEnv) else ParallelGame)(make, limit, first)


class ZooGame(EnvironmentGame[StateT]):
    def __init__(self, make: Callable[[], Any], limit: Any, first: Any) -> None:
        self.agents = list(first.possible_agents)
        self._seat_of = {agent: seat for seat, agent in enumerate(self.agents)}
        seen = [first.observation_space(agent) for agent in self.agents]
        actions = [Actions(first.action_space(agent)) for agent in self.agents]
        seats = list(map(SeatSpaces, map(Observations, seen), actions))
        super().__init__(make, limit, first, seats)
        self.env_actions = {agent: actions[seat].listed for agent, seat in self._seat_of.items()}
        self._parts = [set(one.spaces if isinstance(one, spaces.Dict) else ()) for one in seen]
        # A mask from beside the observation may tell what the observation does not.
        self._mask_size = 0 if all("action_mask" in one for one in self._parts) else self.actions
        self._seen_features = max(seat.observations.feature_size for seat in seats)
        self.feature_size = self._seen_features + self._mask_size + 6
        self._introduction = (
            f"This is the PettingZoo environment {first}. You see your agent's name, its"
            f" observation, and after @ its moves so far. {inspect.getdoc(first.unwrapped) or ''}"
        )

    def introduction(self) -> str:
        return self._introduction

    def observe(self, agent: Any, observation: Any, steps: int, mask: Any = None) -> Keys:
        """The [1, K] key of an observation that comes after so many of that agent's own moves."""
        steps = min(steps, self.horizon - 1)
        return self.as_keys([self._key(self._seat(agent), observation, steps, mask)])

    def features(self, keys: Keys) -> Floats:
        numbers, seats = self.numbers(keys), self.seats(keys)
        seen = np.zeros((len(keys), self._seen_features), np.float32)
        for seat in np.unique(seats).tolist():
            own, rows = self._spaces[seat].observations, seats == seat
            seen[rows, : own.feature_size] = own.features(numbers[rows, : own.size])
        # An environment does not say when it will truncate, so the moves made count too.
        made, horizon = numbers[:, -1:], self.horizon
        clocks = *clock(made, horizon), *clock(horizon - made, horizon)
        return np.hstack([seen, self.legal(keys)[:, : self._mask_size], *clocks], dtype=np.float32)

    def describe(self, keys: Keys) -> list[str]:
        spots = zip(self.seats(keys), super().describe(keys), strict=True)
        return [f"{self.agents[seat]}: {spot}" for seat, spot in spots]

    def parse(self, spots: Sequence[str]) -> Keys:
        keys, names = [], list(map(str, self.agents))
        for name, _, rest in (spot.rpartition(":") for spot in spots):
            if name.strip() not in names:
                raise UsageError(f"a spot begins with an agent and a colon: {', '.join(names)}")
            keys.append(self._parse(names.index(name.strip()), rest))
        return self.as_keys(keys)

    def _seat(self, agent: Any) -> int:
        if agent not in self._seat_of:
            raise BrokenGameError(f"the agent {agent!r} is not among the possible_agents")
        return self._seat_of[agent]

    def _key(self, seat: int, observation: Any, steps: int, mask: Any) -> bytes:
        # PettingZoo lets a space describe just the inner part of such a dict.
        if (
            isinstance(observation, dict)
            and "observation" in observation.keys() - self._parts[seat]
        ):
            mask = observation.get("action_mask") if mask is None else mask
            observation = observation["observation"]
        return super()._key(seat, observation, steps, mask)

    def _pay(self, rewards: Mapping[Any, float], earned: Floats) -> None:
        for agent, reward in rewards.items():
            earned[self._seat(agent)] += reward

    def _begun(self, state: StateT | None) -> StateT:
        if state is None:
            raise BrokenGameError("an episode needs an agent who acts, and reset left none")
        return state


class AgentsTurn(NamedTuple):
    env: Any
    steps: list[int]  # by seat
    seat: int
    key: bytes


class TurnBasedGame(ZooGame[AgentsTurn]):
    def _reset(self, env: Any, seed: int) -> AgentsTurn:
        env.reset(seed=seed)
        return self._begun(self._next_turn(env, [0] * self.players))

    def _advance(self, state: AgentsTurn, action: int, earned: Floats) -> AgentsTurn | None:
        env, steps, seat, _ = state
        env.step(self._spaces[seat].actions.listed[action])
        self._pay(env.rewards, earned)
        steps[seat] += 1
        return self._next_turn(env, steps)

    def _next_turn(self, env: Any, steps: list[int]) -> AgentsTurn | None:
        while env.agents:
            agent = env.agent_selection
            if not (env.terminations[agent] or env.truncations[agent]):
                if steps[seat := self._seat(agent)] == self.horizon:
                    return None
                seen, mask = env.observe(agent), env.infos[agent].get("action_mask")
                return AgentsTurn(env, steps, seat, self._key(seat, seen, steps[seat], mask))
            env.step(None)
            if agent in env.agents:
                raise BrokenGameError(f"step(None) must remove {agent!r}, who is done, from agents")
        return None


class JointStep(NamedTuple):
    """The agents choose one after another, at keys that were all made before the first chose."""

    env: Any
    steps: list[int]  # by seat
    waiting: list[tuple[int, bytes]]  # seats and their keys
    chosen: dict[Any, Any]  # by agent

    @property
    def key(self) -> bytes:
        return self.waiting[0][1]


class ParallelGame(ZooGame[JointStep]):
    def _reset(self, env: Any, seed: int) -> JointStep:
        seen, infos = env.reset(seed=seed)
        return self._begun(self._next_step(env, [0] * self.players, env.agents, seen, infos))

    def _advance(self, state: JointStep, action: int, earned: Floats) -> JointStep | None:
        env, steps, ((seat, _), *waiting), chosen = state
        chosen[self.agents[seat]] = self._spaces[seat].actions.listed[action]
        steps[seat] += 1
        if waiting:
            return JointStep(env, steps, waiting, chosen)
        seen, rewards, ended, truncated, infos = env.step(chosen)
        self._pay(rewards, earned)
        live = [agent for agent in env.agents if not (ended.get(agent) or truncated.get(agent))]
        return self._next_step(env, steps, live, seen, infos)

    def _next_step(
        self,
        env: Any,
        steps: list[int],
        agents: Sequence[Any],
        seen: Mapping[Any, Any],
        infos: Mapping[Any, Any],
    ) -> JointStep | None:
        waiting = []
        for agent in agents:
            if steps[seat := self._seat(agent)] == self.horizon:
                return None
            mask = infos.get(agent, {}).get("action_mask")
            waiting.append((seat, self._key(seat, seen[agent], steps[seat], mask)))
        return JointStep(env, steps, waiting, {}) if waiting else None
