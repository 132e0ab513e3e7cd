"""Parameters of a game whose own code, and not ours, knows their names and types."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ConfigDict, model_validator

from games.common.errors import UsageError
from games.common.settings import GameParameters, require_no_thousands

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class FreeParameters(GameParameters):
    """Held as text, as in a config file, until the game is built."""

    model_config = ConfigDict(extra="allow")
    is_from_outside = True

    @model_validator(mode="before")
    @classmethod
    def _as_text(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: _text(value) for name, value in sorted(given.items())}

    def preset(self) -> None:
        return None

    def spelled_as(self, names: Iterable[str]) -> dict[str, Any]:
        """Config keys are in lower case, and the game's may not be."""
        spelling = {name.lower(): name for name in names}
        return {spelling.get(key, key): value for key, value in (self.model_extra or {}).items()}

    def arguments_for(self, maker: Callable[..., Any], also: Iterable[str] = ()) -> dict[str, Any]:
        return self.keywords(maker.__name__, inspect.signature(maker).parameters, also)

    def keywords(
        self, taker: str, accepted: Mapping[str, inspect.Parameter], also: Iterable[str] = ()
    ) -> dict[str, Any]:
        """With the types that their text suggests. Refuses unknown ones."""
        known = [*accepted, *also]
        given = self.spelled_as(known)
        if not any(one.kind is one.VAR_KEYWORD for one in accepted.values()):
            require_known(taker, given, known)
        for name in given.keys() & accepted.keys():
            for twin in (one for one in accepted if one != name and one.lower() == name.lower()):
                raise UsageError(
                    f"{taker} has the parameters {twin} and {name}, and keys ignore letter case."
                    " Rename one of them"
                )
            if _takes(accepted[name], int):
                require_no_thousands(str(given[name]))
        return {name: _argument(value, accepted.get(name)) for name, value in given.items()}


def _argument(text: Any, parameter: inspect.Parameter | None) -> Any:
    if parameter and isinstance(parameter.default, str):
        return text
    value = typed(text)
    if parameter and isinstance(value, str):
        for kind in (int, float):  # such as `1_000` and `inf`, which elsewhere may be names
            if _takes(parameter, kind):
                with suppress(ValueError):
                    return kind(value)
    return value


def _takes(parameter: inspect.Parameter, kind: type) -> bool:
    return type(parameter.default) is kind or parameter.annotation in (kind, kind.__name__)


def require_known(game: str, given: Mapping[str, Any], known: Iterable[str]) -> None:
    for name in sorted(given.keys() - set(known)):
        raise UsageError(f"{game} has no parameter {name}. It has {', '.join(known) or 'none'}")


def typed(text: Any) -> Any:
    if isinstance(text, tuple):
        return list(map(typed, text))
    if text is None or text.lower() in _BOOLEANS:
        return text and _BOOLEANS[text.lower()]
    if re.fullmatch(r"[+-]?[0-9]{1,30}", text):
        return int(text)
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?", text):
        number = float(text)
        return int(number) if "e" in text.lower() and number.is_integer() else number
    return text


def _text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_text, value))
    if value is None:
        return None
    return str(value).lower() if str(value).lower() in ("true", "false") else str(value)
