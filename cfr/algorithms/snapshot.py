"""What a Learner holds for one player, as the bytes of a safetensors file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from cfr.memories.reservoir import SavedMemory
from cfr.memories.strategy_buffer import Weights
from cfr.samples import Samples
from games.game import Doubles


class Snapshot(NamedTuple):
    """Optimisers start afresh in each fit and random streams are named, so neither has state."""

    network: Weights
    regrets: SavedMemory
    strategies: SavedMemory
    usual_reach: Doubles  # the `range` sampler's, by betting node
    baseline: Weights  # the `outcome` sampler's

    def part(self, start: float, stop: float) -> "Snapshot":
        """With that span of each memory, for when the number of Learners changes."""
        memories = self.regrets.part(start, stop), self.strategies.part(start, stop)
        return Snapshot(self.network, *memories, self.usual_reach, self.baseline)

    def encode(self) -> bytes:
        tensors: dict[str, NDArray[Any]] = {"usual_reach": self.usual_reach}
        for name, weights in (("network", self.network), ("baseline", self.baseline)):
            tensors |= {f"{name}.{part}": value for part, value in weights.items()}
        for name, memory in (("regrets", self.regrets), ("strategies", self.strategies)):
            tensors |= {f"{name}.{part}": value for part, value in memory.rows._asdict().items()}
            tensors[f"{name}.seen"] = np.array([memory.seen], np.int64)
            tensors[f"{name}.threshold"] = np.array([memory.threshold], np.float64)
        return save({name: np.ascontiguousarray(value) for name, value in tensors.items()})

    @classmethod
    def decode(cls, content: bytes) -> "Snapshot":
        tensors = load(content)

        def memory(name: str) -> SavedMemory:
            rows = Samples(*(tensors[f"{name}.{part}"] for part in Samples._fields))
            seen, threshold = tensors[f"{name}.seen"], tensors[f"{name}.threshold"]
            return SavedMemory(rows, seen.item(), threshold.item())

        def weights(name: str) -> Weights:
            parts = (full_name.partition(".") for full_name in tensors)
            return {part: tensors[f"{name}.{part}"] for owner, _, part in parts if owner == name}

        memories = memory("regrets"), memory("strategies")
        return cls(weights("network"), *memories, tensors["usual_reach"], weights("baseline"))
