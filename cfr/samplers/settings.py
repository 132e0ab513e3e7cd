"""The settings that every sampler has, and those of each that suits any game."""

from collections.abc import Container
from itertools import pairwise
from typing import Annotated, ClassVar, Self

from pydantic import Field, field_validator

from cfr.fitting.settings import RefitSettings
from cfr.method import DEEP_CFR, Method
from games.common.settings import Real, Settings, Whole

SchedulePoint = tuple[Annotated[Whole, Field(ge=0)], Annotated[Real, Field(gt=0, le=1e6)]]
Traversals = Annotated[Whole, Field(ge=1, le=10**9)]


class SamplerSettings(Settings):
    choices: ClassVar[tuple[str, ...]] = ()  # own keys that choose between methods
    traversal: ClassVar[str] = "episode"  # what `traversals` counts
    working_key: ClassVar[str] = "sampler.frontier"  # which limits its working memory

    name: str
    traversals: Traversals = 8000
    schedule: tuple[SchedulePoint, ...] = Field(default=((20, 1.0), (100, 3.0)), min_length=1)
    runouts: Whole = Field(default=0, ge=0, le=10**4)
    stratified: bool = True
    merge_rows: bool = True
    frontier: Whole = Field(default=65_536, ge=1, le=10**7)

    def traversals_in(self, iteration: int) -> int:
        """For each player, over all Learners."""
        import numpy as np  # not at the top, where a config's error would wait for it

        iterations, multipliers = zip(*self.schedule, strict=True)
        multiplier = float(np.interp(iteration - 1, iterations, multipliers))
        return max(1, round(self.traversals * multiplier))

    def method(self) -> Method:
        """The one that learns from it, under `algorithm=deep_cfr`."""
        choice, reads = f"sampler={self.name}", ("sampler", "regret", "advantage", "average")
        return Method(f"Deep CFR with {choice}", choice, DEEP_CFR, reads)

    def growth(self, cores: float, minutes: float, kept: Container[str]) -> dict[str, float]:
        """Factors by key, for so many times a preset's cores and minutes. `kept` will not grow."""
        return {
            "sampler.traversals": minutes ** (1 / 3) * cores,
            **dict.fromkeys(("advantage.batch", "average.batch", "sampler.baseline.batch"), cores),
            "average.steps": minutes ** (1 / 2),
            "average.memory": (cores * minutes) ** (1 / 2),
        }

    def smallest(self) -> Self:
        """The least work that runs the same code."""
        return self.model_copy(update={"traversals": 8, "schedule": ((0, 1.0),)})

    @field_validator("schedule")
    @classmethod
    def _rises(cls, points: tuple[SchedulePoint, ...]) -> tuple[SchedulePoint, ...]:
        if any(earlier[0] >= later[0] for earlier, later in pairwise(points)):
            raise ValueError("the iterations in sampler.schedule must rise from point to point")
        return points


class ExternalSettings(SamplerSettings):
    name: str = "external"
    explore: Real = Field(default=1.0, gt=0, le=1)

    @property
    def can_tally(self) -> bool:
        """Whether traversals in the same state differ in nothing but their evenly spread draws."""
        is_plain = self.name == "external" and self.explore == 1
        return is_plain and self.stratified and self.merge_rows

    def width(self, depth: int, actions: int) -> int:
        """How many of the traverser's actions to visit, `depth` decisions into the game."""
        return actions


class MultiOutcomeSettings(ExternalSettings):
    name: str = "multi_outcome"
    actions: Whole | None = Field(default=None, ge=1)
    depth: Whole | None = Field(default=None, ge=0)

    def width(self, depth: int, actions: int) -> int:
        if self.depth is not None and depth >= self.depth:
            return 1
        return min(self.actions or 2, actions)


class BaselineSettings(RefitSettings):
    steps: Whole = Field(default=20, ge=1, le=10**9)
    learning_rate: Real = Field(default=3e-3, gt=0, le=1e12)
    history: bool = False


class OutcomeSettings(SamplerSettings):
    name: str = "outcome"
    epsilon: Real = Field(default=0.6, gt=0, le=1)
    trace: Real | None = Field(default=None, ge=0, le=1)
    baseline: BaselineSettings = BaselineSettings()

    def smallest(self) -> Self:
        return super().smallest().model_copy(update={"baseline": self.baseline.smallest()})
