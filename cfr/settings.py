"""The algorithms' part of the config. docs/config.md explains every key."""

import math
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from games.settings import AnyCase, Real, Settings, Whole, listed

SchedulePoint = tuple[Annotated[Whole, Field(ge=0)], Annotated[Real, Field(gt=0, le=1e6)]]
Widths = Annotated[
    tuple[Annotated[Whole, Field(ge=1, le=4096)], ...],
    BeforeValidator(listed),
    Field(min_length=1, max_length=16),
]


class SamplerSettings(Settings):
    name: Annotated[Literal["external", "multi_outcome", "outcome", "range"], AnyCase] = "external"
    traversals: Whole = Field(default=8000, ge=1, le=10**9)
    schedule: tuple[SchedulePoint, ...] = Field(default=((20, 1.0), (100, 3.0)), min_length=1)
    actions: Whole | None = Field(default=None, ge=1)
    depth: Whole | None = Field(default=None, ge=0)
    explore: Real = Field(default=1.0, gt=0, le=1)
    epsilon: Real = Field(default=0.6, gt=0, le=1)
    trace: Real | None = Field(default=None, ge=0, le=1)
    hands: Whole = Field(default=24, ge=1, le=10**4)
    heads: bool = False
    runouts: Whole = Field(default=0, ge=0, le=10**4)
    stratified: bool = True
    merge_rows: bool = True
    frontier: Whole = Field(default=65_536, ge=1, le=10**7)

    def width(self, depth: int, actions: int) -> int:
        """How many of the traverser's actions to visit, `depth` decisions into the game."""
        if self.name == "external":
            return actions
        if self.name == "outcome" or (self.depth is not None and depth >= self.depth):
            return 1
        return min(self.actions or 2, actions)

    @model_validator(mode="before")
    @classmethod
    def _a_board_is_many_traversals(cls, given: dict[str, Any]) -> dict[str, Any]:
        by_boards = str(given.get("name")).strip().lower() == "range"
        return {"traversals": 100} | given if by_boards else given

    @field_validator("schedule")
    @classmethod
    def _rises(cls, points: tuple[SchedulePoint, ...]) -> tuple[SchedulePoint, ...]:
        if any(earlier[0] >= later[0] for earlier, later in pairwise(points)):
            raise ValueError("the iterations in sampler.schedule must rise from point to point")
        return points

    @model_validator(mode="after")
    def _options_have_an_effect(self) -> Self:
        if self.name != "multi_outcome" and (self.actions, self.depth) != (None, None):
            raise ValueError(
                "sampler.actions and sampler.depth need sampler=multi_outcome;"
                f" with sampler={self.name}, set them to null"
            )
        return self


class RegretSettings(Settings):
    name: Annotated[Literal["discounted", "linear"], AnyCase] = "discounted"
    # linear
    memory: Whole = Field(default=1_000_000, ge=1, le=10**10)
    weight_exponent: Real = Field(default=1.0, ge=0, le=5)
    # discounted
    discount_exponent: Real = Field(default=1.5, ge=0, le=10)
    discount_offset: Real = Field(default=1.0, ge=0)
    visit_prior: Real = Field(default=1e-3, ge=1e-12, le=1e6)
    rehearsal: Whole = Field(default=20_000, ge=0, le=10**9)
    visit_exponent: Real = Field(default=1.0, ge=0, le=2)

    def without_effect(self) -> list[str]:
        """The other rule's keys that were changed. Presets set `visit_*`, so those do not count."""
        linear = ("memory", "weight_exponent")
        discounted = ("discount_exponent", "discount_offset", "rehearsal")
        changed = self.model_dump(exclude_defaults=True)
        return [key for key in (discounted if self.name == "linear" else linear) if key in changed]


class FitSettings(Settings):
    hidden: Widths = (64, 64)
    steps: Whole = Field(default=60, ge=1, le=10**9)
    batch: Whole = Field(default=1024, ge=1, le=10**7)
    draw: Annotated[Literal["weighted", "uniform"], AnyCase] = "weighted"
    optimizer: Annotated[Literal["adam", "rotated_adam", "sgd"], AnyCase] = "adam"
    learning_rate: Real = Field(default=1e-2, gt=0, le=1e12)
    anneal: bool = True
    sync: Whole = Field(default=1, ge=1, le=10**9)
    clip: Real | None = Field(default=None, gt=0)
    ridge: Real | None = Field(default=None, ge=1e-12, le=1)

    def for_rows(self, rows: int) -> Self:
        return self


class AdvantageSettings(FitSettings):
    start: Annotated[Literal["warm", "scratch"], AnyCase] = "warm"
    passes: Real = Field(default=0.0, ge=0, le=10**4)
    slack: Real | None = Field(default=None, ge=1e-6)

    def for_rows(self, rows: int) -> Self:
        """Steps and batch grow alike, until they draw `passes` times the rows."""
        growth = math.sqrt(max(1, self.passes * rows / (self.steps * self.batch)))
        grown = {"steps": round(growth * self.steps), "batch": round(growth * self.batch)}
        return self.model_copy(update=grown)


class BaselineSettings(FitSettings):
    steps: Whole = Field(default=20, ge=1, le=10**9)
    learning_rate: Real = Field(default=3e-3, gt=0, le=1e12)


class AverageSettings(FitSettings):
    hidden: Widths = (64, 64, 64)
    learning_rate: Real = Field(default=6e-3, gt=0, le=1e12)
    steps: Whole = Field(default=1500, ge=1, le=10**9)
    memory: Whole = Field(default=1_000_000, ge=1, le=10**10)
    weight_exponent: Real | None = Field(default=None, ge=0, le=5)
    loss: Annotated[Literal["squared", "cross_entropy"], AnyCase] = "squared"
    every: Whole | None = Field(default=None, ge=1)
    at_minutes: Annotated[tuple[Annotated[Real, Field(gt=0)], ...], BeforeValidator(listed)] = ()

    @model_validator(mode="after")
    def _ridge_needs_squares(self) -> Self:
        if self.ridge is not None and self.loss != "squared":
            raise ValueError("average.ridge needs average.loss=squared: set it to null")
        return self


class AlgorithmSettings(Settings):
    sampler: SamplerSettings = SamplerSettings()
    regret: RegretSettings = RegretSettings()
    advantage: AdvantageSettings = AdvantageSettings()
    average: AverageSettings = AverageSettings()
    baseline: BaselineSettings = BaselineSettings()

    def unmet_by_heads(self) -> list[str]:
        """The settings that `sampler.heads` needs, and that these are not."""
        needs = {
            "sampler=range": self.sampler.name == "range",
            "sampler.merge_rows=true": self.sampler.merge_rows,
            "regret=discounted": self.regret.name == "discounted",
            "advantage.start=warm": self.advantage.start == "warm",
            "advantage.ridge=null": self.advantage.ridge is None,
            "average.loss=cross_entropy": self.average.loss == "cross_entropy",
        }
        return [setting for setting, met in needs.items() if not met]

    @model_validator(mode="after")
    def _heads_can_work(self) -> Self:
        if self.sampler.heads and (unmet := self.unmet_by_heads()):
            raise ValueError(f"sampler.heads needs {' and '.join(unmet)}, or else must be false")
        return self

    def iteration_weight(self, iteration: int) -> float:
        """The weight, in both averages, of the networks fitted in this iteration."""
        exponent = self.average.weight_exponent
        if exponent is None:
            exponent = 2.0 if self.regret.name == "discounted" else 1.0
        return float(iteration**exponent)
