"""What fitting needs from the other Learners. Every member makes the same calls, in order."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from cfr.samples import Samples
from games.game import Indices
from games.keys import hash_keys

# Up to here, a step on all the rows costs little more than the all-reduce that would split it.
SOLO_ROWS = 512


class Team(Protocol):
    rank: int
    size: int
    fitters: int  # the first so many fit rows. If they have GPUs, the others only traverse

    @property
    def fitting(self) -> "Team":
        """A fitter's team of fitters."""

    def sum_(self, tensor: Tensor) -> None:
        """Replace the tensor by its sum over the members."""

    def broadcast_(self, tensor: Tensor) -> None:
        """Replace the tensor by the first member's."""

    def exchange(self, samples: Samples, owners: Indices) -> Samples:
        """Send each row to its owner, and return the rows received."""


class Solo:
    rank = 0
    size = fitters = 1

    @property
    def fitting(self) -> Team:
        return self

    def sum_(self, tensor: Tensor) -> None:
        pass

    def broadcast_(self, tensor: Tensor) -> None:
        pass

    def exchange(self, samples: Samples, owners: Indices) -> Samples:
        return samples


def totals(team: Team, *values: float) -> list[float]:
    tensor = torch.tensor(values, dtype=torch.float64)
    team.sum_(tensor)
    return tensor.tolist()


def merge_across(team: Team, samples: Samples) -> Samples:
    """This member's part of everyone's rows, with one row a key. A few rows all go to the first."""
    samples = samples.merged()
    if team.size == 1:
        return samples
    (large,) = totals(team, samples.size > SOLO_ROWS)
    owners = hash_keys(samples.keys) % team.fitters if large else np.zeros(samples.size, np.int64)
    return team.exchange(samples, owners).merged()


def to_fitters(team: Team, samples: Samples) -> Samples:
    """Fitters keep their rows, and get those of the others."""
    if not totals(team, samples.size if team.rank >= team.fitters else 0)[0]:
        return samples
    return team.exchange(samples, np.full(samples.size, team.rank % team.fitters))


def share(total: int, rank: int, size: int) -> int:
    """One of `size` parts that differ by at most one and add up to `total`."""
    return total // size + (rank < total % size)
