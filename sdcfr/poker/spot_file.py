"""The YAML file that describes a spot, or the same keys in a dict."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

from games.common.errors import UsageError
from games.poker.notation.range_text import HAND_PATTERN, as_first_read, without_groups
from games.poker.spot.parameters import LOCK_EXAMPLE, MENUS, ROUNDS, SEATS, Spot
from games.poker.spot.sizes import require_clear_sizes
from sdcfr.inputs.validation import known_keys, suggestion, validated
from sdcfr.inputs.yaml_source import Setting, read_mapping, read_yaml

Keys: TypeAlias = Mapping[str, Any]
_REQUIRED = {
    "board": "Ks9h4d",
    "pot": "200",
    "stack": "900",
    "oop": "22+, A2s+, KTo+",
    "ip": "22+, A2s+, KTo+",
    "bets": "[0.5, 1]",
}
# Not a lock's `bet 75: 22+`, nor its `at: 2c check`.
_SPACED_WEIGHT = re.compile(
    rf"(?<!bet )(?<!raise )(?<!to )(?<!\.)\b({HAND_PATTERN}\+?) ?: +(?=[\d.]+(?![\w.]))",
    re.IGNORECASE,
)
_THOUSANDS_OR_TWO = re.compile(r"\s*other.stacks\s*:[^#]*?\b(\d{1,3},\d{3})\b", re.IGNORECASE)
_STARTS_WITH_A_HAND = re.compile(rf"^(?={HAND_PATTERN}\b|\[[\d.]+\]\w)", re.IGNORECASE)


def names_a_spot(source: object) -> bool:
    is_file = isinstance(source, str) and source.lower().endswith((".yaml", ".yml"))
    return is_file or isinstance(source, Mapping)


def stored_spot(section: Mapping[str, Any]) -> Spot:
    keys = {key: value for key, value in section.items() if key != "name"}
    if "decimals" not in keys:  # it was solved in whole chips, and by older rules for ranges
        keys |= {"decimals": 0} | {seat: as_first_read(str(keys.get(seat))) for seat in SEATS}
    return Spot.model_validate(keys)


def read_spot(source: str | Keys, overrides: Keys | None = None, model: type[Spot] = Spot) -> Spot:
    if isinstance(source, Mapping):
        name, given = "the spot", list(read_mapping(source))
    else:
        name = os.path.expanduser(source)
        given = read_yaml(Path(name), _for_yaml)
    settings = dict[str, Setting]()
    for setting in _checked(given):
        if earlier := settings.get(setting.key):
            raise UsageError(f"{setting.origin}{earlier.key} is set twice")
        settings[setting.key] = setting
    settings |= {one.key: one for one in _checked(read_mapping(overrides or {}))}
    for key, example in _REQUIRED.items():
        if not any(one.partition(".")[0] == key for one in settings):
            raise UsageError(f"{name} has no {key}. A spot needs a line such as `{key}: {example}`")
    return validated(model, settings)


def _checked(given: Iterable[Setting]) -> Iterator[Setting]:
    known = known_keys(Spot)
    for setting in (one for written in given for one in _spelled_out(written)):
        if setting.key not in known:
            raise _unknown(setting)
        _require_clear(setting)
        yield setting


def _require_clear(setting: Setting) -> None:
    if (menu := setting.key.partition(".")[0]) == "donks" and setting.value is None:
        raise UsageError(f"{setting.origin}donks needs sizes. For no donk bets, write []")
    if menu in MENUS:
        try:
            require_clear_sizes(setting.value, raising=menu == "raises")
        except UsageError as error:
            raise UsageError(f"{setting.origin}{error}") from None


def _for_yaml(line: str) -> str:
    """In a range, it would take `AA: 0.5` for a key, `[50]` for a list, and a line for a key."""
    if found := _THOUSANDS_OR_TWO.match(line):
        raise UsageError(
            f"in other_stacks, {found[1]} could be one stack or two. Write"
            f" {found[1].replace(',', '')}, or put a space after the comma"
        )
    line = _SPACED_WEIGHT.sub(r"\1:", _STARTS_WITH_A_HAND.sub("  ", line))
    return without_groups(line)


def _spelled_out(setting: Setting) -> Iterator[Setting]:
    """Sizes hold for both seats and all rounds, but for the seat or round that their key names."""
    menu, *parts = setting.key.split(".")
    seats, rounds = ([part for part in parts if part in names] for names in (SEATS, ROUNDS))
    if setting.key == "donks":
        yield from (setting._replace(key=f"donks.{round_}") for round_ in ROUNDS[1:])
    elif menu not in ("bets", "raises") or len(parts) != len(seats[:1] + rounds[:1]):
        yield setting
    else:
        for seat, round_ in product(seats or SEATS, rounds or ROUNDS):
            yield setting._replace(key=f"{menu}.{seat}.{round_}")


def _unknown(setting: Setting) -> UsageError:
    key, _, below = setting.key.partition(".")
    if key == "donks":
        problem = f"donks has {below}, but they go under turn or river. A flop's leads are bets.oop"
    elif key == "locks":
        problem = f"locks is a list, with a line for each such as `- {LOCK_EXAMPLE}`"
    elif key in ("out", "fast", "boards", "accuracy", "iterations", "minutes", "algorithm"):
        problem = f"{key} is not a key of a spot: use --{key}"
    elif key in MENUS:
        problem = f"{key} has {below}, but sizes go under oop or ip, and flop, turn or river"
    elif key in SEATS:
        problem = f"{key} is a range. One seat's sizes are written as bets: {{{key}: [0.5]}}"
    else:
        problem = f"unknown key {setting.key}.{suggestion(key, Spot.model_fields)}"
    return UsageError(setting.origin + problem)
