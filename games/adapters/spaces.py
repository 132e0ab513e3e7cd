"""Gymnasium's spaces, which PettingZoo uses too, as features and numbered actions."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from games.common.errors import BrokenGameError, UsageError
from games.game import Doubles, Floats, Indices

MAX_FEATURES = 20_000
MAX_ACTIONS = 4096
_BOUNDED = 1e6  # wider bounds stand for none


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


class Actions:
    """Every action of a space, numbered from 0."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.listed = _listed_actions(space)
        self.names = tuple(" ".join(map(str, np.ravel(one))) for one in self.listed)
        self._choices = np.ravel(getattr(space, "nvec", ())).tolist()

    def legal(self, mask: Any, steps: int) -> Sequence[int]:
        if mask is None:
            return range(len(self.listed))
        flags = np.hstack(mask) if isinstance(mask, tuple) else np.ravel(mask)
        if len(self._choices) > 1 and len(flags) == sum(self._choices):
            by_dimension = np.split(flags, np.cumsum(self._choices)[:-1])
            flags = np.array([all(one) for one in itertools.product(*by_dimension)])
        if len(flags) != len(self.listed) or not (legal := np.flatnonzero(flags).tolist()):
            rule = f"an action mask needs {len(self.listed)} flags, with a legal action among them"
            raise BrokenGameError(f"{rule} (after {steps} steps)")
        return legal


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
