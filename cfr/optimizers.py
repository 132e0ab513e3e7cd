"""The ways to step on a gradient. Each starts afresh in every fit, so none has a state to store."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.optim.adam import adam

from cfr.network import Network
from cfr.team import Team

Update = Callable[[Tensor, float], object]  # takes the flat gradient and the learning rate
_ROWS_FOR_AXES = 2048


def make_optimizer(name: str, network: Network, inputs: Tensor, team: Team) -> Update:
    """`inputs` are those of a typical batch. The whole team calls this."""
    if name == "sgd":
        return lambda gradient, rate: network.flat.sub_(gradient, alpha=rate)
    if name == "adam":
        return _adam(network.flat)
    return _RotatedAdam(network, _principal_axes(network, inputs[:_ROWS_FOR_AXES], team))


def _adam(parameters: Tensor) -> Update:
    # The functional form: torch's optimiser classes take seconds to import its compiler.
    means, squares = [torch.zeros_like(parameters)], [torch.zeros_like(parameters)]
    steps = [parameters.new_zeros(())]
    return lambda gradient, rate: adam(
        [parameters], [gradient], means, squares, [], steps, fused=True, lr=rate,
        beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.0, amsgrad=False, maximize=False,
    )  # fmt: skip


class _RotatedAdam:
    """Adam along the principal axes of each layer's inputs, as in one-sided SOAP (Vyas et al.).

    A layer's inputs are strongly correlated, so plain Adam spends its steps on a few directions.
    Along these axes they are not, and it moves in all of them at once.
    """

    def __init__(self, network: Network, axes: list[Tensor]) -> None:
        self._flat = network.flat
        self._gradient, self._turned, self._step = network.flat.new_zeros(3, len(network.flat))
        self._adam = _adam(self._step)
        tensors = self._gradient, self._turned, self._step, self._flat
        self._layers = list(zip(axes, *map(network.layers_in, tensors), strict=True))
        self._front = len(self._flat) - sum(part.numel() for one in network.layers for part in one)

    def __call__(self, gradient: Tensor, rate: float) -> None:
        self._gradient.copy_(gradient)
        self._turned.copy_(gradient)
        for axes, (weight, bias), (turned_weight, turned_bias), _, _ in self._layers:
            turned = torch.cat([weight, bias[:, None]], dim=1) @ axes
            turned_weight.copy_(turned[:, :-1])
            turned_bias.copy_(turned[:, -1])
        self._step.zero_()
        self._adam(self._turned, rate)
        self._flat[: self._front] += self._step[: self._front]  # the card layers are not rotated
        for axes, _, _, (weight_step, bias_step), (weight, bias) in self._layers:
            step = torch.cat([weight_step, bias_step[:, None]], dim=1) @ axes.T
            weight += step[:, :-1]
            bias += step[:, -1]


@torch.no_grad()
def _principal_axes(network: Network, inputs: Tensor, team: Team) -> list[Tensor]:
    """By layer, with the bias as its last input. Members share the work, and all get the same."""
    axes = []
    for index, rows in enumerate(network.layer_inputs(inputs)):
        rows = torch.cat([rows, rows.new_ones(len(rows), 1)], dim=1)
        if index % team.size == team.rank:
            moments = (rows.T @ rows).nan_to_num_(0, 0, 0)  # a diverged fit is reported later
            moments.diagonal().add_(0.1 * moments.diagonal().mean())  # dead units trouble `eigh`
            axes.append(torch.linalg.eigh(moments).eigenvectors)
        else:
            axes.append(rows.new_zeros(rows.shape[1], rows.shape[1]))
    team.sum_(joined := torch.cat([one.flatten() for one in axes]))
    parts = joined.split([one.numel() for one in axes])
    return [part.view(one.shape) for part, one in zip(parts, axes, strict=True)]
