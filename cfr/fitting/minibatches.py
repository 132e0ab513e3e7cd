"""Turning weighted rows into the batches that a fit steps on."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat, starmap
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from cfr.draws import GOLDEN
from cfr.networks.network import network_inputs
from cfr.samples import Samples
from games.game import Rows

_POOL_BYTES = 2**30  # of features on a GPU at once
_SMALL_BATCH, _ROWS_TOGETHER = 512, 2048  # small batches are made several at a time


class Batch(NamedTuple):
    inputs: Tensor  # [N, F]
    targets: Tensor  # [N, A]
    weights: Tensor  # [N, A] 0 for an illegal action


class Minibatches(NamedTuple):
    """In expectation, every batch's weights stand for all the rows."""

    game: Rows
    rows: Samples
    scale: float  # targets are divided by it
    factor: float  # and weights multiplied
    by_weight: bool
    device: torch.device
    rng: np.random.Generator

    def whole(self) -> Iterator[Batch]:
        return repeat(self._batch(self.rows))

    def drawn(self, size: int, count: int) -> Iterator[Batch]:
        """Endless, and cheapest if `count` of them are taken."""
        if self.device.type != "cpu":
            return self._drawn_on_device(size, count)
        if size > _SMALL_BATCH:
            return (self._batch(rows.merged()) for rows in self._draw_rows(size))
        together = self._draw_rows(size, min(count, max(1, _ROWS_TOGETHER // size)))
        split = (
            zip(*(part.split(size) for part in self._batch(rows)), strict=True) for rows in together
        )
        return starmap(Batch, chain.from_iterable(split))

    def _drawn_on_device(self, size: int, count: int) -> Iterator[Batch]:
        """Features are made on the CPU, so they go up a pool at a time, and not in every step."""
        room = max(size, min(size * count, _POOL_BYTES // (4 * self.game.feature_size)))
        pools = [self.rows] if self.rows.size <= room else self._draw_rows(room)
        for rows in pools:
            # Rows that were drawn by weight have equal weights, so one rule serves either pool.
            mass = rows.weights.astype(np.float64) if self.by_weight else np.ones(rows.size)
            spacing = mass.sum() / size
            stands_for = np.divide(
                rows.weights * spacing, mass, out=np.zeros(rows.size), where=mass > 0
            )
            pool = self._batch(rows._replace(weights=stands_for.astype(np.float32)))
            edges = self._up(torch.from_numpy(np.cumsum(mass)[:-1]))
            slices = self._up(torch.arange(size, dtype=torch.float64))
            phases = self._up(torch.from_numpy(self.rng.random(size)))
            draws = _spread(torch.searchsorted, edges, slices, phases, spacing)
            for drawn in islice(draws, None if rows is self.rows else room // size):
                yield Batch(*(part[drawn] for part in pool))

    def _draw_rows(self, size: int, batches: int = 1) -> Iterator[Samples]:
        draw = _draw_by_weight if self.by_weight else _draw_uniformly
        return draw(self.rows, size, batches, self.rng)

    def _batch(self, rows: Samples) -> Batch:
        weights = (rows.weights * np.float32(self.factor))[:, None] * self.game.legal(rows.keys)
        targets = rows.values / np.float32(self.scale)
        parts = network_inputs(self.game, rows.keys), *map(torch.from_numpy, (targets, weights))
        return Batch(*map(self._up, parts))

    def _up(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device)


def _draw_uniformly(
    rows: Samples, size: int, batches: int, rng: np.random.Generator
) -> Iterator[Samples]:
    while True:
        yield rows.take(rng.integers(rows.size, size=batches * size)).scaled(rows.size / size)


def _draw_by_weight(
    rows: Samples, size: int, batches: int, rng: np.random.Generator
) -> Iterator[Samples]:
    """The same in expectation, with less noise."""
    edges = np.cumsum(rows.weights, dtype=np.float64)
    spacing = edges[-1] / size
    weights = np.full(batches * size, spacing, np.float32)
    draws = _spread(np.searchsorted, edges[:-1], np.arange(size), rng.random(size), spacing)
    while True:
        yield rows.take(np.concatenate([*islice(draws, batches)]))._replace(weights=weights)


def _spread(
    search: Callable[[Any, Any], Any], edges: Any, slices: Any, phases: Any, spacing: float
) -> Iterator[Any]:
    """Endless batches of row numbers, as arrays or as tensors.

    A batch takes one row from each slice of equal weight, and successive batches spread evenly
    within each slice, so few rows come twice before all have come once.
    """
    while True:
        phases = (phases + GOLDEN) % 1
        yield search(edges, (slices + phases) * spacing)
