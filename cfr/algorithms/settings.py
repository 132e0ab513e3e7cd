"""The algorithm's part of the config. docs/config.md explains every key."""

from typing import NamedTuple, Self

from cfr.algorithms.registry import AlgorithmChoice, AnyAlgorithmChoice
from cfr.fitting.settings import AdvantageSettings, AverageSettings
from cfr.memories.settings import RegretSettings
from cfr.samplers.registry import AnySamplerSettings
from cfr.samplers.settings import ExternalSettings, Needs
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

    def needs(self) -> Needs | None:
        if self.is_deep_cfr:
            return self.sampler.needs()
        values = {"sampler.name": "outcome", "regret.name": "discounted"}
        return Needs(f"algorithm={self.name}", values, "choose algorithm=deep_cfr")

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
