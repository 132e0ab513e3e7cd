"""The file that holds one network for each seat: safetensors, named `seat.parameter`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from cfr.strategy_buffer import Weights
from games.errors import UsageError


class StoredNetworks(NamedTuple):
    networks: Sequence[Weights]  # by seat
    iteration: int
    weight: float


def encode_networks(stored: StoredNetworks) -> bytes:
    """Equal networks give equal bytes."""
    tensors = {
        f"{seat}.{name}": value
        for seat, network in enumerate(stored.networks)
        for name, value in network.items()
    }
    # One entry, as safetensors writes several in an order that changes from run to run.
    facts = json.dumps({"iteration": stored.iteration, "weight": stored.weight})
    return save(tensors, {"sdcfr": facts})


def read_networks(path: Path) -> StoredNetworks:
    networks: dict[int, Weights] = {}
    try:
        with safe_open(path, framework="numpy") as file:
            facts = json.loads((file.metadata() or {})["sdcfr"])
            for full_name in file.keys():  # noqa: SIM118 - it is not a mapping
                seat, name = full_name.split(".", 1)
                networks.setdefault(int(seat), {})[name] = file.get_tensor(full_name)
        by_seat = [networks[seat] for seat in range(len(networks))]
        return StoredNetworks(by_seat, facts["iteration"], facts["weight"])
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise UsageError(f"{path} is missing or damaged ({error})") from None
