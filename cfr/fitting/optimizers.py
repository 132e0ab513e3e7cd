"""The ways to step on a gradient. Each starts afresh in every fit."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.optim.adam import adam

from cfr.networks.layered import LayeredNetwork
from cfr.networks.network import RowNetwork
from cfr.team import Team

Update = Callable[[Tensor, float], object]  # takes the flat gradient and the learning rate
_ROWS_FOR_AXES = 2048


def make_optimizer(name: str, network: RowNetwork, inputs: Tensor, team: Team) -> Update:
    """`inputs` are those of a typical batch. The whole team calls this."""
    if name == "sgd":
        return lambda gradient, rate: network.flat.sub_(gradient, alpha=rate)
    if name == "adam":
        return Adam(network.flat)
    assert isinstance(network, LayeredNetwork)
    return _RotatedAdam(network, _principal_axes(network, inputs[:_ROWS_FOR_AXES], team))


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


class _RotatedAdam:
    """Adam along the principal axes of each layer's inputs, after SOAP (Vyas et al. 2024).

    A layer's inputs are strongly correlated, so plain Adam spends its steps on a few directions.
    Along these axes they are not, and it moves in all of them at once.
    """

    def __init__(self, network: LayeredNetwork, axes: list[Tensor]) -> None:
        self._network, self._axes = network, axes
        self._step = torch.zeros_like(network.flat)
        self._adam = Adam(self._step)
        self._steps = network.weights_in(self._step)

    def __call__(self, gradient: Tensor, rate: float) -> None:
        for weight, axes in zip(self._network.weights_in(gradient), self._axes, strict=True):
            weight.copy_(weight @ axes)
        self._step.zero_()
        self._adam(gradient, rate)
        for step, axes in zip(self._steps, self._axes, strict=True):
            step.copy_(step @ axes.T)
        self._network.flat += self._step


@torch.no_grad()
def _principal_axes(network: LayeredNetwork, inputs: Tensor, team: Team) -> list[Tensor]:
    """By layer. The members share the work, and all get the same."""
    axes = []
    for index, rows in enumerate(network.layer_inputs(network.named, inputs)):
        if index % team.size == team.rank:
            moments = (rows.T @ rows).nan_to_num_(0, 0, 0)  # a diverged fit is reported later
            moments.diagonal().add_(0.1 * moments.diagonal().mean())  # dead units trouble `eigh`
            axes.append(torch.linalg.eigh(moments).eigenvectors)
        else:
            axes.append(rows.new_zeros(rows.shape[1], rows.shape[1]))
    team.sum_(joined := torch.cat([one.flatten() for one in axes]))
    parts = joined.split([one.numel() for one in axes])
    return [part.view(one.shape) for part, one in zip(parts, axes, strict=True)]
