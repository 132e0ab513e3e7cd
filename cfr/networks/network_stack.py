"""Many iterations' networks for one seat, run as one batched computation."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from cfr.memories.strategy_buffer import Weights
from cfr.networks.card_layers import affine
from cfr.networks.network import hidden_layers
from games.game import Floats


class NetworkStack:
    """Every parameter has the networks as its first dimension."""

    def __init__(self, parameters: dict[str, Tensor]) -> None:
        self._parameters = parameters

    @classmethod
    def of(cls, networks: Sequence[Weights]) -> "NetworkStack":
        stacked = ((name, np.stack([one[name] for one in networks])) for name in networks[0])
        return cls({name: torch.from_numpy(values) for name, values in stacked})

    def __len__(self) -> int:
        return len(self._parameters["bias0"])

    def split(self, size: int) -> Iterator["NetworkStack"]:
        for start in range(0, len(self), size):
            part = slice(start, start + size)
            yield NetworkStack({name: values[part] for name, values in self._parameters.items()})

    def network(self, index: int) -> Weights:
        return {name: values[index].numpy() for name, values in self._parameters.items()}

    def outputs(self, features: Tensor) -> Floats:
        """[networks, N, A]"""
        named = self._parameters
        if len(self) == 1:  # the plain product is faster
            named = {name: values[0] for name, values in named.items()}
        depth = sum(name.startswith("bias") for name in named)
        layers = [(named[f"weight{index}"], named[f"bias{index}"]) for index in range(depth)]
        with torch.inference_mode():
            outputs = affine(hidden_layers(named, layers[:-1], features), *layers[-1])
        return outputs.numpy().reshape(len(self), len(features), -1)
