"""The sizes on a spot's menus. Each is kept as a word: `0.5`, `2.5x`, `2e`, `150chips`, `allin`."""

import re
from decimal import Decimal
from itertools import pairwise
from typing import Any

from games.common.errors import UsageError
from games.common.settings import listed
from games.poker.spelling import ALL_IN, LARGEST_BARE_FRACTION, BetSize, amount_text, read_size

SHOVE = "allin"
UNITS = ("", "x", "e", "chips")  # in the order of the actions
_EXAMPLES = "0.5, 75%, e, 150 chips, allin or, for a raise, 2.5x"
_LARGEST_AMOUNT = 500_000_000


def read_sizes(value: Any) -> list[str]:
    return list(map(_size, _words(value)))


def require_clear_sizes(value: Any, raising: bool) -> None:
    """For what a person wrote. In a stored spot, a bare number is always of the pot."""
    words = _words(value)
    for first, second in pairwise(words):
        if re.fullmatch("[1-9]|10", first) and re.fullmatch("[0-9.]+ ?chips", second):
            raise UsageError(
                f"{first},{second} could be one size or two. Write an amount with no comma or"
                f" space in it, and a share of the pot as {first}00%"
            )
    for word in words:
        if word.endswith("chips"):
            require_clear_amount(word.removesuffix("chips").strip())
        if not (size := read_size(word)) or size.unit:
            continue
        word, percent = word[:40], f"{size.number * 100:g}%"
        if LARGEST_BARE_FRACTION < size.number <= 10_000:
            meant = (
                f"{word}% or {size.number / 100:g} for a share of it, {word} chips for an amount"
            )
        elif raising and 2 <= size.number <= LARGEST_BARE_FRACTION:  # no raise is below 2x
            meant = f"{word}x for a multiple of the bet"
        else:
            continue
        raise UsageError(
            f"the size {word} would be {word} times the pot. Write {meant}"
            + f", or {percent} if you do mean that" * (size.number <= 100)
        )


def require_clear_amount(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\+?[1-9][0-9]{0,2}\.[0-9]{3}", value):
        raise UsageError(
            f"{value} is ambiguous, as a point may mark thousands. Write {value.replace('.', '')}"
            f" if it does, and otherwise {value}0"
        )
    return value


def in_round(size: str, rounds_left: int) -> str:
    """`e` is all-in by the river."""
    return _size(f"{rounds_left}e") if size == "e" else size


def parts_of(size: str) -> BetSize:
    """Of one that is `in_round`, and is not all-in."""
    number = size.rstrip("".join(UNITS))
    return BetSize(float(number), size.removeprefix(number))


def decimals_of(amount: float) -> int:
    return max(0, -int(Decimal(str(amount)).normalize().as_tuple().exponent))


def _words(value: Any) -> list[str]:
    text = re.sub(ALL_IN, SHOVE, " ".join(" ".join(map(str, listed(value))).lower().split()))
    return [word.strip() for word in re.split(r"[,; ]+(?![ %x]|chips)", text) if word.strip()]


def _size(word: str) -> str:
    if word in ("a", "1e", SHOVE):
        return SHOVE
    if re.fullmatch("[2-9]?e", word):
        return word
    if not (size := read_size(word)) or size.unit in ("bb", "e"):
        raise ValueError(f"{word[:40]!r} is not a size, such as {_EXAMPLES}")
    if size.unit == "chips":
        if not 0 < size.number <= _LARGEST_AMOUNT:
            raise ValueError(f"the size {word} must be above 0, and at most {_LARGEST_AMOUNT:,}")
        return f"{amount_text(size.number, thousands='').removesuffix('.0')}chips"
    number = float(f"{size.number:.4g}")  # what is stored is what is checked
    if size.unit == "x":
        if not 1 < number <= 100:
            raise ValueError(f"the size {word} must be above 1x, and at most 100x")
        return f"{number:g}x"
    if not 0.01 <= number <= 100:
        raise ValueError(f"the size {word} must be from 0.01 to 100 times the pot")
    return f"{number:g}"
