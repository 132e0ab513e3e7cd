"""A sampled mean, and how far to trust it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from games.game import Doubles


class Estimate(NamedTuple):
    mean: float
    ci95: float  # half the interval's width

    @classmethod
    def of(cls, samples: Doubles) -> "Estimate":
        """From independent samples, by the normal approximation. One has an interval of NaN."""
        deviation = samples.std(ddof=1) if len(samples) > 1 else math.nan
        return cls(float(samples.mean()), float(1.96 * deviation / len(samples) ** 0.5))

    @property
    def known_ci95(self) -> float | None:
        return None if math.isnan(self.ci95) else self.ci95

    @classmethod
    def pooled(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """From independent ones with equally many samples."""
        means, widths = zip(*parts, strict=True)
        return cls(sum(means) / len(parts), math.hypot(*widths) / len(parts))


def student_ci95(samples: Doubles) -> float | None:
    """Half the interval of the mean of a few samples, by Student's t. One sample has none."""
    if not (freedom := len(samples) - 1):
        return None
    # Past the table, the start of the quantile's series in one over the degrees of freedom.
    series = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    quantile = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}.get(freedom, series)
    return float(quantile * samples.std(ddof=1) / len(samples) ** 0.5)
