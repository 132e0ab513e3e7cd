"""Both seats' `towers` networks while they are fitted. They share their card towers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from cfr.fitting.optimizers import Soap
from cfr.networks.network import Network
from cfr.networks.spec import SavedNetwork
from cfr.poker.blueprint.blocks.towers import activations
from games.game import Floats

_LEAST_VARIANCE = 1e-6
_DAMPING = 0.01  # of the mean variance, so that rare features are not blown up


class TowerInputs(NamedTuple):
    cards: Tensor  # [rounds, N, F] of each hand
    betting: Sequence[Tensor]  # by seat, [D, F'] of its decisions
    actions: Tensor  # [R] each row's place among all those decisions' actions
    round_rows: Sequence[int]  # where each round's rows begin, and the last one's end


class TowerPair:
    """The gradients are written out, as autograd would make a new [R, N] tensor in each step."""

    def __init__(self, like: Network) -> None:
        """Both seats start with its parameters."""
        self._spec, self._names, self.softmax = like.spec, list(like.named), like.spec.softmax
        layers = [p if p.dim() == 3 else p.expand(2, -1, -1) for p in like.named.values()]
        self.flat = torch.cat([layer.detach().flatten() for layer in layers])
        self.gradient = torch.zeros_like(self.flat)
        self._shapes = [layer.shape for layer in layers]
        self.layers, self.gradients = self._split(self.flat), self._split(self.gradient)
        self._depth, self._optimizer = len(like.spec.hidden), Soap(self.layers)

    def state(self) -> list[Tensor]:
        """The tensors themselves, to read or to overwrite."""
        return [self.flat, *self._optimizer.state()]

    def whiten(self, cards: Tensor, betting: Sequence[Tensor]) -> None:
        """Start the first layers from samples of their inputs, by round and by seat."""
        layers = [*self.layers[0], *self.layers[self._depth]]
        for layer, samples in zip(layers, [*cards, *betting], strict=True):
            whiten_(layer, samples)

    def step(self, rate: float, number: int) -> None:
        self._optimizer.step(self.gradients, rate, number)

    def network(self, seat: int, flat: Tensor) -> SavedNetwork:
        """From parameters that are laid out as its own are."""
        layers = self._split(flat)
        own = [*layers[: self._depth], *self._betting(layers, seat)]
        weights = [layer.cpu().numpy().copy() for layer in own]
        return SavedNetwork(self._spec, dict(zip(self._names, weights, strict=True)))

    def forward(self, inputs: TowerInputs, outputs: Floats) -> None:
        """Fill [R, N]."""
        self._cards = activations(inputs.cards, self.layers[: self._depth])
        self._bets = [
            activations(inputs.betting[seat], self._betting(self.layers, seat)) for seat in (0, 1)
        ]
        hands, here = self._cards[-1].relu_(), torch.from_numpy(outputs)
        every = torch.cat([own[-1] for own in self._bets]).view(-1, hands.shape[2])
        self._actions = every.index_select(0, inputs.actions)
        made = here if hands.is_cpu else hands.new_empty(here.shape)
        for round_, (start, stop) in enumerate(pairwise(inputs.round_rows)):
            torch.mm(self._actions[start:stop], hands[round_].T, out=made[start:stop])
        here.copy_(made)

    def backward(self, inputs: TowerInputs, errors: Floats) -> None:
        """Fill `gradient`, given that of the outputs of the last `forward`."""
        hands, actions = self._cards[-1], self._actions
        given = torch.from_numpy(errors).to(hands.device)
        for_hands, for_actions = torch.empty_like(hands), torch.empty_like(actions)
        for round_, (start, stop) in enumerate(pairwise(inputs.round_rows)):
            torch.mm(given[start:stop].T, actions[start:stop], out=for_hands[round_])
            torch.mm(given[start:stop], hands[round_], out=for_actions[start:stop])
        cards = slice(self._depth)
        _backward(self._cards, self.layers[cards], _gated(for_hands, hands), self.gradients[cards])
        counts = [len(own) for own in inputs.betting]
        every = actions.new_zeros(sum(counts), self.layers[-1].shape[1])
        every.view(-1, hands.shape[2]).index_copy_(0, inputs.actions, for_actions)
        for seat, own in enumerate(every.split(counts)):
            layers = self._betting(self.layers, seat)
            gradients = self._betting(self.gradients, seat)
            _backward(self._bets[seat], layers, own, gradients)

    def _split(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([shape.numel() for shape in self._shapes])
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def _betting(self, layers: Sequence[Tensor], seat: int) -> list[Tensor]:
        return [layer[seat] for layer in layers[self._depth :]]


def _backward(
    read: Sequence[Tensor], layers: Sequence[Tensor], errors: Tensor, gradients: Sequence[Tensor]
) -> None:
    for index in reversed(range(len(layers))):
        torch.matmul(errors.mT, read[index], out=gradients[index])
        if index:
            errors = _gated(errors @ layers[index], read[index])


def _gated(errors: Tensor, outputs: Tensor) -> Tensor:
    """Through a ReLU."""
    return torch.ops.aten.threshold_backward(errors, outputs, 0)


def whiten_(layer: Tensor, samples: Tensor) -> None:
    """Turn random [outputs, inputs] weights into ones that give a mean of 0 and a variance of 1.

    Some features of the [N, inputs] samples must add up to a constant, which serves as a bias.
    """
    samples = samples.cpu().double()
    centred = samples - (mean := samples.mean(dim=0))
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(samples))
    if (varies := variances > _LEAST_VARIANCE).any():
        variances, axes = variances[varies], axes[:, varies]
        stretch = (variances + _DAMPING * variances.mean()).rsqrt()
        weights = layer.cpu().double() @ axes * stretch @ axes.T
        weights /= (centred @ weights.T).std()
        constant = torch.linalg.pinv(samples, rtol=1e-6).sum(dim=1)
        layer.copy_(weights - torch.outer(weights @ mean, constant))
