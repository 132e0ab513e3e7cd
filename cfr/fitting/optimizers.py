"""The ways to step on a gradient, and the running mean of the parameters that they pass through.

A layer's inputs are strongly correlated, so plain Adam spends its steps on a few directions. SOAP
(Vyas et al. 2024) is Adam along the layer's principal axes, where it moves in all of them at once.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

from cfr.networks.layered import LayeredNetwork
from cfr.networks.network import Network
from cfr.team import Team

_ROWS_FOR_AXES = 2048
_WARM_UP = 30  # steps, over which the rate rises
_OBSERVE_EVERY = 4
_TURN_ROWS_EVERY = 200  # steps of a fit to rows, which are short beside a turn of the axes
_MOMENTS_RECENCY, _SQUARES_RECENCY = 0.02, 0.06  # the newest gradient's share
_DAMPING = 0.01  # of a layer's mean gradient size
_WIDEST_TURNED = 256  # outputs; more would cost more than turning them gains


class Adam:
    """In the functional form: torch's optimiser classes take seconds to import its compiler."""

    def __init__(self, parameters: Tensor) -> None:
        self._parameters = parameters
        self.state = {name: torch.zeros_like(parameters) for name in ("means", "squares")}
        self.state["steps"] = parameters.new_zeros(())

    def __call__(self, gradient: Tensor, rate: float) -> None:
        means, squares, steps = self.state.values()
        adam(
            [self._parameters], [gradient], [means], [squares], [], [steps], fused=True, lr=rate,
            beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.0, amsgrad=False, maximize=False,
        )  # fmt: skip


class RunningMean:
    """Of `parameters` as they change. Step t counts by about t to the power of the `exponent`."""

    def __init__(self, parameters: Tensor, exponent: float) -> None:
        self._parameters, self._exponent, self.flat = parameters, exponent, parameters.clone()

    def add(self, step: int) -> None:
        self.flat.lerp_(self._parameters, (1 + self._exponent) / (step + self._exponent))


class RotatedAdam:
    """For one fit, which is too short to learn its axes. They are those of a batch's inputs."""

    @torch.no_grad()
    def __init__(self, network: LayeredNetwork, inputs: Tensor, team: Team) -> None:
        """The members of the team share the work, and all get the same axes."""
        layers = list(network.layer_inputs(network.named, inputs[:_ROWS_FOR_AXES]))
        widths = [rows.shape[1] for rows in layers]
        joined = inputs.new_zeros(sum(width**2 for width in widths))
        parts = joined.split([width**2 for width in widths])
        self._axes = [part.view(width, width) for part, width in zip(parts, widths, strict=True)]
        for rows, axes in list(zip(layers, self._axes, strict=True))[team.rank :: team.size]:
            moments = (rows.T @ rows).nan_to_num_(0, 0, 0)  # a diverged fit is reported later
            axes.copy_(_principal_axes(moments, 0.1 * moments.diagonal().mean()))
        team.sum_(joined)
        self._network, self._step = network, torch.zeros_like(network.flat)
        self._adam, self._steps = Adam(self._step), network.weights_in(self._step)

    def __call__(self, gradient: Tensor, rate: float) -> None:
        for weight, axes in zip(self._network.weights_in(gradient), self._axes, strict=True):
            weight.copy_(weight @ axes)
        self._step.zero_()
        self._adam(gradient, rate)
        for step, axes in zip(self._steps, self._axes, strict=True):
            step.copy_(step @ axes.T)
        self._network.flat += self._step


class FlatSoap:
    """`Soap` on the flat parameters of any network. A layer's bias counts as one more input."""

    def __init__(self, network: Network) -> None:
        places = _places_by_layer([parameter.shape for parameter in network.named.values()])
        self._flat, self._steps = network.flat, torch.zeros((), dtype=torch.int64)
        self._order = torch.cat([layer.reshape(-1) for layer in places]).to(network.device)
        self._gradient, self._change = self._flat.new_zeros(2, len(self._flat))

        def layers(flat: Tensor) -> list[Tensor]:
            parts = flat.split([layer.numel() for layer in places])
            return [part.view(1, *layer.shape) for part, layer in zip(parts, places, strict=True)]

        self._gradients = layers(self._gradient)
        self._soap = Soap(layers(self._change), _TURN_ROWS_EVERY, warm_up=1)

    def __call__(self, gradient: Tensor, rate: float) -> None:
        self._gradient.copy_(gradient.index_select(0, self._order))
        self._change.zero_()
        self._soap.step(self._gradients, rate, int(self._steps.add_(1)))
        self._flat.index_add_(0, self._order, self._change, alpha=-1)

    @property
    def has_stepped(self) -> bool:
        return bool(self._steps)

    def tensors(self) -> dict[str, Tensor]:
        """Its state itself, to read or to overwrite."""
        return {str(place): one for place, one in enumerate([self._steps, *self._soap.state()])}


def _places_by_layer(shapes: Sequence[torch.Size]) -> list[Tensor]:
    """Where each layer's numbers stand in the flat parameters, as a matrix that `Soap` can turn."""
    sizes, layers, is_open = [shape.numel() for shape in shapes], list[Tensor](), False
    for places, shape in zip(torch.arange(sum(sizes)).split(sizes), shapes, strict=True):
        if is_open and shape == layers[-1].shape[:1]:
            layers[-1] = torch.column_stack([layers[-1], places])
        else:
            layers.append(places.view(-1, shape[-1] if len(shape) > 1 else 1))
        is_open = len(shape) == 2
    return [
        layer.T if layer.shape[1] > max(_WIDEST_TURNED, len(layer)) else layer for layer in layers
    ]


class Soap:
    """For a whole run, on layers of shape [copies, outputs, inputs]. Its axes follow the gradients.

    It has no momentum, because against an opponent who learns too, momentum makes play cycle.
    """

    def __init__(
        self, layers: Sequence[Tensor], turn_every: int = 100, warm_up: int = _WARM_UP
    ) -> None:
        self._layers = [_Layer(layer) for layer in layers]
        self._turn_every, self._warm_up = turn_every, warm_up

    def step(self, gradients: Sequence[Tensor], rate: float, number: int) -> None:
        """Up the gradients. Steps are numbered from 1."""
        is_early, period = number <= _WARM_UP, self._turn_every
        for layer, gradient in zip(self._layers, gradients, strict=True):
            if is_early or number % _OBSERVE_EVERY == 0:
                layer.observe(gradient, max(4 / (number + 3), _MOMENTS_RECENCY))
            if number % period == 0 or (number < period and number.bit_count() == 1):
                layer.turn()
            warmed = rate * min(1, number / self._warm_up)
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
            scaled = (moments / sizes[:, None, None]).nan_to_num_(0, 0, 0)  # reported later
            found = _principal_axes(scaled, 1e-3)
            overlap = (axes.mT @ found).square_()
            self.squares.copy_(overlap.mT @ self.squares if side else self.squares @ overlap)
            axes.copy_(found)

    def step(self, gradient: Tensor, rate: float, share: float) -> None:
        inputs, *outputs = self.axes
        turned = outputs[0].mT.bmm(gradient.bmm(inputs)) if outputs else gradient.bmm(inputs)
        # On AMD's processors, torch's own `sqrt` takes longer than the matrix products.
        sizes = self.squares.lerp_(turned * turned, share).rsqrt().reciprocal_().clamp_min_(1e-20)
        turned /= sizes.add_(sizes.mean(dim=(1, 2), keepdim=True), alpha=_DAMPING)
        self.weights.baddbmm_(outputs[0].bmm(turned) if outputs else turned, inputs.mT, alpha=rate)


def _principal_axes(moments: Tensor, damping: float | Tensor) -> Tensor:
    moments.diagonal(dim1=-2, dim2=-1).add_(damping)  # dead units trouble `eigh`
    return torch.linalg.eigh(moments).eigenvectors
