"""`residual`: the trunk of the Single Deep CFR paper's code (Steinberger 2019)."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from cfr.networks.layered import LayeredNetwork, affine, layer_gradient, through_relu
from cfr.networks.network import Parameters

_EPSILON = 1e-5


class ResidualNetwork(LayeredNetwork):
    """Layers with skip connections, whose result is normalised for one last hidden layer."""

    def layer_inputs(self, parameters: Parameters, features: Tensor) -> Iterator[Tensor]:
        *read, made = self._trunk(parameters, features)
        yield from read
        yield (normal := nn.functional.layer_norm(made, self._normalised, eps=_EPSILON))
        yield affine(normal, *self.dense_layers(parameters)[-2]).relu_()

    def traced(self, features: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """By hand, as in `MlpNetwork`."""
        *trunk, head, output = self.dense_layers(self._plain)
        *inputs, made = self._trunk(self._plain, features)
        normal, *moments = torch.native_layer_norm(made, self._normalised, None, None, _EPSILON)
        last = affine(normal, *head).relu_()

        def gradient(slopes: Tensor) -> Tensor:
            parts = layer_gradient(slopes, last)
            slopes = through_relu(slopes @ output[0], last)
            parts[:0] = layer_gradient(slopes, normal)
            slopes, *_ = torch.ops.aten.native_layer_norm_backward(
                slopes @ head[0], made, self._normalised, *moments, None, None, [True, False, False]
            )
            above = made
            for (weight, _), read in zip(trunk[::-1], inputs[::-1], strict=True):
                slopes, above = through_relu(slopes, above), read
                parts[:0] = layer_gradient(slopes, read)
                if read is not features:
                    slopes = slopes.addmm(slopes, weight) if _skips(weight) else slopes @ weight
            return torch.cat(parts)

        return affine(last, *output), gradient

    @torch.no_grad()
    def revive(self, dead: Tensor, rng: np.random.Generator) -> None:
        """Redraw these units of the last hidden layer. The outputs do not read them yet."""
        (weight, bias), (output, _) = self.dense_layers(self._plain)[-2:]
        drawn = rng.normal(0, (2 / weight.shape[1]) ** 0.5, weight.shape)
        weight[dead], bias[dead], output[:, dead] = torch.from_numpy(drawn).to(weight)[dead], 0, 0

    @property
    def _normalised(self) -> list[int]:
        return [(self.spec.sizes["features"], *self.spec.hidden)[-2]]

    def _trunk(self, parameters: Parameters, features: Tensor) -> list[Tensor]:
        """The features, and what each of its layers makes."""
        made = [features]
        for weight, bias in self.dense_layers(parameters)[:-2]:
            sums = affine(made[-1], weight, bias)
            made.append((sums + made[-1] if _skips(weight) else sums).relu_())
        return made


def _skips(weight: Tensor) -> bool:
    return weight.shape[-1] == weight.shape[-2]
