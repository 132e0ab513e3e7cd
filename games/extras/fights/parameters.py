"""Where the files are, and which of their columns a player may see."""

import os
from types import MappingProxyType
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from games.common.settings import GameParameters, Real, listed

PRE_FIGHT = ("height", "weight", "reach", "stance", "age")


def _absolute(path: Any) -> Any:
    """Workers, and later commands, have another working directory."""
    is_path = isinstance(path, str | os.PathLike)
    return os.path.abspath(os.path.expanduser(path)) if is_path else path


File = Annotated[str | None, BeforeValidator(_absolute)]


class Fights(GameParameters):
    is_from_outside = True
    once_implied = MappingProxyType({"unit_words": False})

    bouts: File = None  # or the synthetic sample
    fighters: File = None
    portraits: File = None
    features: Annotated[tuple[str, ...], BeforeValidator(listed)] = PRE_FIGHT
    held_out: Real = Field(default=0.2, gt=0, le=1)
    unit_words: bool = True  # if not, numbers with other than the shortest units are categories

    def preset(self) -> str:
        return "fights"

    @model_validator(mode="after")
    def _fighters_need_bouts(self) -> Self:
        if not self.bouts and self.fighters:
            raise ValueError("game.fighters needs game.bouts, the file of their bouts")
        return self
