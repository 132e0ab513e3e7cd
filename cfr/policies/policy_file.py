"""One file that holds a player: a table, or a run's networks. docs/using.md has the format."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from cfr.networks.network_file import StoredNetworks
from cfr.networks.spec import specs_to_json, with_specs
from games.common.errors import UsageError

FORMAT = 2
SOLUTION_FORMAT, SOLUTION = 1, "cfr.poker.solver.range_table:RangeTable"  # and what reads one
Kind = Literal["advantage", "average"]
Tensors = Mapping[str, NDArray[Any]]


def encode_policy(
    game: Mapping[str, Any],
    policies: Sequence[str],
    iteration: int,
    content: Tensors,
    networks: Mapping[Kind, Sequence[StoredNetworks]] = {},
    by_ranges: bool = False,
    fingerprint: Mapping[str, Any] | None = None,
) -> bytes:
    """The first of `policies` is the default. They rest on a table's `content`, or on networks."""
    tensors = {name: np.ascontiguousarray(value) for name, value in content.items()}
    facts = {"format": FORMAT, "game": game, "policies": list(policies), "iteration": iteration}
    facts["networks"] = {kind: specs_to_json(one[-1].networks) for kind, one in networks.items()}
    if by_ranges:
        facts |= {"solution": SOLUTION_FORMAT}
    if fingerprint:
        facts |= {"fingerprint": fingerprint}
    for kind, stored in networks.items():
        tensors |= _stacked(kind, stored)
    return save(tensors, {"sdcfr_policy": json.dumps(facts | {"crc32": _checksum(facts, tensors)})})


def _stacked(kind: Kind, iterations: Sequence[StoredNetworks]) -> Tensors:
    tensors = {
        f"{kind}.{seat}.{name}": np.stack([one.networks[seat].weights[name] for one in iterations])
        for seat, network in enumerate(iterations[0].networks)
        for name in network.weights
    }
    return tensors | {
        f"{kind}.iterations": np.array([one.iteration for one in iterations], np.int64),
        f"{kind}.weights": np.array([one.weight for one in iterations], np.float64),
    }


class PolicyFile:
    def __init__(self, content: bytes, name: str) -> None:
        try:
            header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            facts = json.loads(header["__metadata__"]["sdcfr_policy"])
            version, solution = int(facts["format"]), int(facts.get("solution", 0))
        except (ValueError, KeyError, TypeError, RecursionError):
            raise UsageError(f"{name} is not a file from `sdcfr export` or `sdcfr solve`") from None
        for what, found, known in (
            ("format", version, FORMAT),
            ("solution format", solution, SOLUTION_FORMAT),
        ):
            if found > known:
                raise UsageError(
                    f"{name} has {what} {found}, and this sdcfr reads up to {known}. Upgrade sdcfr"
                )
        try:
            self.tensors = load(content)
            if facts.pop("crc32") != _checksum(facts, self.tensors):
                raise ValueError("its checksum is wrong")
        except (SafetensorError, KeyError, ValueError) as error:
            raise UsageError(f"{name} is damaged or cut short ({error})") from None
        self.game: dict[str, Any] = facts["game"]
        self.fingerprint: dict[str, Any] | None = facts.get("fingerprint")
        self.policies: list[str] = facts["policies"]
        self.iteration: int = facts["iteration"]
        self.by_ranges = bool(solution)
        self._specs: dict[str, Any] = facts.get("networks", {})

    def stored(self, kind: Kind) -> list[int]:
        return self.tensors.get(f"{kind}.iterations", np.empty(0)).tolist()

    def mixture(self, last: int) -> Iterator[StoredNetworks]:
        stored = self.stored("advantage")
        return (self.read("advantage", number) for number in stored if number <= last)

    def read(self, kind: Kind, iteration: int) -> StoredNetworks:
        row = int(np.searchsorted(self.tensors[f"{kind}.iterations"], iteration))
        networks: dict[int, dict[str, Any]] = {}
        for full_name, values in self.tensors.items():
            owner, seat, *name = full_name.split(".")
            if owner == kind and name:
                networks.setdefault(int(seat), {})[name[0]] = values[row]
        by_seat = with_specs(self._specs.get(kind), [networks[n] for n in range(len(networks))])
        return StoredNetworks(by_seat, iteration, float(self.tensors[f"{kind}.weights"][row]))


def _checksum(facts: Mapping[str, Any], tensors: Tensors) -> int:
    checksum = zlib.crc32(json.dumps(facts).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].data, zlib.crc32(name.encode(), checksum))
    return checksum
