"""The workers' part of the config."""

import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from games.settings import AnyCase, Real, Settings, Whole, listed

PolicyName = Literal["single", "average", "current"]
Hands = Annotated[Whole, Field(ge=100, le=10**8)]
Round = Annotated[Whole, Field(ge=1, le=4)]


def _names(value: Any) -> list[str] | None:
    """From a list or from text such as `pot,all-in` or `none`."""
    text = ",".join(map(str, listed(value))).lower()
    return None if value is None else [n for n in re.findall(r"[^\s,\[\]]+", text) if n != "none"]


Bets = Annotated[tuple[str, ...] | None, BeforeValidator(_names)]


DeviceName = Annotated[Literal["cpu", "cuda", "auto"], AnyCase]


class Devices(NamedTuple):
    inference: str = "cpu"
    fitting: str = "cpu"


class DeviceSettings(Settings):
    name: DeviceName = "cpu"
    inference: DeviceName | None = None
    fitting: DeviceName | None = None

    @property
    def asked(self) -> Devices:
        return Devices(self.inference or self.name, self.fitting or self.name)

    @property
    def may_use_gpu(self) -> bool:
        return self.asked != Devices()


class EvalSettings(Settings):
    every: Whole = Field(default=5, ge=1)
    share: Real = Field(default=0.1, ge=0, le=1)
    method: Annotated[Literal["exact", "lbr", "match"], AnyCase] = "exact"
    policies: Annotated[
        tuple[Annotated[PolicyName, AnyCase], ...], BeforeValidator(listed), Field(min_length=1)
    ] = ("single", "average", "current")
    hands: Hands = 20_000
    bets: Bets = None
    first_round: Round = 1
    rate: bool | None = None
    opponent: Annotated[
        Literal["uniform", "always_call", "always_raise", "always_fold"], AnyCase
    ] = "always_call"

    def opponent_in(self, players: int) -> str:
        """As a PLAYER. A lone player has none, and any bot will do for the sake of a comparison."""
        return self.opponent.replace("_", "-") if players > 1 else "uniform"
