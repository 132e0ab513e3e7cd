"""What a network is made from, and what is kept of one. Reading these needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from cfr.own_parameters import with_parameters
from games.common.code_file import CodeFile, code_for, names_a_file
from games.common.errors import UntrustedError
from games.game import Floats

Weights = dict[str, Floats]  # a network's parameters by name


@dataclass(frozen=True)
class NetworkSpec:
    architecture: str
    sizes: dict[str, int]  # those that follow from the game
    hidden: tuple[int, ...]  # the layers' widths
    softmax: bool = False  # the outputs are logits, not regrets or probabilities
    fingerprint: list[float] | None = None  # of what a user's own network computes
    parameters: dict[str, Any] | None = None  # of that network's class, as text


@dataclass(frozen=True)
class OwnSpec(NetworkSpec):
    """That of a user's own network, once the user has named its `code`, which is never stored."""

    code: CodeFile = field(kw_only=True)


class SavedNetwork(NamedTuple):
    spec: NetworkSpec | None  # format 1 files have none: `migration.py` works it out
    weights: Weights

    def with_code(self, named: Sequence[CodeFile]) -> "SavedNetwork":
        if not self.spec or not names_a_file(stored := self.spec.architecture):
            return self
        if not (code := code_for(stored, named)):
            raise UntrustedError(
                "this player's network is code in a file, which runs only if you name it",
                f"--network {stored} (in Python, network=)",
            )
        code = with_parameters(code, self.spec.parameters or {})
        return self._replace(spec=OwnSpec(**vars(self.spec), code=code))


@dataclass(frozen=True)
class IterationStrategy:
    iteration: int
    weight: float  # in the average; stored, so that no later setting can change it
    network: SavedNetwork


_SPECS = TypeAdapter(list[NetworkSpec])


def specs_to_json(networks: Sequence[SavedNetwork]) -> list[dict[str, Any]]:
    stored = [
        {one.name: getattr(spec, one.name) for one in fields(NetworkSpec)}
        for spec, _ in networks
        if spec
    ]
    return [{name: value for name, value in spec.items() if value is not None} for spec in stored]


def with_specs(listed: Any, weights: Sequence[Weights]) -> list[SavedNetwork]:
    """`listed` is from `specs_to_json`, or None in format 1. Raises `ValueError` if damaged."""
    specs = _SPECS.validate_python(listed) if listed else [None] * len(weights)
    return [SavedNetwork(*pair) for pair in zip(specs, weights, strict=True)]
