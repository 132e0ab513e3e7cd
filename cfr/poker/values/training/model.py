"""The value networks in torch, all stages side by side. `inference.py` computes the same."""

import math
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from cfr.networks.spec import Weights
from cfr.poker.values.networks import Stage, layers_of
from cfr.poker.values.stakes import RAKED, SCALE

_EVENLY = 0.3  # of a spot's weight goes to all its hands alike, as a solver needs those too
_SQUARED_UP_TO = 0.04  # of the stakes' scale; a larger error counts in proportion


class SpotBatch(NamedTuple):
    """[stages, N, 2 seats, ...] of spots with H hands a seat."""

    features: Tensor  # [H, FEATURES]
    shares: Tensor  # [H] of the deals
    values: Tensor  # [H] beyond the equity, in pots
    stakes: Tensor  # [STAKES]


def first_weights(shapes: Mapping[str, tuple[int, int]], rng: Generator) -> Weights:
    """They output 0, which values each hand by its equity."""
    weights = {
        name: rng.normal(0, math.sqrt(2 / shape[1]), (len(Stage), *shape)).astype(np.float32)
        for name, shape in shapes.items()
    }
    first, *_, last = layers_of(weights, "ranges")
    first *= 0.1  # it has many inputs and sees few spots, so it should start out nearly blind
    last *= 0
    return weights


def outputs(layers: Mapping[str, Tensor], batch: SpotBatch) -> Tensor:
    """[stages, N, 2, H] in pots."""
    (first, *later), (stages, spots, seats, _) = layers_of(layers, "hand"), batch.shares.shape
    shares, stakes = batch.shares[..., None, :], batch.stakes
    hidden = _by_stage(batch.features, first).relu()
    pooled = torch.cat([shares @ hidden, shares @ batch.features], dim=-1).squeeze(-2)
    settings = torch.cat([pooled, pooled.flip(2), stakes], dim=-1).flatten(1, 2)
    for at, layer in enumerate(layers_of(layers, "ranges")):
        inputs = torch.nn.functional.pad(settings.relu() if at else settings, (0, 1), value=1)
        settings = inputs @ layer.mT
    sizes = [size for layer in later for size in layer.shape[:0:-1]]
    cuts = list(accumulate([*sizes, sizes[-1]]))
    *parts, output, rake = settings.view(stages, spots, seats, 1, -1).tensor_split(cuts, dim=-1)
    for layer, factors, shifts in zip(later, parts[::2], parts[1::2], strict=True):
        hidden = (_by_stage(hidden * (1 + factors), layer) + shifts).relu_()
    values = (output @ hidden.mT).squeeze(-2) * (stakes[..., SCALE, None] / math.sqrt(sizes[-1]))
    means = (values * batch.shares).sum(-1) + stakes[..., RAKED] * rake[..., 0, 0]
    return values - means.mean(-1)[..., None, None]


def _by_stage(inputs: Tensor, layer: Tensor) -> Tensor:
    return (inputs.flatten(1, -2) @ layer.mT).view(*inputs.shape[:-1], -1)


def mean_errors(layers: Mapping[str, Tensor], batch: SpotBatch) -> Tensor:
    """[stages, N] absolute, over the deals, in percent of the pot."""
    return 100 * ((outputs(layers, batch) - batch.values).abs() * batch.shares).sum(-1).mean(-1)


def losses(layers: Mapping[str, Tensor], batch: SpotBatch) -> Tensor:
    """[stages] Deep stacks have larger errors, and would otherwise drown out the rest."""
    errors = (outputs(layers, batch) - batch.values) / (0.15 + batch.stakes[..., SCALE, None])
    each = torch.nn.functional.smooth_l1_loss(
        errors, torch.zeros_like(errors), reduction="none", beta=_SQUARED_UP_TO
    )
    is_there = batch.shares > 0
    evenly = is_there / is_there.sum(-1, keepdim=True).clamp(min=1)
    return (each * torch.lerp(batch.shares, evenly, _EVENLY)).sum(-1).mean((1, 2))
