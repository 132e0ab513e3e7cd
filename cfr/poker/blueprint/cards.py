"""The `cards` network: that of the Deep CFR paper (Brown et al. 2019), for games of plain cards."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from cfr.networks.layered import LayeredNetwork, affine, dense_shapes
from cfr.networks.network import Parameters, Shapes
from cfr.networks.spec import NetworkSpec
from games.game import Rows
from games.poker.game import Poker

_RANKS, _SUITS = 13, 4
_CARDS = _RANKS * _SUITS


class CardsNetwork(LayeredNetwork):
    """Branches for the cards and the bets, then a trunk with skip connections, normalised."""

    needs = "game.encoder=cards and sampler.heads=false"

    @classmethod
    def suits(cls, rows: Rows) -> bool:
        return isinstance(rows, Poker) and rows.parameters.encoder == "cards"

    @classmethod
    def sizes_for(cls, rows: Rows) -> dict[str, int]:
        """The features begin with a group of 52 flags for each round."""
        assert isinstance(rows, Poker)
        return super().sizes_for(rows) | {"card_groups": rows.parameters.rounds}

    @classmethod
    def shapes(cls, spec: NetworkSpec) -> Shapes:
        groups, width = spec.sizes["card_groups"], spec.hidden[0]
        shapes: Shapes = {
            "card_embedding": (groups, _SUITS, _RANKS, width),
            "rank_embedding": (groups, 1, _RANKS, width),
            "suit_embedding": (groups, _SUITS, 1, width),
        }
        inputs = {
            "cards0": groups * width,
            "cards1": width,
            "cards2": width,
            "bets0": spec.sizes["features"] - groups * _CARDS,
            "bets1": width,
        }
        for name, size in inputs.items():
            shapes |= {f"{name}_weight": (width, size), f"{name}_bias": (width,)}
        return shapes | dense_shapes(2 * width, spec)

    @classmethod
    def activations(cls, spec: NetworkSpec) -> int:
        return 10 * sum(spec.hidden)

    def layer_inputs(self, parameters: Parameters, features: Tensor) -> Iterator[Tensor]:
        features = _branches(parameters, features)
        for weight, bias in self.dense_layers(parameters)[:-1]:
            yield features
            output = affine(features, weight, bias)
            features = (output + features if output.shape == features.shape else output).relu_()
        yield nn.functional.layer_norm(features, self.spec.hidden[-1:])


def _branches(parameters: Parameters, features: Tensor) -> Tensor:
    def layer(name: str, inputs: Tensor) -> Tensor:
        return affine(inputs, parameters[f"{name}_weight"], parameters[f"{name}_bias"])

    own, rank, suit = (parameters[f"{kind}_embedding"] for kind in ("card", "rank", "suit"))
    tables = (own + rank + suit).flatten(-3, -2).unbind(-3)
    *groups, bets = features.tensor_split([_CARDS * (n + 1) for n in range(len(tables))], dim=1)
    cards = torch.cat([flags @ table for flags, table in zip(groups, tables, strict=True)], dim=-1)
    for name in ("cards0", "cards1", "cards2"):
        cards = layer(name, cards).relu_()
    bets = layer("bets0", bets).relu_()
    return torch.cat([cards, (layer("bets1", bets) + bets).relu_()], dim=-1)
