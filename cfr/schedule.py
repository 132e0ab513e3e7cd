"""How many traversals an iteration has, and how work is split between Learners."""

import numpy as np

from cfr.settings import SamplerSettings


def scheduled_traversals(settings: SamplerSettings, iteration: int) -> int:
    """For each player, over all Learners."""
    iterations, multipliers = zip(*settings.schedule, strict=True)
    multiplier = float(np.interp(iteration - 1, iterations, multipliers))
    return max(1, round(settings.traversals * multiplier))


def share(total: int, rank: int, size: int) -> int:
    """One of `size` parts that differ by at most one and add up to `total`."""
    return total // size + (rank < total % size)
