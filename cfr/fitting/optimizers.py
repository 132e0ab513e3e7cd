"""Adam on a flat tensor of parameters, and their running mean."""

import torch
from torch import Tensor
from torch.optim.adam import adam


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
