"""Checking flat settings against the components' classes, with messages that name the fix."""

import difflib
import re
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from games.common.errors import UsageError
from games.common.settings import Settings, Variants, listed
from sdcfr.inputs.yaml_source import Setting

Model = TypeVar("Model", bound=Settings)

_SHORT_NAMES = {"lr": "learning_rate", "batch_size": "batch", "workers": "learners"}
_CLOSE = 0.7  # a letter wrong in four, or missing from three
_MOST_LISTED = 30
_LISTS = {
    "hidden": "a list of 1 to 16 layer widths from 1 to 4,096, such as [64, 64]",
    "schedule": "a list of [iteration, multiplier above 0] points, such as [[20, 1], [100, 3]]",
    "stack": "big blinds above 1: one number, or a list by seat such as [100, 40]",
    "stacks": "big blinds above 0: one number, or one for each seat, such as 37,112",
    "other_stacks": "a list of big blinds above 0, such as [40, 12]",
    "payouts": "a list of prizes from the first place down, such as [50, 30, 20]",
    "board": "a list of the cards dealt before each later round, from 1 to 5, such as [3, 1, 1]",
    "bet_sizes": "big blinds above 0: one number, or a list by round such as [1, 1, 2, 2]",
    "pot_fractions": "a list of numbers from 0.01 to 100, such as [0.5, 1], or one such by round",
    "at_minutes": "a list of minutes above 0, such as [2, 10]",
    "policies": "a list of single, average and current",
    "pool": "a list of players, or of entries such as {key: fish, player: always-call, prob: 2}",
    "seats": "a list of seats from 0, such as [0], or [] for all",
    "features": "a list of columns, such as [reach, age]",
    "servers": "a list of URLs, or of entries such as {url: http://localhost:8000/v1, model: m}",
    "bets": "a list of the game's raises, such as [pot, all_in], or null for all of them",
}


def known_keys(model: type[Settings], prefix: str = "") -> dict[str, FieldInfo]:
    keys: dict[str, FieldInfo] = {}
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
            variants = next((one for one in field.metadata if isinstance(one, Variants)), None)
            for section in variants.classes() if variants else [field.annotation]:
                keys |= known_keys(section, f"{prefix}{name}.")
        else:
            keys[prefix + name] = field
    return keys


def validated(model: type[Model], settings: Mapping[str, Setting], prefix: str = "") -> Model:
    """Build the model from those of the settings that are its own."""
    fields = known_keys(model, prefix)
    nested: dict[str, Any] = {}
    for key in fields.keys() & settings.keys():
        *sections, name = key.removeprefix(prefix).split(".")
        level = nested
        for section in sections:
            level = level.setdefault(section, {})
        level[name] = settings[key].value
    try:
        return model.model_validate(nested)
    except ValidationError as failure:
        error = failure.errors()[0]
    key = prefix + ".".join(part for part in error["loc"] if isinstance(part, str))
    _explain_an_entry(error, fields, settings, prefix)
    while key and key not in fields and "." in key and error["type"] != "value_error":
        key = key.rpartition(".")[0]  # pydantic adds the member of a union that it tried
    origin = settings[key].origin if key in settings else ""
    if error["type"] == "value_error":
        raise UsageError(f"{origin}{error['ctx']['error']}")
    value = settings[key].value
    expected = error["msg"] if error["type"] == "choice" else _expected(key, fields[key])
    message = f"{origin}{key.removesuffix('.name')} must be {expected}, not {_shown(value)}"
    if isinstance(value, str) and re.fullmatch(r"\d[\d.]*[, ][\d,. ]*\d", value):
        is_list = key.rpartition(".")[2] in _LISTS
        message += "" if is_list else ". Write numbers as 1500, 1.5 or 1e6, with no comma or space"
    raise UsageError(message)


def _explain_an_entry(
    error: ErrorDetails,
    fields: Mapping[str, FieldInfo],
    settings: Mapping[str, Setting],
    prefix: str,
) -> None:
    """Raises if the error is in one of a list of mappings."""
    *path, place, name = (None, None, *error["loc"])
    key = prefix + ".".join(map(str, path[2:]))
    if not isinstance(place, int) or not isinstance(name, str) or key not in fields:
        return
    known = get_args(fields[key].annotation)[0].model_fields
    entry = listed(settings[key].value)[place]
    where = f"{getattr(entry, 'origin', settings[key].origin)}entry {place + 1} of {key}"
    if name not in known:
        raise UsageError(f"{where} has an unknown key {name}.{suggestion(name, known)}")
    if error["type"] == "value_error":
        raise UsageError(f"{where}: {error['ctx']['error']}")
    if error["type"] == "missing" or known[name].annotation is str:
        raise UsageError(f"{where} needs a {name}, in a few words of text")
    expected = _expected(name, known[name])
    raise UsageError(f"{where}: {name} must be {expected}, not {error['input']}")


def checked_options(model: type[Model], **options: Any) -> Model:
    """A command's or a function's, where None means that one was not given."""
    given = {name: Setting(name, value, "") for name, value in options.items() if value is not None}
    return validated(model, given)


def unknown_key(setting: Setting, known: Iterable[str]) -> UsageError:
    known = list(known)
    inside = [key for key in known if key.startswith(setting.key + ".")]
    if inside:
        return UsageError(f"{setting.origin}{setting.key} is a section, with {', '.join(inside)}")
    if (outer := setting.key.rpartition(".")[0]) in known and outer.rpartition(".")[2] in _LISTS:
        return UsageError(f"{setting.origin}{outer} must be {_LISTS[outer.rpartition('.')[2]]}")
    if setting.key in ("out", "json"):
        return UsageError(f"{setting.origin}{setting.key} is not a config key: use --{setting.key}")
    # A right name in the wrong section, or in none, is likelier than a misspelling.
    name = setting.key.rpartition(".")[2]
    name = _SHORT_NAMES.get(name, name)
    misplaced = [key for key in known if key.rpartition(".")[2] == name]
    meant = f" Did you mean {' or '.join(misplaced)}?" if misplaced else ""
    advice = meant or suggestion(setting.key, known)
    return UsageError(f"{setting.origin}unknown key {setting.key}.{advice}")


def suggestion(word: str, known: Iterable[str], or_all: bool = True) -> str:
    """A sentence with the name that is close, or else with those of the word's section."""
    known, (section, _, name) = list(known), word[:100].rpartition(".")

    def likeness(key: str) -> float:
        """A section that both share does not make them alike."""
        forms = (key.rpartition(".")[2], *[key] * (not section))
        return max(difflib.SequenceMatcher(None, name, form).ratio() for form in forms)

    beside = [key for key in known if key.rpartition(".")[0] == section]
    if close := [key for key in beside + known if likeness(key) >= _CLOSE]:
        return f" Did you mean {max(close, key=likeness)}?"
    listed = beside if section else list(dict.fromkeys(key.partition(".")[0] for key in known))
    return (
        f" Choose from {', '.join(listed)}." if or_all and 0 < len(listed) <= _MOST_LISTED else ""
    )


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return "empty" if value is None else str(value)


def _expected(key: str, field: FieldInfo) -> str:
    if described := _LISTS.get(key.rpartition(".")[2]):
        return described
    return _described(field.annotation, field.metadata)


def _described(kind: Any, rules: list[Any]) -> str:
    if get_origin(kind) in (Union, UnionType):
        return ", or ".join(_described(member, rules) for member in get_args(kind))
    if get_origin(kind) is Annotated:
        kind, *notes = get_args(kind)
        fields = [note for note in notes if isinstance(note, FieldInfo)]
        return _described(kind, rules + [rule for field in fields for rule in field.metadata])
    if get_origin(kind) is Literal:
        return " or ".join(get_args(kind))
    if kind is NoneType:
        return "null"
    if kind is str:
        return "text"
    if kind is bool:
        return "true or false"
    words = {"ge": "at least", "gt": "above", "le": "at most"}
    bounds = [
        f"{word} {getattr(rule, name):,}"
        for name, word in words.items()
        for rule in rules
        if hasattr(rule, name)
    ]
    return f"{'a whole number' if kind is int else 'a number'}, {' and '.join(bounds)}"
