"""Memories of bounded size: reservoirs, whose rows stand for all without bias, and a replay."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfr.draws import GOLDEN
from cfr.samples import Samples, concatenate, empty_samples
from cfr.team import Team, share
from games.game import Doubles, Floats, Indices, Keys, Mask, Rows

_KEPT = 0.6  # of the capacity, after thinning


class SavedMemory(NamedTuple):
    rows: Samples
    seen: int = 0  # a `Reservoir`'s
    threshold: float = 0.0  # a `WeightedReservoir`'s

    def part(self, start: float, stop: float) -> "SavedMemory":
        """That span of [0, 1), with early and late rows alike."""
        if stop - start == 1 or not self.rows.size:
            return self
        places = np.arange(self.rows.size) * GOLDEN % 1
        rows = self.rows.take(np.flatnonzero((start <= places) & (places < stop)))
        return self._replace(rows=rows, seen=round(self.seen * rows.size / self.rows.size))


class _Memory:
    """Storage grows with use, up to the capacity."""

    def __init__(self, game: Rows, capacity: int) -> None:
        self.capacity = capacity
        self._game = game
        self._storage = empty_samples(game)
        self._filled = 0

    def __len__(self) -> int:
        return self._filled

    def _fill(self, parts: Sequence[Samples]) -> None:
        self._storage = concatenate(parts)
        self._filled = self._storage.size

    def _append(self, samples: Samples) -> None:
        held, rows = self._storage.size, self._filled + samples.size
        if rows > held:
            extra = min(max(rows, 2 * held), self.capacity) - held
            self._storage = concatenate([self._storage, empty_samples(self._game, extra)])
        self._storage.put(slice(self._filled, rows), samples)
        self._filled = rows


class Reservoir(_Memory):
    """Every row survives with the same chance: Vitter's algorithm R, a batch at a time."""

    seen = 0

    def add(self, samples: Samples, rng: np.random.Generator) -> None:
        room = min(samples.size, self.capacity - len(self))
        self._append(samples.first(room))
        if room < samples.size:
            slots = rng.integers(self.seen + np.arange(room, samples.size) + 1)
            # Where a batch draws one slot twice, the later row wins, as it would one at a time.
            kept = np.flatnonzero(slots < self.capacity)[::-1]
            slots, last = np.unique(slots[kept], return_index=True)
            self._storage.put(slots, samples.take(room + kept[last]))
        self.seen += samples.size

    def contents(self) -> Samples:
        """The filled rows. Their weights are scaled up to stand for all rows seen."""
        rows = self._storage.first(len(self))
        return rows.scaled(self.seen / len(self)) if self.seen > len(self) > 0 else rows

    def save(self) -> SavedMemory:
        return SavedMemory(self._storage.first(len(self)), self.seen)

    def restore(self, parts: Sequence[SavedMemory]) -> None:
        self.seen, kept = sum(part.seen for part in parts), sum(part.rows.size for part in parts)
        # Parts from different Learners kept their rows with slightly different chances.
        self._fill(
            [
                rows.scaled(seen * kept / (rows.size * self.seen)) if rows.size else rows
                for rows, seen, _ in parts
            ]
        )
        # A row added to free room would be kept surely, unlike those that are here.
        self.capacity = kept if self.seen > kept else max(kept, self.capacity)


class WeightedReservoir(_Memory):
    """A row survives by its weight: surely above a threshold, which rises as the memory fills.

    One merged row can stand for thousands of visits. A plain reservoir would drop it as readily as
    any other, and leave the most common decisions with the noisiest targets.
    """

    _threshold = 0.0

    def add(self, samples: Samples, rng: np.random.Generator) -> None:
        samples = self._thinned(samples, rng)
        if len(self) + samples.size > self.capacity:
            samples, self._filled = concatenate([self.contents(), samples]).merged(), 0
            while samples.size > max(1, 0.9 * self.capacity):
                wanted = _KEPT * self.capacity
                self._threshold = max(self._threshold, _threshold_for(samples.weights, wanted))
                samples = self._thinned(samples, rng)
        self._append(samples)

    def merge(self) -> None:
        """Rows with the same key, which otherwise waits until it is full."""
        self._fill([self.contents().merged()])

    def contents(self) -> Samples:
        return self._storage.first(len(self))

    def save(self) -> SavedMemory:
        return SavedMemory(self.contents(), threshold=self._threshold)

    def restore(self, parts: Sequence[SavedMemory]) -> None:
        # A plain reservoir's rows stand for all that it has seen.
        self._fill(
            [
                rows.scaled(seen / rows.size) if seen and rows.size else rows
                for rows, seen, _ in parts
            ]
        )
        self._threshold = max(part.threshold for part in parts)

    def _thinned(self, samples: Samples, rng: np.random.Generator) -> Samples:
        if not self._threshold:
            return samples
        kept = samples.take(
            np.flatnonzero(rng.random(samples.size) * self._threshold < samples.weights)
        )
        return kept._replace(weights=np.maximum(kept.weights, np.float32(self._threshold)))


def room_for(rows: Rows, decisions: int, team: Team) -> int:
    """The rows that one member keeps, of a memory for so many decisions."""
    return max(1, share(decisions // rows.decisions_a_row, team.rank, team.size))


def _threshold_for(weights: Floats, rows: float) -> float:
    """The one at which about so many rows survive. The steps approach it from above."""
    threshold = float(weights.sum(dtype=np.float64)) / rows
    for _ in range(4):
        heavy = weights > threshold
        light = float(weights.sum(dtype=np.float64, where=~heavy))
        if not light:
            break
        threshold = light / (rows - np.count_nonzero(heavy))
    return threshold or 1e-30


class Transitions(NamedTuple):
    keys: Keys  # [N, K]
    actions: Indices  # [N]
    rewards: Floats  # [N] the mean over the visits
    later: Keys  # [N, K] the player's next decision, or the same one if the episode `ends` first
    ends: Mask  # [N]
    visits: Floats  # [N]


class Replay:
    """A batch's equal transitions share a row, whose key is both keys, the action and `ends`."""

    def __init__(self, game: Rows, capacity: int) -> None:
        self._capacity = capacity
        keys = np.empty((0, 2 * game.key_words + 2), np.uint64)
        self._rows = Samples(keys, np.empty((0, 1), np.float32), np.empty(0, np.float32))

    def add(self, keys: Keys, actions: Indices, rewards: Doubles, following: Indices) -> None:
        """It keeps all of this batch, and as many earlier visits as there is room for."""
        later = keys.take(np.where(following < 0, np.arange(len(keys)), following), axis=0)
        words = np.column_stack([keys, later, actions.astype(np.uint64), following < 0])
        values, ones = rewards.astype(np.float32)[:, None], np.ones(len(keys), np.float32)
        kept = np.searchsorted(np.cumsum(self._rows.weights), self._capacity - len(keys), "right")
        fresh = Samples(words, values, ones).merged()
        self._rows = concatenate([fresh, self._rows.first(int(kept))])

    def transitions(self) -> Transitions:
        words, values, visits = self._rows
        keys, later = map(np.ascontiguousarray, np.hsplit(words[:, :-2], 2))
        actions, ends = words[:, -2].astype(np.int64), words[:, -1] > 0
        return Transitions(keys, actions, values[:, 0], later, ends, visits)

    def save(self) -> SavedMemory:
        return SavedMemory(self._rows)

    def restore(self, parts: Sequence[SavedMemory]) -> None:
        self._rows = concatenate([part.rows for part in parts])
