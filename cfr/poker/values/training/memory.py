"""The training spots that a Learner keeps, on the device that fits."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator

from cfr.poker.values.networks import Stage
from cfr.poker.values.training.model import SpotBatch
from cfr.poker.values.training.spots import SHARE_ROOT, Rows, parts_of
from cfr.samples import Samples
from games.game import Indices

_EXACT = (Stage.BEFORE_RIVER, Stage.TURN)


class SpotMemory:
    """A queue for each stage. A network's targets go stale, so the older half is dropped."""

    def __init__(self, capacity: int, width: int, device: str) -> None:
        self._rows = torch.empty((len(Stage), capacity, width), dtype=torch.float16, device=device)
        self._rows[:, -1] = 0  # what an empty queue gives, which teaches nothing
        self._ends, self.counts = np.zeros((2, len(Stage)), np.int64)

    def add(self, spots: Samples, are_new: bool = True) -> None:
        capacity = self._rows.shape[1]
        for stage in Stage:
            rows = spots.values[spots.keys[:, 0] == stage].view(np.float16)
            fresh = len(rows) - (len(rows) // 2 if are_new and stage not in _EXACT else 0)
            rows = rows[-capacity:]
            places = (self._ends[stage] + np.arange(len(rows))) % capacity
            self._rows[stage, places] = torch.tensor(rows, device=self._rows.device)
            self._ends[stage] += len(rows)
            self.counts[stage] = min(capacity, self.counts[stage] + fresh)

    def draw(self, stages: slice, spots: int, rng: Generator) -> SpotBatch:
        chosen = np.arange(len(Stage))[stages, None]
        ages = (rng.random((len(chosen), spots)) * self.counts[chosen]).astype(np.int64)
        places = self._places(chosen, ages)
        return as_batch(
            self._rows.flatten(0, 1).index_select(0, places.flatten()).view(*ages.shape, -1)
        )

    def contents(self) -> Samples:
        """Oldest first."""
        stages = np.repeat(np.arange(len(Stage)), self.counts)
        ages = np.concatenate([np.arange(count)[::-1] for count in self.counts])
        rows = self._rows.flatten(0, 1).index_select(0, self._places(stages, ages))
        return _samples(stages, rows.cpu().numpy())

    def _places(self, stages: Indices, ages: Indices) -> torch.Tensor:
        capacity = self._rows.shape[1]
        places = stages * capacity + (self._ends[stages] - 1 - ages) % capacity
        return torch.tensor(places, device=self._rows.device)


def as_batch(rows: torch.Tensor) -> SpotBatch:
    features, roots, values, stakes = (part.float() for part in parts_of(rows))
    return SpotBatch(features, roots**SHARE_ROOT, values, stakes)


def as_samples(made: Sequence[tuple[Stage, Rows]], width: int) -> Samples:
    """As teams and checkpoints take rows. The key is the stage."""
    stages = np.array([stage for stage, rows in made for _ in rows], np.int64)
    return _samples(
        stages, np.concatenate([np.empty((0, width), np.float16), *(r for _, r in made)])
    )


def _samples(stages: Indices, rows: Rows) -> Samples:
    keys, ones = stages.astype(np.uint64)[:, None], np.ones(len(rows), np.float32)
    return Samples(keys, rows.view(np.float32), ones)
