"""A way to train: the class that does it, and the part of the config that is its own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

DEEP_CFR = "cfr.algorithms.deep_cfr:DeepCfr"
DEEP_HEDGE = "cfr.algorithms.deep_cfr:DeepHedge"
# Every method has these, to store and to weigh its networks.
_ALWAYS_READ = (
    *("algorithm", "sampler.name", "regret.name"),
    *("average.weight_exponent", "average.every", "average.at_minutes"),
)


class Method(NamedTuple):
    title: str
    choice: str  # the setting that asks for it
    maker: str  # a name, so that checking a config imports no torch
    reads: tuple[str, ...]  # keys, and whole sections
    ignores: tuple[str, ...] = ()  # among those
    needs: Mapping[str, Any] = {}  # values, by key
    otherwise: str = "another method"  # for whoever cannot give it those
    network: str | None = None  # the only architecture that it can train
    judge: str | None = None  # if what it trains is no player, the class that measures it

    @property
    def fits_average(self) -> bool:
        """From scratch, whenever one is stored. Any other keeps its average up to date."""
        return self.maker == DEEP_CFR

    @property
    def infers_apart(self) -> bool:
        """Whether it can play on one device and fit on another."""
        return self.maker in (DEEP_CFR, DEEP_HEDGE)

    def is_reading(self, key: str) -> bool:
        names = (*_ALWAYS_READ, *self.reads)
        return key not in self.ignores and any(f"{key}.".startswith(f"{name}.") for name in names)


def keys_in(section: str, names: str) -> tuple[str, ...]:
    return tuple(f"{section}.{name}" for name in names.split())
