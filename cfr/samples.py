"""Weighted rows for a squared loss, the one currency of samplers, memories and fitting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from games.common.compiling import njit
from games.game import Floats, Indices, Keys, Rows
from games.keys import group_keys


class Samples(NamedTuple):
    keys: Keys  # [N, K]
    values: Floats  # [N, A] advantages or probabilities, 0 for an illegal action
    weights: Floats  # [N]

    @property
    def size(self) -> int:
        return len(self.weights)

    def take(self, rows: Indices) -> "Samples":
        return Samples(self.keys.take(rows, 0), self.values.take(rows, 0), self.weights.take(rows))

    def first(self, count: int) -> "Samples":
        return Samples(self.keys[:count], self.values[:count], self.weights[:count])

    def put(self, rows: Indices | slice, source: "Samples") -> None:
        self.keys[rows], self.values[rows], self.weights[rows] = source

    def scaled(self, factor: float) -> "Samples":
        return self._replace(weights=self.weights * np.float32(factor))

    def merged(self) -> "Samples":
        """One row a key, with the weighted mean and the summed weight: the same gradient."""
        groups = group_keys(self.keys)
        means, totals = _merge(self.values, self.weights, groups.of_row, len(groups.keys))
        return Samples(groups.keys, means, totals)


def empty_samples(game: Rows, rows: int = 0) -> Samples:
    return Samples(
        np.empty((rows, game.key_words), np.uint64),
        np.empty((rows, game.actions), np.float32),
        np.empty(rows, np.float32),
    )


def concatenate(parts: Sequence[Samples]) -> Samples:
    return Samples(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


@njit(cache=True, error_model="numpy")
def _merge(values: Floats, weights: Floats, group: Indices, groups: int) -> tuple[Floats, Floats]:
    sizes, totals = np.zeros(groups, np.int32), np.zeros(groups)
    for row in range(len(values)):
        sizes[group[row]] += 1
        totals[group[row]] += weights[row]
    # Only keys that repeat need sums, which spares wide rows most of the time and memory.
    places, shared = np.empty(groups, np.int32), 0
    for index in range(groups):
        places[index] = shared
        shared += sizes[index] > 1
    sums = np.zeros((shared, values.shape[1]))
    means = np.zeros((groups, values.shape[1]), np.float32)
    for row in range(len(values)):
        index, weight = group[row], np.float64(weights[row])
        if sizes[index] > 1:
            for action in range(values.shape[1]):
                sums[places[index], action] += weight * values[row, action]
        elif weight > 0:
            for action in range(values.shape[1]):
                means[index, action] += values[row, action]
    for index in range(groups):
        if sizes[index] > 1 and totals[index] > 0:
            for action in range(values.shape[1]):
                means[index, action] = sums[places[index], action] / totals[index]
    return means, totals.astype(np.float32)
