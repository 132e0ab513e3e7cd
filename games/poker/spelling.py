"""Cards and bet sizes as people write them. Configs need this, so it imports nothing heavy.

A card is `16 * suit + rank`. The patterns are for text that has been through `plain`.
"""

import re
from decimal import Decimal
from typing import NamedTuple

RANK_NAMES = "23456789TJQKA"
SUIT_NAMES = "shdc"
LARGEST_BARE_FRACTION = 10  # a larger size without a unit is hardly meant in pots

RANK = "(?:10|[2-9tjqka])"
CARD = f"{RANK}[{SUIT_NAMES}]"
NUMBER = r"\d{1,3}(?:,\d{3})+\b|(?:\d+(?:\.\d*)?|\.\d+)(?:e-?\d+)?"
SIZE = (
    rf"(?P<number>{NUMBER})(/(?P<parts>[1-9])(\b|(?=x$)))?"
    r"\s*(?P<unit>bbs?|%(\s*pot)?|(x\s*)?pots?|chips|[xe]\b)?"
)
NAMED_SIZE = "half[-_ ]?pot|pot"
ALL_IN = "all[-_ ]?in"
_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", SUIT_NAMES * 2, "\ufe0f")


class BetSize(NamedTuple):
    number: float
    unit: str  # pot, bb, chips, x (times the bet), e (geometric), or none for a bare number


def plain(text: str) -> str:
    """In lower case, and with letters for the suits' symbols."""
    return text.lower().translate(_SYMBOLS)


def read_rank(name: str) -> int:
    return RANK_NAMES.index(name.replace("10", "T").upper())


def read_cards(text: str) -> list[int]:
    """Such as `Ks10h`. There are none if it has anything else."""
    names = re.findall(CARD, text := plain(text))
    if "".join(names) != text:
        return []
    return [16 * SUIT_NAMES.index(name[-1]) + read_rank(name[:-1]) for name in names]


def as_amount(chips: int, scale: int) -> float:
    """In the user's units, of which one is `scale` of the engine's chips."""
    return chips / scale if chips % scale else chips // scale


def amount_text(amount: float, thousands: str = ",") -> str:
    return format(Decimal(str(amount)), f"{thousands}f")


def read_size(text: str) -> BetSize | None:
    """Such as `0.5`, `1/3 pot`, `75%`, `half pot`, `2.5x` or `3bb`."""
    if re.fullmatch(NAMED_SIZE, text := plain(text)):
        return BetSize(0.5 if "half" in text else 1.0, "pot")
    if not (found := re.fullmatch(SIZE, text)):
        return None
    number = float(found["number"].replace(",", "")) / int(found["parts"] or 1)
    unit = found["unit"] or ""
    if "%" in unit:
        return BetSize(number / 100, "pot")
    return BetSize(number, "pot" if "pot" in unit else unit.replace("bbs", "bb"))
