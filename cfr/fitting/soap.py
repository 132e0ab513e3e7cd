"""SOAP (Vyas et al. 2024): Adam along the principal axes of each layer's gradients.

It has no momentum here, because against an opponent who learns too, momentum makes play cycle.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_WARM_UP = 30  # steps, over which the rate rises
_OBSERVE_EVERY, _TURN_EVERY = 4, 100
_MOMENTS_RECENCY, _SQUARES_RECENCY = 0.02, 0.06  # the newest gradient's share
_DAMPING = 0.01  # of a layer's mean gradient size
_WIDEST_TURNED = 256  # outputs; more would cost more than turning them gains


class Soap:
    """For layers of shape [copies, outputs, inputs]. It lasts a whole run, so it has a state."""

    def __init__(self, layers: Sequence[Tensor]) -> None:
        self._layers = [_Layer(layer) for layer in layers]

    def step(self, gradients: Sequence[Tensor], rate: float, number: int) -> None:
        """Up the gradients. Steps are numbered from 1."""
        is_early = number <= _WARM_UP
        for layer, gradient in zip(self._layers, gradients, strict=True):
            if is_early or number % _OBSERVE_EVERY == 0:
                layer.observe(gradient, max(4 / (number + 3), _MOMENTS_RECENCY))
            if number % _TURN_EVERY == 0 or (number < _TURN_EVERY and number.bit_count() == 1):
                layer.turn()
            warmed = rate * min(1, number / _WARM_UP)
            layer.step(gradient, warmed, max(1 / number, _SQUARES_RECENCY))

    def state(self) -> list[Tensor]:
        """The tensors themselves, to read or to overwrite."""
        return [part for one in self._layers for part in (one.squares, *one.moments, *one.axes)]


class _Layer:
    """Its `moments` and `axes` are those of the inputs, and then of the outputs."""

    def __init__(self, weights: Tensor) -> None:
        copies, made, read = weights.shape
        sides = (read, made) if made <= _WIDEST_TURNED else (read,)
        self.weights, self.squares = weights, torch.zeros_like(weights)
        self.moments = [weights.new_zeros(copies, size, size) for size in sides]
        self.axes = [torch.eye(size).repeat(copies, 1, 1).to(weights.device) for size in sides]

    def observe(self, gradient: Tensor, share: float) -> None:
        for moments, side in zip(self.moments, (gradient, gradient.mT), strict=False):
            moments.baddbmm_(side.mT, side, beta=1 - share, alpha=share)

    def turn(self) -> None:
        for side, (moments, axes) in enumerate(zip(self.moments, self.axes, strict=True)):
            sizes = moments.diagonal(dim1=1, dim2=2).mean(dim=1).clamp_min(1e-30)
            scaled = moments / sizes[:, None, None]
            scaled.diagonal(dim1=1, dim2=2).add_(1e-3)  # dead units trouble `eigh`
            found = torch.linalg.eigh(scaled).eigenvectors
            overlap = (axes.mT @ found).square_()
            self.squares.copy_(overlap.mT @ self.squares if side else self.squares @ overlap)
            axes.copy_(found)

    def step(self, gradient: Tensor, rate: float, share: float) -> None:
        inputs, *outputs = self.axes
        turned = outputs[0].mT @ (gradient @ inputs) if outputs else gradient @ inputs
        sizes = self.squares.mul_(1 - share).addcmul_(turned, turned, value=share).sqrt()
        turned /= sizes.add_(_DAMPING * sizes.mean(dim=(1, 2), keepdim=True) + 1e-20)
        self.weights.baddbmm_(outputs[0] @ turned if outputs else turned, inputs.mT, alpha=rate)
