"""The algorithm's part of the config. docs/config.md explains every key."""

from typing import NamedTuple, Self

from cfr.algorithms.registry import AlgorithmChoice, AnyAlgorithmChoice
from cfr.fitting.settings import AdvantageSettings, AverageSettings
from cfr.memories.settings import RegretSettings
from cfr.method import Method
from cfr.samplers.registry import AnySamplerSettings
from cfr.samplers.settings import ExternalSettings
from games.common.code_file import CodeFile
from games.common.settings import Settings


class Devices(NamedTuple):
    inference: str = "cpu"
    fitting: str = "cpu"


class AlgorithmSettings(Settings):
    algorithm: AnyAlgorithmChoice = AlgorithmChoice()
    sampler: AnySamplerSettings = ExternalSettings()
    regret: RegretSettings = RegretSettings()
    advantage: AdvantageSettings = AdvantageSettings()
    average: AverageSettings = AverageSettings()

    @property
    def name(self) -> str | CodeFile:
        return self.algorithm.name

    @property
    def is_deep_cfr(self) -> bool:
        return self.name == "deep_cfr"

    @property
    def own_networks(self) -> tuple[CodeFile, ...]:
        return tuple(
            dict.fromkeys(one for one in self.own_code().values() if one.role == "network")
        )

    @property
    def method(self) -> Method:
        return self.algorithm.method() or self.sampler.method()

    def keys_read(self) -> list[str]:
        """Those that have an effect under its method and regret rule."""
        return [
            key
            for key in filter(self.method.is_reading, self.by_key())
            if key not in self.regret.ignores
        ]

    @property
    def weight_exponent(self) -> float:
        if self.average.weight_exponent is None:
            return 1.0 if self.regret.name == "linear" else 2.0
        return self.average.weight_exponent

    def iteration_weight(self, iteration: int) -> float:
        """The weight, in both averages, of the networks fitted in this iteration."""
        return float(iteration**self.weight_exponent)

    def smallest(self) -> Self:
        """The least work that runs the same code."""
        parts = ("sampler", "advantage", "average")
        return self.model_copy(update={name: getattr(self, name).smallest() for name in parts})
