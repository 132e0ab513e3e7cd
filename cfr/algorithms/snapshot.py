"""What a Learner holds for one player, as the bytes of a safetensors file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save
from torch import Tensor

from cfr.memories.reservoir import SavedMemory
from cfr.networks.spec import Weights
from cfr.samplers.sampler import State
from cfr.samples import Samples


class Snapshot(NamedTuple):
    """Random streams are named, so they have no state. Any other state goes under `other`."""

    network: Weights
    regrets: SavedMemory
    strategies: SavedMemory
    other: State

    def part(self, start: float, stop: float) -> "Snapshot":
        """With that span of each memory, for when the number of Learners changes."""
        memories = self.regrets.part(start, stop), self.strategies.part(start, stop)
        return Snapshot(self.network, *memories, self.other)

    def with_first_words(self, key_words: int) -> "Snapshot":
        """Each key of so many words becomes its first. A row may hold two keys, and an action."""

        def narrowed(words: NDArray[Any]) -> NDArray[Any]:
            end = words.shape[-1] // key_words * key_words
            return np.concatenate([words[..., :end:key_words], words[..., end:]], axis=-1)

        def memory(saved: SavedMemory) -> SavedMemory:
            return saved._replace(rows=saved.rows._replace(keys=narrowed(saved.rows.keys)))

        other = dict(self.other) | {
            name: narrowed(one)
            for name, one in self.other.items()
            if one.dtype == np.uint64 and one.shape[-1:] == (key_words,)
        }
        return Snapshot(self.network, memory(self.regrets), memory(self.strategies), other)

    def encode(self) -> bytes:
        tensors = dict(self.other)
        tensors |= {f"network.{name}": value for name, value in self.network.items()}
        for name, memory in (("regrets", self.regrets), ("strategies", self.strategies)):
            tensors |= {f"{name}.{part}": value for part, value in memory.rows._asdict().items()}
            tensors[f"{name}.seen"] = np.array([memory.seen], np.int64)
            tensors[f"{name}.threshold"] = np.array([memory.threshold], np.float64)
        return save({name: np.asarray(value, order="C") for name, value in tensors.items()})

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

        return cls(section("network"), memory("regrets"), memory("strategies"), other=tensors)


def as_arrays(tensors: Mapping[str, Tensor]) -> State:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def overwrite(tensors: Mapping[str, Tensor], stored: State) -> None:
    for name, tensor in tensors.items():
        tensor.copy_(tensor.new_tensor(stored[name]).view_as(tensor))
