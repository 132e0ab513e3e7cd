"""The words of a spot, as poker players type them: `as kd`, `10h`, `AKs`, `raise to 3bb`, `x`."""

import re
from typing import NamedTuple

from games.errors import UsageError
from games.poker.cards import RANK_NAMES, SUIT_NAMES

_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧|", "shdcshdc/", "\ufe0f")
_RANK = "(10|[2-9tjqka])"
_GAP = re.compile(r"([\s,;:\[\]()?]|-(?!in)|\b(pre-?flop|flop|turn|river|board|on|then)\b)*")
_CARD = re.compile(rf"{_RANK}([shdc])")
_HAND_CLASS = re.compile(rf"{_RANK}{_RANK}([so])?(?![a-z0-9])")
_SIZE = r"(?P<number>[0-9]*\.?[0-9]+)\s*(?P<unit>bbs?|%(\s*pot)?|pots?|chips|x\b)?"
_MOVE = re.compile(
    r"(?P<all_in>all[-_ ]?in|(shove|jam)s?|push(es)?)|(?P<fold>folds?|f)"
    r"|(?P<check>checks?|x)|(?P<call>calls?|limps?|c)|(?P<slash>/)"
    # After a space, 7h is the board and no size.
    r"|(?P<raise>(raises?|bets?|opens?|r|b)"
    rf"((_|\s*(?P<to>to)\s*|\s+(?!{_CARD.pattern}(?!hips))|){_SIZE}"
    r"|[\s_-]*(?P<named>half[-_ ]?pot|pot))?"
    r"|(?P<bare>half[-_ ]?pot|pot))"
)
_KINDS = ("all_in", "fold", "check", "call", "slash", "raise")


class Move(NamedTuple):
    text: str
    kind: str  # one of _KINDS
    size: float | None = None
    unit: str = ""  # pot, bb, chips, x, or none for a bare number


class Words(NamedTuple):
    hand_class: str | None  # such as AKs, QQ, or AK for both kinds
    cards: list[int]
    moves: list[Move]


def read_words(spot: str) -> Words:
    text = spot.lower().translate(_SYMBOLS)
    place, hand_class, cards, moves = _skip(text, 0), None, list[int](), list[Move]()
    if found := _HAND_CLASS.match(text, place):
        ranks = sorted(map(_rank, found.group(1, 2)), reverse=True)
        hand_class = "".join(RANK_NAMES[rank] for rank in ranks) + (found[3] or "")
        place = _skip(text, found.end())
    while place < len(text):
        if found := _CARD.match(text, place):
            cards.append(16 * SUIT_NAMES.index(found[2]) + _rank(found[1]))
        elif found := _MOVE.match(text, place):
            moves.append(_move(found))
        else:
            start = max(text.rfind(" ", 0, place) + 1, 0)
            raise UsageError(
                f"{text[start:].split()[0]!r} is neither a card, such as As, nor a move, such as"
                " fold, call, check, raise 75%, raise to 3bb or all-in"
            )
        place = _skip(text, found.end())
    return Words(hand_class, cards, moves)


def _skip(text: str, place: int) -> int:
    gap = _GAP.match(text, place)
    return gap.end() if gap else place


def _rank(name: str) -> int:
    return RANK_NAMES.index(name.replace("10", "t").upper())


def _move(found: re.Match[str]) -> Move:
    move = Move(found[0].strip(), next(kind for kind in _KINDS if found[kind]))
    if named := found["named"] or found["bare"]:
        return move._replace(size=0.5 if "half" in named else 1.0, unit="pot")
    if not found["number"]:
        return move
    size, unit = float(found["number"]), found["unit"] or ("chips" if found["to"] else "")
    if unit.startswith("%"):
        return move._replace(size=size / 100, unit="pot")
    return move._replace(size=size, unit=unit if unit == "chips" else unit.removesuffix("s"))
