"""The `mlp` network: plain ReLU layers."""

from collections.abc import Iterator

from torch import Tensor

from cfr.networks.layered import LayeredNetwork, affine
from cfr.networks.network import Parameters


class MlpNetwork(LayeredNetwork):
    def layer_inputs(self, parameters: Parameters, features: Tensor) -> Iterator[Tensor]:
        for weight, bias in self.dense_layers(parameters)[:-1]:
            yield features
            features = affine(features, weight, bias).relu_()
        yield features
