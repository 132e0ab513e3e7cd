"""The front of the Deep CFR paper's network (Brown et al. 2019), for games of plain cards."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from cfr.networks.shapes import CARDS


def affine(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Stacked weights give [networks, N, outputs]."""
    if weight.dim() == 2:
        return nn.functional.linear(inputs, weight, bias)
    return torch.baddbmm(bias[:, None], inputs.expand(len(weight), -1, -1), weight.mT)


def card_layers(parameters: Mapping[str, Tensor], features: Tensor) -> Tensor:
    def layer(name: str, inputs: Tensor) -> Tensor:
        return affine(inputs, parameters[f"{name}_weight"], parameters[f"{name}_bias"])

    own, rank, suit = (parameters[f"{kind}_embedding"] for kind in ("card", "rank", "suit"))
    tables = (own + rank + suit).flatten(-3, -2).unbind(-3)
    *groups, bets = features.tensor_split([CARDS * (n + 1) for n in range(len(tables))], dim=1)
    cards = torch.cat([flags @ table for flags, table in zip(groups, tables, strict=True)], dim=-1)
    for name in ("cards0", "cards1", "cards2"):
        cards = layer(name, cards).relu_()
    bets = layer("bets0", bets).relu_()
    return torch.cat([cards, (layer("bets1", bets) + bets).relu_()], dim=-1)
