"""Boards and ranges as other solvers write them, such as `TT+, A5s-A2s:0.5, AsKh`.

A holding is the mask of its two cards.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from games.common.errors import UsageError
from games.poker.spelling import CARD, RANK, RANK_NAMES, SUIT_NAMES, plain, read_cards, read_rank

_DASHES = str.maketrans("\N{EN DASH}\N{EM DASH}", "--")
_KIND = re.compile(rf"({RANK})({RANK})([so]?)")
HAND_PATTERN = rf"{RANK}[shdc]?{RANK}[shdco]?"
_GROUP = re.compile(r"\[([\d.]{1,30})\]([^\[\]]*)\[/[\d.]*\]")
_DECIMAL_COMMA = re.compile(r"(?<![^\s,;])[^\s,;]+:0,\d+(?![^\s,;])")
_EXAMPLES = "TT+, QQ-88, A5s-A2s, K9s+, AK or AsKh, with any weight as in AKo:0.5"
_DIGITS = 3  # of each weight that is written

# The higher rank, the lower, and their suits: s, o, nothing for both, or each card's, such as hd.
Kind = tuple[int, int, str]


class _RangeEntry(NamedTuple):
    token: str
    weight: float
    holdings: list[int]  # where a plus raises only a connector's kicker
    rising: list[int]  # where it raises both cards


def read_board(text: str) -> list[int]:
    letters = re.sub(r"[\s,;|/\[\]-]", "", plain(text).translate(_DASHES))
    if not (cards := read_cards(letters)) and letters:
        raise UsageError(f"the board {text!r} must be cards with their suits, such as Ks9h4d")
    for place, name in enumerate(re.findall(CARD, letters)):
        if cards[place] in cards[:place]:
            raise UsageError(f"the board {text!r} has {name.capitalize()} twice")
    if not 3 <= len(cards) <= 5:
        raise UsageError(f"the board {text!r} must have three to five cards, not {len(cards)}")
    return cards


def read_range(text: str) -> dict[int, float]:
    """Weights by holding. Where one is named twice, the entry with fewer holdings decides."""
    entries = _entries(text)
    weights = _narrowest(entries)
    rising = _narrowest([entry._replace(holdings=entry.rising) for entry in entries])
    for entry in entries:
        if entry.rising != entry.holdings and any(
            weights.get(holding) != rising.get(holding) for holding in entry.rising
        ):
            raise _two_readings(entry)
    return weights


def as_first_read(text: str) -> str:
    """Hand by hand, from a range whose first weights held and whose connectors rose."""
    weights = {one: entry.weight for entry in _entries(text)[::-1] for one in entry.rising}
    return ",".join(f"{_holding_name(one)}:{weight}" for one, weight in weights.items())


def _entries(text: str) -> list[_RangeEntry]:
    text = re.sub(" ?([-:]) ?", r"\1", " ".join(text.translate(_DASHES).split()))
    if doubtful := _DECIMAL_COMMA.search(text):
        raise UsageError(
            f"{doubtful[0][:40]!r} may be one weight or two hands. Write a weight with a point, as"
            " in AA:0.5, or put a space after the comma"
        )
    return list(map(_entry, dict.fromkeys(_tokens(without_groups(text)))))


def _entry(token: str) -> _RangeEntry:
    hands, colon, weight = plain(token).partition(":")
    holdings, rising = (
        [holding for kind in _kinds(hands, rises) for holding in _suited_as(*kind)]
        for rises in (False, True)
    )
    if not holdings:
        raise UsageError(f"{token[:40]!r} is not a hand or a run of hands, such as {_EXAMPLES}")
    return _RangeEntry(token, _weight(weight, token) if colon else 1.0, holdings, rising)


def _narrowest(entries: list[_RangeEntry]) -> dict[int, float]:
    deciding: dict[int, _RangeEntry] = {}
    for entry in sorted(entries, key=lambda entry: len(entry.holdings)):
        for holding in entry.holdings:
            first = deciding.setdefault(holding, entry)
            is_as_narrow = len(first.holdings) == len(entry.holdings)
            if is_as_narrow and not math.isclose(first.weight, entry.weight):
                raise UsageError(
                    f"{first.token[:40]!r} and {entry.token[:40]!r} give {_holding_name(holding)}"
                    " different weights, and neither is the narrower. Leave it out of one"
                )
    return {holding: one.weight for holding, one in sorted(deciding.items()) if one.weight}


def _two_readings(entry: _RangeEntry) -> UsageError:
    hands, colon, weight = entry.token[:40].partition(":")
    first, *_, last = map(_kind_name, _kinds(plain(hands), connectors_rise=True))
    return UsageError(
        f"tools disagree on {entry.token[:40]!r}. Write {first}{colon}{weight} for that hand alone,"
        f" or {last}-{first}{colon}{weight} for all connectors from there up"
    )


def _kind_name(kind: Kind) -> str:
    high, low, suits = kind
    return RANK_NAMES[high] + suits[:-1] + RANK_NAMES[low] + suits[-1:]


def _holding_name(holding: int) -> str:
    cards = holding.bit_length() - 1, (holding & -holding).bit_length() - 1
    return "".join(RANK_NAMES[card & 15] + SUIT_NAMES[card >> 4] for card in cards)


def without_groups(text: str) -> str:
    """`[50]AA,KK[/50]` as `AA:50% KK:50%`."""
    return _GROUP.sub(lambda at: "".join(f" {one}:{at[1]}% " for one in _tokens(at[2])), text)


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _weight(text: str, token: str) -> float:
    try:
        weight = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        weight = -1
    if not 0 <= weight <= 1:
        raise UsageError(f"the weight in {token[:40]!r} must be from 0 to 1, as in 0.5 or 50%")
    return weight


def _kinds(text: str, connectors_rise: bool) -> list[Kind]:
    if not (start := _kind(text.removesuffix("+").partition("-")[0])):
        return []
    high, low, suits = start
    if "-" in text:
        end = _kind(text.partition("-")[2])
    elif text.endswith("+"):
        top, together = len(RANK_NAMES) - 1, high - low <= connectors_rise
        end = (top, top - high + low, suits) if together else (high, high - 1, suits)
    else:
        end = start
    if not end or end[2] != suits:
        return []
    (high, low, _), (last_high, last_low, _) = sorted([start, end])
    if high == last_high and (low < high) == (last_low < high):
        return [(high, kicker, suits) for kicker in range(low, last_low + 1)]
    if high - low == last_high - last_low:
        return [(high + step, low + step, suits) for step in range(last_high - high + 1)]
    return []


def _kind(text: str) -> Kind | None:
    if len(cards := read_cards(text)) == 2:
        second, first = sorted(cards, key=lambda card: (card & 15, card))
        return first & 15, second & 15, SUIT_NAMES[first >> 4] + SUIT_NAMES[second >> 4]
    if not (found := _KIND.fullmatch(text)):
        return None
    low, high = sorted(map(read_rank, found.group(1, 2)))
    return high, low, found[3]


def _suited_as(high: int, low: int, suits: str) -> list[int]:
    return [
        1 << 16 * first + high | 1 << 16 * second + low
        for first, second in product(range(4), repeat=2)
        if (high != low or first > second)
        and suits in ("", "s" if first == second else "o", SUIT_NAMES[first] + SUIT_NAMES[second])
    ]


def write_range(hands: Iterable[tuple[str, str, float]]) -> str:
    """From every possible holding's class, such as AKs, its own name and its weight.

    It uses only what all solvers read alike, so no `+` and no runs.
    """
    classes: dict[str, dict[str, float]] = defaultdict(dict)
    for kind, name, weight in hands:
        classes[kind][name] = weight
    words = []
    for kind in sorted(classes, key=_chart_order):
        members = classes[kind].items()
        weights = {name: format(Decimal(f"{weight:.{_DIGITS}g}"), "f") for name, weight in members}
        if len(alike := set(weights.values())) == 1:
            weights = {kind: alike.pop()}
        words += [
            name + f":{text}" * (text != "1") for name, text in weights.items() if float(text)
        ]
    return ",".join(words)


def _chart_order(kind: str) -> tuple[bool, bool, list[int]]:
    """Pairs, then suited hands, then the others."""
    return len(kind) > 2, kind.endswith("o"), [-read_rank(rank) for rank in kind[:2]]
