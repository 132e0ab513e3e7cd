"""The names and shapes of a network's parameters. Reading these needs no torch."""

import math
from collections.abc import Sequence
from itertools import pairwise

from cfr.memories.strategy_buffer import Weights
from games.game import Rows

Shapes = dict[str, tuple[int, ...]]
_RANKS, _SUITS = 13, 4
CARDS = _RANKS * _SUITS


def network_shapes(rows: Rows, hidden: Sequence[int], softmax: bool) -> Shapes:
    shapes = _card_shapes(rows, hidden[0]) if rows.card_groups else {}
    first = 2 * hidden[0] if rows.card_groups else rows.feature_size
    for index, (inputs, outputs) in enumerate(pairwise([first, *hidden, rows.actions])):
        logits = softmax and index == len(hidden)
        weight, bias = (
            ("logit_weight", "logit_bias") if logits else (f"weight{index}", f"bias{index}")
        )
        shapes |= {weight: (outputs, inputs), bias: (outputs,)}
    return shapes


def parameter_count(rows: Rows, hidden: Sequence[int]) -> int:
    return sum(map(math.prod, network_shapes(rows, hidden, softmax=False).values()))


def layout_of(weights: Weights) -> tuple[list[int], bool]:
    """The `hidden` and `softmax` that these weights were made with."""
    widths: list[int] = []
    while (bias := weights.get(f"bias{len(widths)}")) is not None:
        widths.append(bias.size)
    softmax = "logit_bias" in weights
    return widths if softmax else widths[:-1], softmax


def made_for(rows: Rows, weights: Weights) -> bool:
    hidden, softmax = layout_of(weights)
    stored = {name: value.shape for name, value in weights.items()}
    return bool(hidden) and stored == network_shapes(rows, hidden, softmax)


def _card_shapes(rows: Rows, width: int) -> Shapes:
    """Those of `card_layers`, which end in `2 * width` features."""
    groups = rows.card_groups
    shapes: Shapes = {
        "card_embedding": (groups, _SUITS, _RANKS, width),
        "rank_embedding": (groups, 1, _RANKS, width),
        "suit_embedding": (groups, _SUITS, 1, width),
    }
    inputs = {
        "cards0": groups * width,
        "cards1": width,
        "cards2": width,
        "bets0": rows.feature_size - groups * CARDS,
        "bets1": width,
    }
    for name, size in inputs.items():
        shapes |= {f"{name}_weight": (width, size), f"{name}_bias": (width,)}
    return shapes
