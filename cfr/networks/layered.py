"""Networks that end in dense layers, and `mlp`, which has nothing else."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from cfr.networks.network import Parameters, RowNetwork, Shapes
from cfr.networks.spec import NetworkSpec
from games.game import Floats, Game, Keys


class LayeredNetwork(RowNetwork):
    """Its parameters end with a dense layer for each `hidden` width, and a linear output layer.

    An architecture defines `layer_inputs`, and overrides the rest where it differs.
    """

    def __init__(self, game: Game, spec: NetworkSpec, device: str = "cpu") -> None:
        super().__init__(game, spec, device)
        dense = list(self.named)[-2 * (len(spec.hidden) + 1) :]
        self._dense = list(zip(dense[::2], dense[1::2], strict=True))
        self.output_layer = self.dense_layers(self.named)[-1]

    @classmethod
    def shapes(cls, spec: NetworkSpec) -> Shapes:
        return dense_shapes(spec.sizes["features"], spec)

    @abstractmethod
    def layer_inputs(self, parameters: Parameters, features: Tensor) -> Iterator[Tensor]:
        """What each of the `dense_layers` reads. With `affine`, this serves stacks too."""

    def dense_layers(self, parameters: Parameters) -> list[tuple[Tensor, Tensor]]:
        return [(parameters[weight], parameters[bias]) for weight, bias in self._dense]

    def last_hidden(self, parameters: Parameters, features: Tensor) -> Tensor:
        return deque(self.layer_inputs(parameters, features), maxlen=1)[0]

    def forward(self, features: Tensor, parameters: Parameters | None = None) -> Tensor:
        """With the parameters of a stack, the outputs are [networks, N, outputs]."""
        named, (weight, bias) = parameters or self.named, self._dense[-1]
        return affine(self.last_hidden(named, features), named[weight], named[bias])

    def outputs_of_stack(self, parameters: Parameters, keys: Keys, features: Tensor) -> Floats:
        networks = len(next(iter(parameters.values())))
        if networks == 1:  # the plain product is faster
            parameters = {name: values[0] for name, values in parameters.items()}
        outputs = self.forward(features, parameters).numpy()
        return outputs.reshape(networks, len(features), -1)

    def scale_outputs(self, factor: float) -> None:
        for parameter in self.output_layer:
            parameter.detach().mul_(factor)

    def weights_in(self, flat: Tensor) -> list[Tensor]:
        """The parts of a tensor like `flat` that stand where the dense layers' weights do."""
        places = [(weight.storage_offset(), weight) for weight, _ in self.dense_layers(self.named)]
        return [flat[at : at + weight.numel()].view_as(weight) for at, weight in places]

    def reset(self, rng: np.random.Generator) -> Self:
        """He's initialisation, under an output layer of zeros: a fresh network plays uniformly."""
        self.flat.zero_()
        for name, parameter in list(self.named.items())[:-2]:
            if "bias" in name:
                values = rng.uniform(-0.1, 0.1, parameter.shape)
            else:
                spread = 0.3 if "embedding" in name else (2 / parameter.shape[1]) ** 0.5
                values = rng.normal(0, spread, parameter.shape)
            parameter.detach().copy_(torch.from_numpy(values))
        return self

    @cached_property
    def _plain(self) -> Parameters:
        return {name: parameter.detach() for name, parameter in self.named.items()}


def dense_shapes(inputs: int, spec: NetworkSpec) -> Shapes:
    shapes: Shapes = {}
    for index, (read, made) in enumerate(pairwise([inputs, *spec.hidden, spec.sizes["outputs"]])):
        logits = spec.softmax and index == len(spec.hidden)
        names = ("logit_weight", "logit_bias") if logits else (f"weight{index}", f"bias{index}")
        shapes |= zip(names, [(made, read), (made,)], strict=True)
    return shapes


def affine(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Stacked weights give [networks, N, outputs]."""
    if weight.dim() == 2:
        return nn.functional.linear(inputs, weight, bias)
    return torch.baddbmm(bias[:, None], inputs.expand(len(weight), -1, -1), weight.mT)


def layer_gradient(slopes: Tensor, inputs: Tensor) -> list[Tensor]:
    """A loss's gradient at a dense layer's flat weights and biases, from that at its outputs."""
    return [(slopes.T @ inputs).view(-1), slopes.sum(dim=0)]


def through_relu(slopes: Tensor, outputs: Tensor) -> Tensor:
    return torch.ops.aten.threshold_backward.default(slopes, outputs, 0)


class MlpNetwork(LayeredNetwork):
    def layer_inputs(self, parameters: Parameters, features: Tensor) -> Iterator[Tensor]:
        for weight, bias in self.dense_layers(parameters)[:-1]:
            yield features
            features = affine(features, weight, bias).relu_()
        yield features

    def traced(self, features: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """By hand: on small layers, autograd's bookkeeping costs as much as the arithmetic."""
        layers, inputs = self.dense_layers(self._plain), [*self.layer_inputs(self._plain, features)]

        def gradient(slopes: Tensor) -> Tensor:
            parts = list[Tensor]()
            for (weight, _), read in zip(layers[::-1], inputs[::-1], strict=True):
                parts[:0] = layer_gradient(slopes, read)
                if read is not inputs[0]:
                    slopes = through_relu(slopes @ weight, read)
            return torch.cat(parts)

        return affine(inputs[-1], *layers[-1]), gradient
