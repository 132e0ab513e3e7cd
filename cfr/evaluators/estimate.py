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
        """From independent samples, by the normal approximation."""
        return cls(float(samples.mean()), float(1.96 * samples.std(ddof=1) / len(samples) ** 0.5))

    @classmethod
    def pooled(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """From independent ones with equally many samples."""
        means, widths = zip(*parts, strict=True)
        return cls(sum(means) / len(parts), math.hypot(*widths) / len(parts))
