"""The settings of `outcome`."""

from typing import Self

from pydantic import Field

from cfr.fitting.settings import FitSettings
from cfr.samplers.settings import SamplerSettings
from games.settings import Real, Whole


class BaselineSettings(FitSettings):
    steps: Whole = Field(default=20, ge=1, le=10**9)
    learning_rate: Real = Field(default=3e-3, gt=0, le=1e12)


class OutcomeSettings(SamplerSettings):
    fixed = ("baseline.network", "baseline.hidden")

    name: str = "outcome"
    epsilon: Real = Field(default=0.6, gt=0, le=1)
    trace: Real | None = Field(default=None, ge=0, le=1)
    baseline: BaselineSettings = BaselineSettings()

    def smallest(self) -> Self:
        return super().smallest().model_copy(update={"baseline": self.baseline.smallest()})
