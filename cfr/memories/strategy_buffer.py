"""Every iteration's strategy for one player: what Single Deep CFR keeps."""

from collections.abc import Callable, Sequence

from cfr.networks.spec import IterationStrategy


class StrategyBuffer:
    """Iterations 1, 2 and so on, in order."""

    def __init__(self) -> None:
        self._weights: list[float] = []
        self._held: dict[int, IterationStrategy] = {}
        self._fetch: Callable[[int], IterationStrategy] = self._held.__getitem__

    @classmethod
    def stored(
        cls, weights: Sequence[float], fetch: Callable[[int], IterationStrategy]
    ) -> "StrategyBuffer":
        """One whose iterations so far have been offloaded."""
        buffer = cls()
        buffer._weights = list(weights)
        buffer.offload(fetch)
        return buffer

    def __len__(self) -> int:
        return len(self._weights)

    def append(self, strategy: IterationStrategy) -> None:
        if strategy.iteration != len(self) + 1:
            raise ValueError(f"expected iteration {len(self) + 1}, not {strategy.iteration}")
        self._weights.append(strategy.weight)
        self._held[strategy.iteration] = strategy

    def at(self, iteration: int) -> IterationStrategy:
        return self._held.get(iteration) or self._fetch(iteration)

    def offload(self, fetch: Callable[[int], IterationStrategy]) -> None:
        """Free the networks appended so far. `fetch` gets one back by its iteration."""
        self._held.clear()
        self._fetch = fetch
