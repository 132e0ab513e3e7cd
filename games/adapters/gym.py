"""A Gymnasium environment as a game of one player.

The steps left are part of what the player sees, so a time limit is an end like any other, and
what is maximised is exactly an episode's return.
"""

import inspect
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import load_env_creator

from games.adapters.parameters import FreeParameters, typed
from games.adapters.stepwise import NO_NAME, Packed, object_array
from games.capabilities import Textual
from games.common.errors import BrokenGameError, UsageError, blaming_the_game, require_finite
from games.common.settings import require_no_thousands
from games.game import Doubles, Floats, Indices, Keys, States, Transition
from games.outlaw.registration import register_outlaw

MAX_FEATURES = 20_000
_BOUNDED = 1e6  # wider bounds stand for none

Env = gymnasium.Env[Any, Any]
LIMIT = "max_episode_steps"
MAX_ACTIONS = 4096
_DEFAULT_LIMIT = 1000
_MAX_LIMIT = 10**6
_SEEDS = 2**31  # `np.random.RandomState` takes 32 bits, and simulators in C often 31
_SPOT = re.compile(r"(?P<numbers>[^@|]*)(@\s*(?P<steps>[0-9]{1,9})\s*)?(\|(?P<legal>[0-9\s,]+))?")


class _Leaf(NamedTuple):
    path: tuple[Any, ...]  # into tuples and dicts
    low: Doubles
    high: Doubles
    categorical: bool


class Observations:
    """Categories become one-hot, and bounded numbers are scaled to [-1, 1]."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        leaves = list(_leaves(space, ()))
        self._paths = [leaf.path for leaf in leaves]
        low = np.concatenate([leaf.low for leaf in leaves])
        high = np.concatenate([leaf.high for leaf in leaves])
        categorical = np.concatenate([[leaf.categorical] * len(leaf.low) for leaf in leaves])
        self.size, self._categorical = len(low), categorical.astype(bool)
        self._lowest, self._highest = low[self._categorical], high[self._categorical]
        counts = self._highest - self._lowest + 1
        self._numeric = int((~self._categorical).sum())
        self.feature_size = self._numeric + int(counts.sum())
        if self.feature_size > MAX_FEATURES:
            raise UsageError(
                f"an observation may have {MAX_FEATURES:,} numbers and categories, and this"
                f" environment's has {self.feature_size:,}"
            )
        self._shift = self._numeric + np.cumsum(counts) - counts - self._lowest
        low, high = low[~self._categorical], high[~self._categorical]
        bounded = (low > -_BOUNDED) & (high < _BOUNDED) & (low < high)
        low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
        self._middle, self._radius = (high + low) / 2, (high - low) / 2

    def row(self, observation: Any) -> list[float]:
        numbers: list[float] = []
        for path in self._paths:
            part = observation
            for step in path:
                part = part[step]
            numbers += [part] if isinstance(part, int) else np.ravel(part).tolist()
        if len(numbers) != self.size:
            raise UsageError(f"an observation here has {self.size} numbers, not {len(numbers)}")
        return numbers

    def features(self, rows: Floats) -> Floats:
        features = np.zeros((len(rows), self.feature_size), np.float32)
        features[:, : self._numeric] = (rows[:, ~self._categorical] - self._middle) / self._radius
        categories = rows[:, self._categorical]
        if ((categories < self._lowest) | (categories > self._highest)).any():
            raise UsageError("an observation is outside the environment's observation_space")
        columns: Indices = (categories + self._shift).astype(np.int64)
        np.put_along_axis(features, columns, 1, axis=1)
        return features


def _leaves(space: spaces.Space[Any], path: tuple[Any, ...]) -> Iterator[_Leaf]:
    def leaf(low: Any, high: Any, categorical: bool) -> _Leaf:
        return _Leaf(path, np.ravel(low).astype(float), np.ravel(high).astype(float), categorical)

    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for step, part in parts:
            yield from _leaves(part, (*path, step))
    elif isinstance(space, spaces.Discrete):
        yield leaf(space.start, space.start + space.n - 1, True)
    elif isinstance(space, spaces.MultiDiscrete):
        yield leaf(space.start, space.start + space.nvec - 1, True)
    elif isinstance(space, spaces.MultiBinary):
        yield leaf(np.zeros(space.shape), np.ones(space.shape), False)
    elif isinstance(space, spaces.Box):
        yield leaf(space.low, space.high, False)
    else:
        raise UsageError(f"observations of the kind {type(space).__name__} have no fixed size")


class Running(NamedTuple):
    env: Env
    steps: int
    key: bytes


@cache
def make_gym(name: str, parameters: FreeParameters) -> "GymGame":
    register_outlaw()
    options = {key: typed(value) for key, value in parameters.spelled_as(_keywords(name)).items()}
    require_no_thousands(str(parameters.spelled_as([]).get(LIMIT)))
    limit = options.pop(LIMIT, None)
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


class GymGame(Packed, Textual):
    """An environment is seeded from the start's draw, and then rolls its own dice."""

    players = 1
    can_branch = False
    batch_limit = 250
    fingerprint_version = 2  # the first had other seeds

    def __init__(self, make: Callable[[], Env], limit: Any, first: Env | None = None) -> None:
        self._make, self.horizon = make, _DEFAULT_LIMIT if limit is None else limit
        if type(self.horizon) is not int or not 1 <= self.horizon <= _MAX_LIMIT:
            raise UsageError(f"game.{LIMIT} must be from 1 to {_MAX_LIMIT:,}, not {limit}")
        first = first or make()
        self._idle = [first]
        self._introduction = (
            f"This is the Gymnasium environment {type(first.unwrapped).__name__}. You see its"
            f" observation, and after @ the steps taken. {inspect.getdoc(first.unwrapped) or ''}"
        )
        self.env_actions = _listed_actions(first.action_space)
        self._choices = np.ravel(getattr(first.action_space, "nvec", ())).tolist()
        self.action_names = tuple(" ".join(map(str, np.ravel(one))) for one in self.env_actions)
        self._observations = Observations(first.observation_space)
        self._asks_for_masks = first.has_wrapper_attr("action_masks")
        self.feature_size = self._observations.feature_size + 3
        super().__init__(self._observations.size + 1)

    def introduction(self) -> str:
        return self._introduction

    def observe(self, observation: Any, steps: int, mask: Any = None) -> Keys:
        """The [1, K] key of an observation that comes after so many steps of its episode."""
        return self.as_keys([self._key(observation, min(steps, self.horizon - 1), mask)])

    @blaming_the_game()
    def start(self, draws: Doubles) -> States:
        return object_array([self._reset(int(draw * _SEEDS)) for draw in draws.tolist()])

    @blaming_the_game()
    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        children, rewards = list[Running | None](), np.empty((len(states), 1), np.float32)
        for row, ((env, steps, _), action) in enumerate(zip(states, actions.tolist(), strict=True)):
            seen, rewards[row, 0], ended, truncated, info = env.step(self.env_actions[action])
            if ended or truncated or steps + 1 == self.horizon:
                self._idle.append(env)
                children.append(None)
            else:
                children.append(self._running(env, steps + 1, seen, info))
        require_finite(rewards, "rewards")
        done = np.array([child is None for child in children], bool)
        return Transition(object_array(children), rewards, done)

    def features(self, keys: Keys) -> Floats:
        numbers = self.numbers(keys)
        left = self.horizon - numbers[:, -1:]
        clock = [left / self.horizon, 4 / (4 + left), 32 / (32 + left)]
        return np.hstack([self._observations.features(numbers[:, :-1]), *clock], dtype=np.float32)

    def describe(self, keys: Keys) -> list[str]:
        spots = []
        for (*numbers, steps), legal in zip(self.numbers(keys), self.legal(keys), strict=True):
            seen = " ".join(str(number).removesuffix(".0") for number in numbers)
            masked = "" if legal.all() else f" | {' '.join(map(str, np.flatnonzero(legal)))}"
            spots.append(f"{seen} @{steps:.0f}{masked}")
        return spots

    def parse(self, spots: Sequence[str]) -> Keys:
        return self.as_keys(list(map(self._parse, spots)))

    def _parse(self, spot: str) -> bytes:
        found, size = _SPOT.fullmatch(spot), self._observations.size
        words = re.findall(r"[^\s,\[\]()]+", found["numbers"]) if found else []
        numbers = [one for one in map(typed, words) if type(one) in (int, float)]
        if not found or not len(words) == len(numbers) == size:
            raise UsageError(
                f"cannot read the spot {spot!r}: write the observation's {size} number(s), then"
                " any steps taken after @ and legal actions after |, as in '14 @20 | 0 2'"
            )
        steps = int(found["steps"] or 0)
        legal = set(map(int, re.findall("[0-9]+", found["legal"] or ""))) or range(self.actions)
        if steps >= self.horizon or max(legal) >= self.actions:
            limits = f"{self.horizon:,} steps and {self.actions} actions"
            raise UsageError(f"the spot {spot!r} cannot occur in a game of {limits}")
        return self.pack(NO_NAME, 0, legal, np.array([*numbers, steps], np.float32))

    def _reset(self, seed: int) -> Running:
        try:
            env = self._idle.pop()
        except IndexError:
            env = self._make()
        return self._running(env, 0, *env.reset(seed=seed))

    def _running(self, env: Env, steps: int, observation: Any, info: Mapping[str, Any]) -> Running:
        mask = info.get("action_mask")
        if mask is None and self._asks_for_masks:
            mask = env.get_wrapper_attr("action_masks")()
        return Running(env, steps, self._key(observation, steps, mask))

    def _key(self, observation: Any, steps: int, mask: Any) -> bytes:
        if mask is None and isinstance(observation, dict):
            mask = observation.get("action_mask")
        if mask is not None and len(self._choices) > 1 and np.size(mask) == sum(self._choices):
            by_dimension = np.split(np.ravel(mask), np.cumsum(self._choices)[:-1])
            mask = [all(flags) for flags in itertools.product(*by_dimension)]
        legal = range(self.actions) if mask is None else np.flatnonzero(mask).tolist()
        if mask is not None and (np.size(mask) != self.actions or not legal):
            rule = f"an action mask needs {self.actions} flags, with a legal action among them"
            raise BrokenGameError(f"{rule} (after {steps} steps)")
        numbers = np.array([*self._observations.row(observation), steps], np.float32)
        require_finite(numbers, "observations")
        return self.pack(NO_NAME, 0, legal, numbers)


def _listed_actions(space: spaces.Space[Any]) -> list[Any]:
    if isinstance(space, spaces.Discrete):
        starts, counts = [int(space.start)], [int(space.n)]
    elif isinstance(space, spaces.MultiDiscrete):
        starts, counts = space.start.ravel().tolist(), space.nvec.ravel().tolist()
    elif isinstance(space, spaces.MultiBinary):
        starts, counts = [0] * math.prod(space.shape), [2] * math.prod(space.shape)
    else:
        raise UsageError(f"the environment's actions must be discrete, and they are {space}")
    if math.prod(counts) > MAX_ACTIONS:
        raise UsageError(f"an environment may have {MAX_ACTIONS:,} actions, and {space} has more")
    choices = [range(start, start + count) for start, count in zip(starts, counts, strict=True)]
    if isinstance(space, spaces.Discrete):
        return list(choices[0])
    return [np.array(one, space.dtype).reshape(space.shape) for one in itertools.product(*choices)]
