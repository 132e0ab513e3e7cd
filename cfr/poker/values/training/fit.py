"""Fitting some of the value networks side by side, for a whole run."""

import math

import numpy as np
import torch
from torch import Tensor

from cfr.fitting.optimizers import RunningMean, Soap
from cfr.networks.spec import Weights
from cfr.poker.values.training.model import SpotBatch, losses

_FULL_RATE_STEPS = 1000  # after these, the learning rate falls as one over the root
_MOMENTUM, _WEIGHT_DECAY = 0.5, 0.2
_TURN_EVERY = 400  # steps, as finding the axes of so many layers is slow


class StagesFit:
    def __init__(self, first: Weights, stages: slice, exponent: float, device: str) -> None:
        self.stages, self._shapes = stages, {name: one[stages].shape for name, one in first.items()}
        joined = np.concatenate([layer[stages].ravel() for layer in first.values()])
        self.flat = torch.tensor(joined, device=device)
        self._momentum, self._steps = torch.zeros_like(self.flat), torch.zeros(1, dtype=torch.long)
        self._soap = Soap(list(self.layers(self.flat).values()), _TURN_EVERY)
        self.mean = RunningMean(self.flat, exponent)

    @property
    def steps(self) -> int:
        return int(self._steps)

    def step(self, batch: SpotBatch, full_rate: float) -> Tensor:
        """Returns the loss."""
        layers = self.layers(self.flat)
        loss = losses({name: one.requires_grad_() for name, one in layers.items()}, batch).sum()
        parts = torch.autograd.grad(loss, list(layers.values()))
        gradient = torch.cat([part.flatten() for part in parts])
        gradient.nan_to_num_(0, 0, 0)  # a diverged fit is reported by its loss
        self._steps += 1
        rate = full_rate / math.sqrt(1 + self.steps / _FULL_RATE_STEPS)
        self._momentum.lerp_(gradient, 1 - _MOMENTUM)
        self._soap.step(list(self.layers(self._momentum).values()), -rate, self.steps)
        self.flat.mul_(1 - rate * _WEIGHT_DECAY)
        self.mean.add(self.steps)
        return loss.detach()

    def layers(self, flat: Tensor) -> dict[str, Tensor]:
        parts = flat.split([math.prod(shape) for shape in self._shapes.values()])
        return {
            name: part.view(shape).detach()
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    def state(self) -> list[Tensor]:
        """The tensors themselves, to read or to overwrite."""
        return [self.mean.flat, self.flat, self._momentum, self._steps, *self._soap.state()]
