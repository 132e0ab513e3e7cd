"""A memory in which every row ever added survives with the same chance."""

import numpy as np

from cfr.samples import Samples, concatenate, empty_samples
from games.game import Game


class Reservoir:
    """Vitter's algorithm R, a batch at a time. Storage grows with use, up to the capacity."""

    def __init__(self, game: Game, capacity: int) -> None:
        self.capacity = capacity
        self.seen = 0
        self._game = game
        self._storage = empty_samples(game)

    def __len__(self) -> int:
        return min(self.seen, self.capacity)

    def add(self, samples: Samples, rng: np.random.Generator) -> None:
        filled = len(self)
        room = min(samples.size, self.capacity - filled)
        self._reserve(filled + room)
        self._storage.put(slice(filled, filled + room), samples.first(room))
        if room < samples.size:
            slots = rng.integers(self.seen + np.arange(room, samples.size) + 1)
            # Where a batch draws one slot twice, the later row wins, as it would one at a time.
            kept = np.flatnonzero(slots < self.capacity)[::-1]
            slots, last = np.unique(slots[kept], return_index=True)
            self._storage.put(slots, samples.take(room + kept[last]))
        self.seen += samples.size

    def contents(self) -> Samples:
        """The filled rows. Their weights are scaled up to stand for all rows seen."""
        filled = len(self)
        rows = self._storage.first(filled)
        return rows.scaled(self.seen / filled) if self.seen > filled > 0 else rows

    def _reserve(self, rows: int) -> None:
        held = self._storage.size
        if rows > held:
            extra = min(max(rows, 2 * held), self.capacity) - held
            self._storage = concatenate([self._storage, empty_samples(self._game, extra)])
