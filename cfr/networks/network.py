"""What every architecture has, for advantages and for the average strategy."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from cfr.networks.spec import NetworkSpec, SavedNetwork, Weights
from cfr.regret_matching import regret_matching, softmax
from games.game import Floats, Game, HandRows, Indices, Keys, Mask, Rows
from games.keys import with_hands

ROWS_A_PASS = 2048  # activations stay in the processor's cache
_ROWS_A_GPU_PASS = 65_536

Shapes = dict[str, tuple[int, ...]]
Parameters = Mapping[str, Tensor]  # of one network, or of a stack of them
Picker = Callable[[Tensor, Tensor, Tensor], Tensor]


class Network(nn.Module, ABC):
    """Its parameters end with a dense layer for each `hidden` width, and a linear output layer.

    They are all views of `flat`, so an optimiser step or an all-reduce is one operation. An
    architecture defines `layer_inputs`, and overrides the rest where it differs.
    """

    needs: ClassVar[str] = "sampler.heads=false"  # completes a message, if it does not suit

    def __init__(self, game: Game, spec: NetworkSpec, device: str = "cpu") -> None:
        super().__init__()
        self.game, self.rows, self.spec = game, self.rows_of(game), spec
        self.device = torch.device(device)
        self._rows_a_pass = ROWS_A_PASS if device == "cpu" else _ROWS_A_GPU_PASS
        shapes = self.shapes(spec)
        sizes = [math.prod(shape) for shape in shapes.values()]
        self.flat = torch.zeros(sum(sizes), device=device)
        self.named: dict[str, Tensor] = {}
        for (name, shape), piece in zip(shapes.items(), self.flat.split(sizes), strict=True):
            self.named[name] = parameter = nn.Parameter(piece.view(shape))
            self.register_parameter(name, parameter)
        dense = list(shapes)[-2 * (len(spec.hidden) + 1) :]
        self._dense = list(zip(dense[::2], dense[1::2], strict=True))
        self.output_layer = self.dense_layers(self.named)[-1]

    @classmethod
    def rows_of(cls, game: Game) -> Rows:
        """What it is fitted to."""
        return game

    @classmethod
    def suits(cls, rows: Rows) -> bool:
        return not isinstance(rows, HandRows)

    @classmethod
    def sizes_for(cls, rows: Rows) -> dict[str, int]:
        return {"features": rows.feature_size, "outputs": rows.actions}

    @classmethod
    def shapes(cls, spec: NetworkSpec) -> Shapes:
        return dense_shapes(spec.sizes["features"], spec)

    @classmethod
    def activations(cls, spec: NetworkSpec) -> int:
        """About how many numbers a fit holds in the hidden layers, for each row of a batch."""
        return 3 * sum(spec.hidden)

    @abstractmethod
    def layer_inputs(self, parameters: Parameters, features: Tensor) -> Iterator[Tensor]:
        """What each of the `dense_layers` reads. With `affine`, this serves stacks too."""

    def dense_layers(self, parameters: Parameters) -> list[tuple[Tensor, Tensor]]:
        return [(parameters[weight], parameters[bias]) for weight, bias in self._dense]

    def last_hidden(self, parameters: Parameters, features: Tensor) -> Tensor:
        return deque(self.layer_inputs(parameters, features), maxlen=1)[0]

    def forward(self, features: Tensor, parameters: Parameters | None = None) -> Tensor:
        named, (weight, bias) = parameters or self.named, self._dense[-1]
        return affine(self.last_hidden(named, features), named[weight], named[bias])

    def outputs_at(self, keys: Keys) -> Floats:
        """[N, `rows.actions`] for keys of its `rows`."""
        outputs = np.empty((len(keys), self.rows.actions), np.float32)
        with torch.inference_mode():
            for part in passes(len(keys), self._rows_a_pass):
                outputs[part] = self._outputs(self.rows, keys[part])
        return outputs

    def outputs_at_infosets(self, keys: Keys) -> Floats:
        """[N, A] for keys of the game."""
        outputs = np.empty((len(keys), self.game.actions), np.float32)
        with torch.inference_mode():
            for part in passes(len(keys), self._rows_a_pass):
                outputs[part] = self.pick(keys[part], self._outputs(self.game, keys[part]))
        return outputs

    def outputs_at_ranges(self, decisions: Keys, hands: Indices) -> Floats:
        """[N, D, A] with the arguments of `Policy.at_ranges`."""
        outputs = self.outputs_at_infosets(with_hands(decisions, hands))
        return outputs.reshape(len(decisions), len(hands), -1).transpose(1, 0, 2)

    def pick(self, keys: Keys, outputs: Floats) -> Floats:
        """[..., N, A] the part of the outputs that answers each of the game's keys."""
        return outputs

    def picker(self) -> Picker:
        """`pick` for an exported model, which has the outputs, features and seats, but no keys."""
        return lambda outputs, _features, _seats: outputs

    def strategy(self, outputs: Floats, legal: Mask) -> Floats:
        """From outputs for any whole number of decisions in a row."""
        play, actions = softmax if self.spec.softmax else regret_matching, self.game.actions
        return play(outputs.reshape(-1, actions), legal.reshape(-1, actions)).reshape(outputs.shape)

    def predictions(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """What cross-entropy compares with the targets. An illegal action has no weight."""
        if logits.is_cpu:
            return torch.from_numpy(softmax(logits.numpy(), weights.numpy() > 0))
        return logits.masked_fill(weights == 0, torch.finfo(logits.dtype).min).softmax(dim=1)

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

    def save(self) -> SavedNetwork:
        weights = {name: value.detach().cpu().numpy().copy() for name, value in self.named.items()}
        return SavedNetwork(self.spec, weights)

    def load(self, weights: Weights) -> Self:
        for name, value in self.named.items():
            value.detach().copy_(torch.tensor(weights[name]))
        return self

    def _outputs(self, rows: Rows, keys: Keys) -> Floats:
        return self.forward(network_inputs(rows, keys).to(self.device)).cpu().numpy()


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


def network_inputs(rows: Rows, keys: Keys) -> Tensor:
    # A copy, for torch's alignment: matrix products may round by the address of their input.
    return torch.from_numpy(rows.features(keys)).clone()


def passes(rows: int, size: int = ROWS_A_PASS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]
