"""The base of every component's part of the config, and the kinds of value it holds."""

import math
from abc import abstractmethod
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class GameParameters(Settings):
    @abstractmethod
    def preset(self) -> str | None:
        """The preset that suits a game of this size, or None if only the game itself can tell."""


def _real(value: Any) -> Any:
    return math.nan if isinstance(value, bool) else value  # pydantic would read True as 1


def _whole(value: Any) -> Any:
    if isinstance(value, str):
        try:
            number = Decimal(value)  # unlike float, exact for a large seed
        except InvalidOperation:
            return value
        if number.is_finite() and number.adjusted() < 30 and number == number.to_integral_value():
            return int(number)
    return _real(value)


def listed(value: Any) -> Any:
    """For a list that may be given as its one item, or as null."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


Whole = Annotated[int, BeforeValidator(_whole)]  # takes "1e6"
Real = Annotated[float, BeforeValidator(_real)]

# Annotates a choice of names, so that "Multi-Outcome" reads as "multi_outcome".
AnyCase = BeforeValidator(
    lambda value: value.strip().lower().replace("-", "_") if isinstance(value, str) else value
)
