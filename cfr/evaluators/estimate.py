"""A sampled mean, and how far to trust it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from games.game import Doubles

LEAST_SAMPLES = 30  # fewer seldom hold the large pots, on which the mean rests
_ROUNDING = 1e-9


class Estimate(NamedTuple):
    mean: float
    ci95: float  # half the interval's width, or NaN if the samples cannot tell

    @classmethod
    def of(cls, samples: Doubles) -> "Estimate":
        """From independent samples. If all are equal, they say nothing of what they missed."""
        mean, count = float(samples.mean()), len(samples)
        if count < LEAST_SAMPLES or not np.ptp(samples) > _ROUNDING * abs(mean):
            return cls(mean, math.nan)
        # The variance is known only as well as from the number of samples that carry it.
        squares = np.square(samples - mean, dtype=np.float64)
        carriers = round(squares.sum() ** 2 / np.square(squares).sum())
        return cls(mean, float(student_quantile(carriers) * samples.std(ddof=1) / count**0.5))

    @property
    def known_ci95(self) -> float | None:
        return None if math.isnan(self.ci95) else self.ci95

    @classmethod
    def pooled(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """From independent ones with equally many samples."""
        means, widths = zip(*parts, strict=True)
        if math.isnan(width := math.hypot(*widths)):
            return cls.of(np.array(means))
        return cls(sum(means) / len(parts), width / len(parts))


def student_ci95(samples: Doubles) -> float | None:
    """Half the interval of the mean of a few samples, by Student's t. One sample has none."""
    if not (freedom := len(samples) - 1):
        return None
    return float(student_quantile(freedom) * samples.std(ddof=1) / len(samples) ** 0.5)


def student_quantile(freedom: int) -> float:
    """Of 95%. Past the table, the start of its series in one over the degrees of freedom."""
    series = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    return {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}.get(freedom, series)
