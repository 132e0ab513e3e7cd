"""The workers' part of the config."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from cfr.algorithms.settings import Devices
from cfr.evaluators.registry import Hands, MethodSettings
from games.common.settings import AnyCase, Real, Settings, Whole, listed

PolicyName = Literal["single", "average", "current"]
DeviceName = Annotated[Literal["cpu", "cuda", "auto"], AnyCase]


class TeamShape(NamedTuple):
    size: int
    fitters: int  # the first so many
    nccl: bool  # among those


class DeviceSettings(Settings):
    name: DeviceName = "cpu"
    inference: DeviceName | None = None
    fitting: DeviceName | None = None
    shared: bool = False

    @property
    def asked(self) -> Devices:
        return Devices(self.inference or self.name, self.fitting or self.name)

    @property
    def may_use_gpu(self) -> bool:
        return self.asked != Devices()


class EvalSettings(MethodSettings):
    hands: Hands = 20_000
    every: Whole = Field(default=5, ge=1)
    share: Real = Field(default=0.1, ge=0, le=1)
    policies: Annotated[
        tuple[Annotated[PolicyName, AnyCase], ...], BeforeValidator(listed), Field(min_length=1)
    ] = ("single", "average", "current")
    rate: bool | None = None
