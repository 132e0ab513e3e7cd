"""Values that were found deal by deal, and their means over hands and ranges."""

from typing import NamedTuple

import numpy as np

from games.game import Doubles, Indices

_HARDLY = 1e-12  # where no hand of a group gets here or makes a move, all count alike


class Means(NamedTuple):
    """NaN where no deal tells."""

    mean: Doubles
    ci95: Doubles


class DealValues(NamedTuple):
    """N deals for one seat's H holdings. If they are exact, a deal may stand for many."""

    holdings: Indices  # [N] places among the H
    weights: Doubles  # [N] apart from the seat's own range
    values: Doubles  # [M, N] by move
    boards: Indices | None = None  # [N] if sampled: deals with one board share its luck

    @property
    def is_exact(self) -> bool:
        return self.boards is None

    def means(self, values: Doubles, own: Doubles, groups: Indices) -> Means:
        """Of [N] values, for groups of holdings. `own` weights and `groups` are [H]."""
        group, count = groups[self.holdings], groups.max() + 1
        weights = self.weights * own[self.holdings]
        with np.errstate(divide="ignore", invalid="ignore"):
            total = np.bincount(group, weights, count)
            mean = np.bincount(group, weights * values, count) / total
            if self.boards is None:
                return Means(mean, 0 * mean)
            pairs, pair = np.unique(self.boards * count + group, return_inverse=True)
            errors = np.bincount(pair, weights * (values - mean[group]))
            boards = np.bincount(pairs % count, minlength=count)
            variance = np.bincount(pairs % count, errors**2, count) * boards / (boards - 1)
            return Means(mean, np.where(boards > 1, 1.96 * np.sqrt(variance) / total, np.nan))


class Appraisal(NamedTuple):
    """Of one seat's H holdings and M moves, in chips from here on."""

    samples: DealValues
    strategy: Doubles  # [M, H]
    weights: Doubles  # [H] the seat's range
    notes: list[str]

    def at_scale(self, scale: int) -> "Appraisal":
        """In units of so many chips."""
        return self._replace(samples=self.samples._replace(values=self.samples.values / scale))

    def by_move(self, groups: Indices) -> list[Means]:
        """A holding counts by how often it makes the move, so the moves add up to the whole."""
        return [
            self.samples.means(values, (self.weights + _HARDLY) * (played + _HARDLY), groups)
            for values, played in zip(self.samples.values, self.strategy, strict=True)
        ]

    def overall(self, groups: Indices) -> Means:
        samples = self.samples
        values = (samples.values * self.strategy[:, samples.holdings]).sum(axis=0)
        return samples.means(values, self.weights + _HARDLY, groups)

    def of_equity(self, equity: DealValues, groups: Indices) -> Doubles:
        return equity.means(equity.values[0], self.weights + _HARDLY, groups).mean
