"""The network behind advantages and the average strategy."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cfr.memories.strategy_buffer import Weights
from cfr.networks.card_layers import affine, card_layers
from cfr.networks.shapes import layout_of, made_for, network_shapes
from games.errors import UsageError
from games.game import Floats, Game, Keys, Rows
from games.poker.public.hand_rows import HandRows

ROWS_A_PASS = 2048  # activations stay in the processor's cache
_ROWS_A_GPU_PASS = 65_536


class Network(nn.Module):
    """ReLU layers under a linear output layer, with all parameters in one flat tensor.

    With `flat`, an optimiser step or an all-reduce is one operation, not one a layer. For a game
    with `card_groups` the layers are the trunk of the Deep CFR paper's network: they follow its
    card and bet layers, have skip connections, and end normalised. With `softmax` the outputs are
    logits, and are stored under that name. Made for `HandRows`, it has heads: it ignores the
    betting's features, and answers for all of its seat's decisions at once.
    """

    def __init__(
        self, game: Rows, hidden: Sequence[int], softmax: bool = False, device: str = "cpu"
    ) -> None:
        super().__init__()
        self.device = torch.device(device)
        self.rows_a_pass = ROWS_A_PASS if device == "cpu" else _ROWS_A_GPU_PASS
        self.softmax = softmax
        self.heads = game.decisions_a_row
        self.has_heads = isinstance(game, HandRows)
        shapes = network_shapes(game, hidden, softmax)
        sizes = [math.prod(shape) for shape in shapes.values()]
        self.flat = torch.zeros(sum(sizes), device=device)
        self._named: dict[str, Tensor] = {}
        for (name, shape), piece in zip(shapes.items(), self.flat.split(sizes), strict=True):
            self._named[name] = parameter = nn.Parameter(piece.view(shape))
            self.register_parameter(name, parameter)
        trunk = list(self._named.values())[-2 * (len(hidden) + 1) :]
        self.layers = list(zip(trunk[::2], trunk[1::2], strict=True))

    @classmethod
    def from_weights(cls, game: Game, weights: Weights) -> "Network":
        rows = game if made_for(game, weights) else HandRows(game)
        return cls(rows, *layout_of(weights)).load(weights)

    @staticmethod
    def fits(game: Game, weights: Weights) -> bool:
        try:
            return made_for(game, weights) or made_for(HandRows(game), weights)
        except UsageError:  # this game can have no heads
            return False

    @property
    def output_layer(self) -> tuple[Tensor, Tensor]:
        return self.layers[-1]

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.linear(self.last_hidden(features), *self.output_layer)

    def outputs(self, features: Tensor) -> Floats:
        """From the CPU and back to it. The caller turns gradients off."""
        return self.forward(features.to(self.device)).cpu().numpy()

    def outputs_at(self, game: Rows, keys: Keys) -> Floats:
        outputs = np.empty((len(keys), len(self.output_layer[1])), np.float32)
        with torch.inference_mode():
            for part in passes(len(keys), self.rows_a_pass):
                outputs[part] = self.outputs(network_inputs(game, keys[part]))
        return outputs

    def last_hidden(self, features: Tensor) -> Tensor:
        return hidden_layers(self._named, self.layers[:-1], features)

    def layer_inputs(self, features: Tensor) -> Iterator[Tensor]:
        return activations(self._named, self.layers[:-1], features)

    def weights_in(self, flat: Tensor) -> list[Tensor]:
        """The parts of a tensor like `flat` that stand where the weights of `layers` do."""
        places = [(weight.storage_offset(), weight) for weight, _ in self.layers]
        return [flat[at : at + weight.numel()].view_as(weight) for at, weight in places]

    def reset(self, rng: np.random.Generator) -> "Network":
        """He's initialisation, under an output layer of zeros: a fresh network plays uniformly."""
        self.flat.zero_()
        for name, parameter in list(self._named.items())[:-2]:
            if "bias" in name:
                values = rng.uniform(-0.1, 0.1, parameter.shape)
            else:
                spread = 0.3 if "embedding" in name else (2 / parameter.shape[1]) ** 0.5
                values = rng.normal(0, spread, parameter.shape)
            parameter.detach().copy_(torch.from_numpy(values))
        return self

    def weights(self) -> Weights:
        return {name: value.detach().cpu().numpy().copy() for name, value in self._named.items()}

    def load(self, weights: Weights) -> "Network":
        for name, value in self._named.items():
            value.detach().copy_(torch.tensor(weights[name]))
        return self


def hidden_layers(
    named: Mapping[str, Tensor], layers: Sequence[tuple[Tensor, Tensor]], features: Tensor
) -> Tensor:
    """For one network, or for a stack of them."""
    return deque(activations(named, layers, features), maxlen=1)[0]


def activations(
    named: Mapping[str, Tensor], layers: Sequence[tuple[Tensor, Tensor]], features: Tensor
) -> Iterator[Tensor]:
    """What each of the hidden `layers` reads, and then what the output layer does."""
    if on_cards := "card_embedding" in named:
        features = card_layers(named, features)
    elif features.shape[-1] > (read := layers[0][0].shape[-1]):
        features = features[..., :read]  # with heads, the cards alone
    for weight, bias in layers:
        yield features
        output = affine(features, weight, bias)
        skip = on_cards and output.shape == features.shape
        features = (output + features if skip else output).relu_()
    yield nn.functional.layer_norm(features, weight.shape[-2:-1]) if on_cards else features


def network_inputs(game: Rows, keys: Keys) -> Tensor:
    # A copy, for torch's alignment: matrix products may round by the address of their input.
    return torch.from_numpy(game.features(keys)).clone()


def passes(rows: int, size: int = ROWS_A_PASS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]
