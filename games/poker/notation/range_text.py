"""Boards and ranges as other solvers write them, such as `TT+, A5s-A2s:0.5, AsKh`.

A holding is the mask of its two cards.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from games.common.errors import UsageError
from games.poker.spelling import CARD, RANK, RANK_NAMES, plain, read_cards, read_rank

_DASHES = str.maketrans("\N{EN DASH}\N{EM DASH}", "--")
_KIND = re.compile(rf"({RANK})({RANK})([so]?)")
HAND_PATTERN = rf"{RANK}[shdc]?{RANK}[shdco]?"
_GROUP = re.compile(r"\[([\d.]+)\]([^\[\]]*)\[/[\d.]*\]")
_DECIMAL_COMMA = re.compile(r"[^\s,;]+:0,\d+(?![^\s,;])")
_EXAMPLES = "TT+, QQ-88, A5s-A2s, K9s+, AK or AsKh, with any weight as in AKo:0.5"
_DIGITS = 3  # of the largest weight that is written

Kind = tuple[int, int, str]  # the higher rank, the lower, and s, o or nothing for both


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
    """Weights by holding. Where one is named twice, the first weight holds."""
    text = re.sub(r"\s*([-:])\s*", r"\1", text.translate(_DASHES))
    if doubtful := _DECIMAL_COMMA.search(text):
        raise UsageError(
            f"{doubtful[0]!r} may be one weight or two hands. Write a weight with a point, as in"
            " AA:0.5, or put a space after the comma"
        )
    weights: dict[int, float] = {}
    for token in _tokens(without_groups(text)):
        hands, colon, weight = plain(token).partition(":")
        holdings = _holdings(hands)
        if not holdings:
            raise UsageError(f"{token[:40]!r} is not a hand or a run of hands, such as {_EXAMPLES}")
        weights = dict.fromkeys(holdings, _weight(weight, token) if colon else 1.0) | weights
    return {holding: weight for holding, weight in sorted(weights.items()) if weight}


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


def _holdings(text: str) -> list[int]:
    if len(cards := read_cards(text)) == 2:
        return [1 << cards[0] | 1 << cards[1]] if cards[0] != cards[1] else []
    return [holding for kind in _kinds(text) for holding in _suited_as(*kind)]


def _kinds(text: str) -> list[Kind]:
    if not (start := _kind(text.removesuffix("+").partition("-")[0])):
        return []
    high, low, suits = start
    if "-" in text:
        end = _kind(text.partition("-")[2])
    elif text.endswith("+"):  # pairs and connectors rise together, and other kickers alone
        top = len(RANK_NAMES) - 1
        end = (top, top - high + low, suits) if high - low <= 1 else (high, high - 1, suits)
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
    if not (found := _KIND.fullmatch(text)):
        return None
    low, high = sorted(map(read_rank, found.group(1, 2)))
    return high, low, found[3]


def _suited_as(high: int, low: int, suits: str) -> list[int]:
    return [
        1 << 16 * first + high | 1 << 16 * second + low
        for first, second in product(range(4), repeat=2)
        if (high != low or first < second) and suits in ("", "s" if first == second else "o")
    ]


def write_range(hands: Iterable[tuple[str, str, float]]) -> str:
    """From every possible holding's class, such as AKs, its own name and its weight.

    It uses only what all solvers read alike, so no `+` and no runs.
    """
    classes: dict[str, dict[str, float]] = defaultdict(dict)
    for kind, name, weight in hands:
        classes[kind][name] = weight
    most = max((max(members.values()) for members in classes.values()), default=0)
    places = _DIGITS + max(0, int(-math.log10(most or 1)))
    words = []
    for kind in sorted(classes, key=_chart_order):
        members = classes[kind].items()
        weights = {name: f"{weight:.{places}f}".rstrip("0.") for name, weight in members}
        if len(alike := set(weights.values())) == 1:
            weights = {kind: alike.pop()}
        words += [name + f":{text}" * (text != "1") for name, text in weights.items() if text]
    return ",".join(words)


def _chart_order(kind: str) -> tuple[bool, bool, list[int]]:
    """Pairs, then suited hands, then the others."""
    return len(kind) > 2, kind.endswith("o"), [-read_rank(rank) for rank in kind[:2]]
