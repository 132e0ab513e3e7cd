"""Many iterations' networks for one seat, run as one batched computation."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from cfr.networks.building import load_network
from cfr.networks.network import Network
from cfr.networks.spec import SavedNetwork
from games.game import Floats, Game, Keys, Mask


class NetworkStack:
    """Every parameter has the networks as its first dimension. `like` is any one of them."""

    def __init__(self, like: Network, parameters: dict[str, Tensor]) -> None:
        self._like, self._parameters = like, parameters

    @classmethod
    def of(cls, game: Game, networks: Sequence[SavedNetwork]) -> "NetworkStack":
        like = load_network(game, networks[0])
        stacked = ((name, np.stack([one.weights[name] for one in networks])) for name in like.named)
        return cls(like, {name: torch.from_numpy(values) for name, values in stacked})

    def __len__(self) -> int:
        return len(next(iter(self._parameters.values())))

    def split(self, size: int) -> Iterator["NetworkStack"]:
        for start in range(0, len(self), size):
            part = {name: values[start : start + size] for name, values in self._parameters.items()}
            yield NetworkStack(self._like, part)

    def network(self, index: int) -> SavedNetwork:
        weights = {name: values[index].numpy() for name, values in self._parameters.items()}
        return SavedNetwork(self._like.spec, weights)

    def strategy(self, outputs: Floats, legal: Mask) -> Floats:
        return self._like.strategy(outputs, legal)

    def outputs(self, keys: Keys, features: Tensor) -> Floats:
        """[networks, N, A] given the game's keys and their features."""
        with torch.inference_mode():
            return self._like.outputs_of_stack(self._parameters, keys, features)
