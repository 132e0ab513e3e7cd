"""What a Learner holds for one player, as the bytes of a safetensors file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from cfr.memories.reservoir import SavedMemory
from cfr.networks.spec import Weights
from cfr.samplers.sampler import State
from cfr.samples import Samples


class Snapshot(NamedTuple):
    """Random streams are named, so they have no state. Any other state goes under `sampler`."""

    network: Weights
    regrets: SavedMemory
    strategies: SavedMemory
    sampler: State

    def part(self, start: float, stop: float) -> "Snapshot":
        """With that span of each memory, for when the number of Learners changes."""
        memories = self.regrets.part(start, stop), self.strategies.part(start, stop)
        return Snapshot(self.network, *memories, self.sampler)

    def encode(self) -> bytes:
        tensors = dict(self.sampler)
        tensors |= {f"network.{name}": value for name, value in self.network.items()}
        for name, memory in (("regrets", self.regrets), ("strategies", self.strategies)):
            tensors |= {f"{name}.{part}": value for part, value in memory.rows._asdict().items()}
            tensors[f"{name}.seen"] = np.array([memory.seen], np.int64)
            tensors[f"{name}.threshold"] = np.array([memory.threshold], np.float64)
        return save({name: np.ascontiguousarray(value) for name, value in tensors.items()})

    @classmethod
    def decode(cls, content: bytes) -> "Snapshot":
        tensors = load(content)

        def section(name: str) -> dict[str, NDArray[Any]]:
            own = [full_name for full_name in tensors if full_name.startswith(f"{name}.")]
            return {full_name.partition(".")[2]: tensors.pop(full_name) for full_name in own}

        def memory(name: str) -> SavedMemory:
            parts = section(name)
            rows = Samples(*(parts[field] for field in Samples._fields))
            return SavedMemory(rows, parts["seen"].item(), parts["threshold"].item())

        return cls(section("network"), memory("regrets"), memory("strategies"), sampler=tensors)
