"""What a network is made from, and what is kept of one. Reading these needs no torch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from games.game import Floats

Weights = dict[str, Floats]  # a network's parameters by name


@dataclass(frozen=True)
class NetworkSpec:
    architecture: str
    sizes: dict[str, int]  # those that follow from the game
    hidden: tuple[int, ...]  # the layers' widths
    softmax: bool = False  # the outputs are logits, not regrets or probabilities


class SavedNetwork(NamedTuple):
    spec: NetworkSpec | None  # format 1 files have none: `migration.py` works it out
    weights: Weights


@dataclass(frozen=True)
class IterationStrategy:
    iteration: int
    weight: float  # in the average; stored, so that no later setting can change it
    network: SavedNetwork


_SPECS = TypeAdapter(list[NetworkSpec])


def specs_to_json(networks: Sequence[SavedNetwork]) -> list[dict[str, Any]]:
    return [asdict(spec) for spec, _ in networks if spec]


def with_specs(listed: Any, weights: Sequence[Weights]) -> list[SavedNetwork]:
    """`listed` is from `specs_to_json`, or None in format 1. Raises `ValueError` if damaged."""
    specs = _SPECS.validate_python(listed) if listed else [None] * len(weights)
    return [SavedNetwork(*pair) for pair in zip(specs, weights, strict=True)]
