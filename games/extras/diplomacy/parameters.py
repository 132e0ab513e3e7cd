"""Diplomacy's parameters. Reading them needs no engine."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from games.common.settings import AnyCase, GameParameters, Whole

Power = Literal["austria", "england", "france", "germany", "italy", "russia", "turkey"]
POWERS = tuple(name.upper() for name in get_args(Power))


class Diplomacy(GameParameters):
    power: Annotated[Power, AnyCase] = "france"
    years: Whole = Field(default=5, ge=1, le=50)

    @property
    def seats(self) -> tuple[str, ...]:
        """The chosen power, then the others by name."""
        return tuple(sorted(POWERS, key=lambda name: name != self.power.upper()))

    def preset(self) -> str:
        return "diplomacy"
