"""The algorithm's part of the config. docs/config.md explains every key."""

from typing import NamedTuple, Self

from cfr.fitting.settings import AdvantageSettings, AverageSettings
from cfr.memories.settings import RegretSettings
from cfr.samplers.branching.settings import ExternalSettings
from cfr.samplers.registry import AnySamplerSettings
from games.settings import Settings


class Devices(NamedTuple):
    inference: str = "cpu"
    fitting: str = "cpu"


class AlgorithmSettings(Settings):
    sampler: AnySamplerSettings = ExternalSettings()
    regret: RegretSettings = RegretSettings()
    advantage: AdvantageSettings = AdvantageSettings()
    average: AverageSettings = AverageSettings()

    @property
    def weight_exponent(self) -> float:
        if self.average.weight_exponent is None:
            return 2.0 if self.regret.name == "discounted" else 1.0
        return self.average.weight_exponent

    def iteration_weight(self, iteration: int) -> float:
        """The weight, in both averages, of the networks fitted in this iteration."""
        return float(iteration**self.weight_exponent)

    def smallest(self) -> Self:
        """The least work that runs the same code."""
        parts = ("sampler", "advantage", "average")
        return self.model_copy(update={name: getattr(self, name).smallest() for name in parts})
