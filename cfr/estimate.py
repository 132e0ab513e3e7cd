"""A sampled mean, and how far to trust it."""

from typing import NamedTuple

from games.game import Doubles


class Estimate(NamedTuple):
    mean: float
    ci95: float  # half the interval's width

    @classmethod
    def of(cls, samples: Doubles) -> "Estimate":
        """From independent samples, by the normal approximation."""
        return cls(float(samples.mean()), float(1.96 * samples.std(ddof=1) / len(samples) ** 0.5))
