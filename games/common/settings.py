"""The base of every component's part of the config, and the kinds of value it holds."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
)
from pydantic_core import PydanticCustomError

from games.common.code_file import CodeFile, names_a_file
from games.common.errors import UsageError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A copy with other values at these dotted keys, which are not checked."""
        changed = self
        for key, value in values.items():
            name, _, rest = key.partition(".")
            inner = getattr(changed, name).with_values({rest: value}) if rest else value
            changed = changed.model_copy(update={name: inner})
        return changed

    def by_key(self) -> dict[str, Any]:
        """Every value, by its dotted key."""
        found = dict[str, Any]()
        for name, value in self:
            if isinstance(value, Settings):
                found |= {f"{name}.{key}": inner for key, inner in value.by_key().items()}
            else:
                found[name] = value
        return found

    def own_code(self) -> dict[str, CodeFile]:
        """The user's files that it names, by dotted key."""
        return {key: one for key, one in self.by_key().items() if isinstance(one, CodeFile)}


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


def _in_any_case(value: Any) -> Any:
    return value.strip().lower().replace("-", "_") if isinstance(value, str) else value


# Annotates a choice of names, so that "Multi-Outcome" reads as "multi_outcome".
AnyCase = BeforeValidator(_in_any_case)


def one_of(names: Collection[str]) -> AfterValidator:
    """Annotates a name that must be in a registry, which may have grown by the time it is read."""

    def check(name: str | None) -> str | None:
        if name is not None and name not in names:
            raise PydanticCustomError("choice", "{names}", {"names": " or ".join(names)})
        return name

    return AfterValidator(check)


def name_or_file(
    names: Collection[str], role: str, *, optional: bool = False, kind: str = "Class"
) -> PlainValidator:
    """Annotates a name in a registry, or `FILE.py:Class`. Checking it does not read the file."""

    def check(value: Any) -> Any:
        if isinstance(value, CodeFile) or (optional and value is None):
            return value
        if isinstance(value, str) and names_a_file(value.strip()):
            return CodeFile.named(value.strip(), role, by_user=False)
        if isinstance(value, str) and _in_any_case(value) in names:
            return _in_any_case(value)
        listed = " or ".join([*names, f"your own as FILE.py:{kind}"])
        raise PydanticCustomError("choice", "{names}", {"names": listed})

    return PlainValidator(check)


AsWritten = PlainSerializer(lambda value: value and str(value))  # goes with `name_or_file`


@dataclass(frozen=True)
class Variants:
    """Annotates a section whose keys depend on its `name`."""

    classes: Callable[[], Iterable[type[Settings]]]
