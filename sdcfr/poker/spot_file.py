"""The YAML file that describes a spot."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from games.common.errors import UsageError
from games.poker.notation.range_text import HAND_PATTERN, as_first_read, without_groups
from games.poker.spot.parameters import ROUNDS, SEATS, Spot, require_clear_sizes
from sdcfr.inputs.validation import known_keys, suggestion, validated
from sdcfr.inputs.yaml_source import Setting, read_yaml

_MENUS = ("bets", "raises")
_REQUIRED = {
    "board": "Ks9h4d",
    "pot": "200",
    "stack": "900",
    "oop": "22+, A2s+, KTo+",
    "ip": "22+, A2s+, KTo+",
    "bets": "[0.5, 1]",
}
_SPACED_WEIGHT = re.compile(rf"\b({HAND_PATTERN}\+?) ?: +(?=[\d.])", re.IGNORECASE)
_STARTS_WITH_A_HAND = re.compile(rf"^(?={HAND_PATTERN}\b|\[[\d.]+\]\w)", re.IGNORECASE)


def names_a_spot(text: str) -> bool:
    return text.lower().endswith((".yaml", ".yml"))


def stored_spot(section: Mapping[str, Any]) -> Spot:
    keys = {key: value for key, value in section.items() if key != "name"}
    if "decimals" not in keys:  # it was solved in whole chips, and by older rules for ranges
        keys |= {"decimals": 0} | {seat: as_first_read(str(keys.get(seat))) for seat in SEATS}
    return Spot.model_validate(keys)


def read_spot(file: str) -> Spot:
    path, known = Path(os.path.expanduser(file)), known_keys(Spot)
    given, settings = read_yaml(path, _with_a_pasted_range), dict[str, Setting]()
    for setting in (one for written in given for one in _spelled_out(written)):
        if setting.key not in known:
            raise _unknown(setting)
        if earlier := settings.get(setting.key):
            raise UsageError(f"{setting.origin}{earlier.key} is set twice")
        _require_clear(setting)
        settings[setting.key] = setting
    for key, example in _REQUIRED.items():
        if not any(setting.key.partition(".")[0] == key for setting in given):
            raise UsageError(f"{path} has no {key}. A spot needs a line such as `{key}: {example}`")
    return validated(Spot, settings)


def _require_clear(setting: Setting) -> None:
    if (menu := setting.key.partition(".")[0]) in _MENUS:
        try:
            require_clear_sizes(setting.value, raising=menu == "raises")
        except UsageError as error:
            raise UsageError(f"{setting.origin}{error}") from None


def _with_a_pasted_range(line: str) -> str:
    """YAML would take `AA: 0.5` for a key, `[50]` for a list, and a new line for a new key."""
    line = _SPACED_WEIGHT.sub(r"\1:", _STARTS_WITH_A_HAND.sub("  ", line))
    return without_groups(line)


def _spelled_out(setting: Setting) -> Iterator[Setting]:
    """Sizes hold for both seats and all rounds, but for the seat or round that their key names."""
    menu, *parts = setting.key.split(".")
    seats, rounds = ([part for part in parts if part in names] for names in (SEATS, ROUNDS))
    if menu not in _MENUS or len(parts) != len(seats[:1] + rounds[:1]):
        yield setting
        return
    for seat, round_ in product(seats or SEATS, rounds or ROUNDS):
        yield setting._replace(key=f"{menu}.{seat}.{round_}")


def _unknown(setting: Setting) -> UsageError:
    key, _, below = setting.key.partition(".")
    if key in _MENUS:
        problem = f"{key} has {below}, but sizes go under oop or ip, and flop, turn or river"
    elif key in SEATS:
        problem = f"{key} is a range. One seat's sizes are written as bets: {{{key}: [0.5]}}"
    else:
        problem = f"unknown key {setting.key}.{suggestion(key, Spot.model_fields)}"
    return UsageError(setting.origin + problem)
