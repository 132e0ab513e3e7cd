"""The training loop's part of the config, and the plan that gathers all parts."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cfr.settings import AlgorithmSettings
from games.registry import EnvBuilder
from games.settings import AnyCase, Real, Settings, Whole
from workers.settings import EvalSettings, PolicyName


class RunSettings(Settings):
    seed: Whole = Field(default=0, ge=0, le=2**63 - 1)
    iterations: Whole | None = Field(default=None, ge=1, le=10**7)
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    learners: Whole = Field(default=1, ge=1, le=4096)
    backend: Annotated[Literal["ray", "inline"], AnyCase] = "ray"
    address: Annotated[Literal["local"], AnyCase] = "local"
    device: Annotated[Literal["cpu"], AnyCase] = "cpu"
    policy: Annotated[PolicyName, AnyCase] = "single"
    eval: EvalSettings = EvalSettings()

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.iterations is None and self.minutes is None:
            raise ValueError("the run would never end: set iterations or minutes")
        return self


@dataclass(frozen=True)
class Plan:
    env: EnvBuilder
    run: RunSettings
    algorithm: AlgorithmSettings
