"""The base of every component's part of the config, and the kinds of value it holds."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict
from pydantic_core import PydanticCustomError

from games.errors import UsageError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class GameParameters(Settings):
    is_from_outside: ClassVar[bool] = False  # its code or data may change under a stored run
    once_implied: ClassVar[Mapping[str, Any]] = {}  # for runs from before these parameters

    @abstractmethod
    def preset(self) -> str | None:
        """The preset that suits a game of this size, or None if only the game itself can tell."""

    def title(self) -> str | None:
        """For a game that no GAME string spells out."""
        return None


def _real(value: Any) -> Any:
    return math.nan if isinstance(value, bool) else value  # pydantic would read True as 1


def require_no_thousands(text: str) -> None:
    """Where a whole number is wanted."""
    if re.fullmatch(r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+", text := text.strip()):
        raise UsageError(
            f"{text} is ambiguous, as a point may mark thousands. Write {text.replace('.', '')} if"
            " it does, and otherwise a whole number without a point"
        )


def _whole(value: Any) -> Any:
    if isinstance(value, str):
        require_no_thousands(value)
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


def one_of(names: Collection[str]) -> AfterValidator:
    """Annotates a name that must be in a registry, which may have grown by the time it is read."""

    def check(name: str | None) -> str | None:
        if name is not None and name not in names:
            raise PydanticCustomError("choice", "{names}", {"names": " or ".join(names)})
        return name

    return AfterValidator(check)


@dataclass(frozen=True)
class Variants:
    """Annotates a section whose keys depend on its `name`."""

    classes: Callable[[], Iterable[type[Settings]]]
