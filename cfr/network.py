"""The network behind advantages and the average strategy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from cfr.strategy_buffer import Weights
from games.game import Game, Keys


class Network(nn.Module):
    """ReLU layers under a linear output layer, with all parameters in one flat tensor.

    With `flat`, an optimiser step or an all-reduce is one operation, not one a layer.
    """

    def __init__(self, game: Game, hidden: Sequence[int]) -> None:
        super().__init__()
        widths = list(pairwise([game.feature_size, *hidden, game.actions]))
        sizes = [size for inputs, outputs in widths for size in (outputs * inputs, outputs)]
        self.flat = torch.zeros(sum(sizes))
        pieces = iter(self.flat.split(sizes))
        self.layers: list[tuple[Tensor, Tensor]] = []
        for index, (inputs, outputs) in enumerate(widths):
            weight = nn.Parameter(next(pieces).view(outputs, inputs))
            bias = nn.Parameter(next(pieces))
            self.register_parameter(f"weight{index}", weight)
            self.register_parameter(f"bias{index}", bias)
            self.layers.append((weight, bias))

    @classmethod
    def from_weights(cls, game: Game, weights: Weights) -> "Network":
        hidden = [len(weights[f"bias{index}"]) for index in range(len(weights) // 2 - 1)]
        return cls(game, hidden).load(weights)

    @staticmethod
    def fits(game: Game, weights: Weights) -> bool:
        return weights["weight0"].shape[1] == game.feature_size

    @property
    def output_layer(self) -> tuple[Tensor, Tensor]:
        return self.layers[-1]

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.linear(self.last_hidden(features), *self.output_layer)

    def last_hidden(self, features: Tensor) -> Tensor:
        for weight, bias in self.layers[:-1]:
            features = nn.functional.linear(features, weight, bias).relu_()
        return features

    def reset(self, rng: np.random.Generator) -> "Network":
        """He's initialisation, under an output layer of zeros: a fresh network plays uniformly."""
        self.flat.zero_()
        for weight, bias in self.layers[:-1]:
            weight.detach().numpy()[:] = rng.normal(0, (2 / weight.shape[1]) ** 0.5, weight.shape)
            bias.detach().numpy()[:] = rng.uniform(-0.1, 0.1, bias.shape)
        return self

    def weights(self) -> Weights:
        return {name: value.detach().numpy().copy() for name, value in self.named_parameters()}

    def load(self, weights: Weights) -> "Network":
        for name, value in self.named_parameters():
            value.detach().numpy()[:] = weights[name]
        return self


def network_inputs(game: Game, keys: Keys) -> Tensor:
    # A copy, for torch's alignment: matrix products may round by the address of their input.
    return torch.from_numpy(game.features(keys)).clone()
