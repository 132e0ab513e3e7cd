"""The file that holds one network for each seat: safetensors, named `seat.parameter`."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from cfr.networks.spec import IterationStrategy, SavedNetwork, Weights, specs_to_json, with_specs
from games.common.code_file import CodeFile
from games.common.errors import UsageError


class StoredNetworks(NamedTuple):
    networks: Sequence[SavedNetwork]  # by seat
    iteration: int
    weight: float

    def strategies(self) -> list[IterationStrategy]:
        return [IterationStrategy(self.iteration, self.weight, one) for one in self.networks]

    def with_code(self, named: Sequence[CodeFile]) -> "StoredNetworks":
        return self._replace(networks=[one.with_code(named) for one in self.networks])

    def digest(self) -> bytes:
        """Of what was learned alone, so that it stays if a user's own network's file moves."""
        digest = hashlib.sha256(repr((self.iteration, self.weight)).encode())
        for _, weights in self.networks:
            for name in sorted(weights):
                digest.update(weights[name].tobytes())
        return digest.digest()


def encode_networks(stored: StoredNetworks) -> bytes:
    """Equal networks give equal bytes."""
    tensors = {
        f"{seat}.{name}": value
        for seat, network in enumerate(stored.networks)
        for name, value in network.weights.items()
    }
    facts: dict[str, Any] = {"iteration": stored.iteration, "weight": stored.weight}
    facts["networks"] = specs_to_json(stored.networks)
    # One entry, as safetensors writes several in an order that changes from run to run.
    return save(tensors, {"sdcfr": json.dumps(facts | {"crc32": _checksum(stored)})})


def read_networks(path: Path) -> StoredNetworks:
    networks: dict[int, Weights] = {}
    try:
        with safe_open(path, framework="numpy") as file:
            facts = json.loads((file.metadata() or {})["sdcfr"])
            for full_name in file.keys():  # noqa: SIM118 - it is not a mapping
                seat, name = full_name.split(".", 1)
                networks.setdefault(int(seat), {})[name] = file.get_tensor(full_name)
        by_seat = with_specs(facts.get("networks"), [networks[n] for n in range(len(networks))])
        stored = StoredNetworks(by_seat, facts["iteration"], facts["weight"])
        if "crc32" in facts and facts["crc32"] != _checksum(stored):
            raise ValueError("its checksum is wrong")
    except (OSError, SafetensorError, KeyError, ValueError, TypeError) as error:
        raise UsageError(f"{path} is missing or damaged ({error})") from None
    return stored


def _checksum(stored: StoredNetworks) -> int:
    checksum = zlib.crc32(json.dumps(stored.weight).encode())
    for spec in specs_to_json(stored.networks):
        checksum = zlib.crc32(json.dumps(spec).encode(), checksum)
    for _, weights in stored.networks:
        for name in sorted(weights):
            checksum = zlib.crc32(weights[name].tobytes(), checksum)
    return checksum
