"""Networks that can be fitted to rows."""

from abc import abstractmethod

import torch
from torch import Tensor

from cfr.networks.network import Network
from cfr.regret_matching import softmax


class RowNetwork(Network):
    @abstractmethod
    def scale_outputs(self, factor: float) -> None: ...

    def to_unit_size(self, size: float) -> None:
        """Before a fit to targets that were divided by their size."""
        self.scale_outputs(1 / size)

    def gradient(self, loss: Tensor) -> Tensor:
        """In the order of `flat`."""
        parts = torch.autograd.grad(loss, list(self.named.values()), materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in parts])

    def predictions(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """What cross-entropy compares with the targets. An illegal action has no weight."""
        if logits.is_cpu:
            return torch.from_numpy(softmax(logits.numpy(), weights.numpy() > 0))
        return logits.masked_fill(weights == 0, torch.finfo(logits.dtype).min).softmax(dim=1)
