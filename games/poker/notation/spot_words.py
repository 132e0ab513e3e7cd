"""The words of a spot, as poker players type them: `as kd`, `10h`, `AKs`, `raise to 3bb`, `x`.

A spot may also be the ACPC's account of a hand, such as `MATCHSTATE:0:31:r300c/r900:JdTc|/6dJc9c`.
Its amounts are totals for the hand. Heads-up, its first position is the big blind.
"""

import re
from collections import Counter
from itertools import chain
from typing import NamedTuple

from games.common.errors import UsageError
from games.poker import spelling
from games.poker.engine.betting import Rules
from games.poker.engine.cards import card_name
from games.poker.spelling import ALL_IN, CARD, NAMED_SIZE, NUMBER, RANK, RANK_NAMES, SIZE

_GAP = re.compile(r"([\s,;:\[\]()?]|(?<![a-z])-|\b(pre-?flop|then)\b)*")
_LABEL = re.compile(r"\b(flop|turn|river|board|on)\b")
_CARD = re.compile(CARD)
_HAND_CLASS = re.compile(rf"\b({RANK})({RANK})([so])?\b(?!\s*(bb|%|chips))")
_NO_CARD = rf"(?!{CARD}(?!hips))"  # after a space, 7h is the board and no size
_AMOUNT = rf"(\s+{_NO_CARD}({NUMBER})(?![\w-])|\s+{_NO_CARD}({NUMBER})bb)?"  # it adds nothing
# Words stand alone, and single letters may be run together, as in rc/cr.
_MOVE = re.compile(
    r"(?P<all_in>(\b(raises?|bets?|goes)\s+)?"
    rf"({ALL_IN}|\b(shove|jam)s?\b|\bpush(es)?\b){_AMOUNT})"
    r"|(?P<fold>\bfolds?\b|f)|(?P<check>\bchecks?\b|x)"
    rf"|(?P<call>\b(calls?|limps?)\b{_AMOUNT}|c(?!-?bet))|(?P<slash>/)"
    r"|(?P<raise>(\b(raises?|([3-9c]-?)?bets?|opens?)(?![a-z])|r|\bb(?![a-z]))"
    rf"((_|\s*(?P<to>to)\s*|\s+{_NO_CARD}(?![3-9]-?bet)|)(?P<size>{SIZE})"
    rf"|[\s_-]*(?P<named>{NAMED_SIZE})|\s+(?P<geometric>e)\b)?"
    rf"|\b(?P<bare>{NAMED_SIZE})\b)"
)
# Slumbot's betting, as in b200c/kb100. Alone, kk is a pair of kings, and kc is always a card.
_SLUMBOT = re.compile(
    r"(?<![\w.])(?!kk(?![\w/]))(?=[bcf/0-9]*(k|[cf0-9]b))(k(?!c)|[cf/]|b[0-9]+)+(?![\w.%])"
)
_LETTERS = {"k": "check", "c": "call", "f": "fold", "/": "slash", "b": "raise", "r": "raise"}
_KINDS = ("all_in", "fold", "check", "call", "slash", "raise")

_CARDS = f"(?:{CARD})*"
_STATE = re.compile(
    r"matchstate:(?P<position>[0-9]):[0-9]{1,12}:(?P<moves>(?:[fc/]|r[0-9]{0,12})*)"
    rf":(?P<holes>{_CARDS}(?:\|{_CARDS})+)(?P<board>(?:/{_CARDS})*)"
)


class Move(NamedTuple):
    text: str
    kind: str  # one of _KINDS
    size: float | None = None
    unit: str = ""  # as in a `BetSize`, or total (chips for the whole hand)


class Words(NamedTuple):
    hand_class: str | None  # such as AKs, QQ, or AK for both kinds
    cards: list[int]
    moves: list[Move]
    board_first: bool  # the first cards follow a word such as flop


def read_words(spot: str) -> Words:
    text = spelling.plain(spot).replace("|", "/")
    hand_class, cards, moves = None, list[int](), list[Move]()
    place, board_first = _skip(text, 0), False
    while place < len(text):
        if found := _LABEL.match(text, place):
            board_first |= not cards and not hand_class
        elif found := _SLUMBOT.match(text, place):
            moves += _lettered_moves(found[0], "chips")
        elif found := _CARD.match(text, place):
            cards += spelling.read_cards(found[0])
        elif not hand_class and (found := _HAND_CLASS.match(text, place)):
            ranks = sorted(map(spelling.read_rank, found.group(1, 2)), reverse=True)
            hand_class = "".join(RANK_NAMES[rank] for rank in ranks) + (found[3] or "")
        elif found := _MOVE.match(text, place):
            moves.append(_move(found))
        else:
            word = text[text.rfind(" ", 0, place) + 1 :].split()[0]
            raise UsageError(
                f"{word!r} is neither a card, such as As, nor one player's move, such as fold,"
                " call, check, raise 75%, raise to 3bb or all-in"
            )
        place = _skip(text, found.end())
    return Words(hand_class, cards, moves, board_first)


def _lettered_moves(text: str, unit: str) -> list[Move]:
    """As Slumbot and the ACPC write them."""
    return [
        Move(word, _LETTERS[word[0]], float(word[1:]) if word[1:] else None, unit)
        for word in re.findall("[kcf/]|[br][0-9]*", text)
    ]


def _skip(text: str, place: int) -> int:
    gap = _GAP.match(text, place)
    return gap.end() if gap else place


def _move(found: re.Match[str]) -> Move:
    move = Move(found[0].strip(), next(kind for kind in _KINDS if found[kind]))
    if found["geometric"]:
        return move._replace(size=0, unit="e")  # as many bets as there are rounds left
    if not (size := spelling.read_size(found["size"] or found["named"] or found["bare"] or "")):
        return move
    return move._replace(size=size.number, unit=size.unit or ("chips" if found["to"] else ""))


class MatchState(NamedTuple):
    seat: int  # of the player who is told
    moves: list[Move]
    holes: list[list[int]]  # by seat, where they are shown
    board: list[int]

    def as_words(self) -> Words:
        return Words(None, self.holes[self.seat] + self.board, self.moves, board_first=False)


def is_match_state(text: str) -> bool:
    return text.lstrip().lower().startswith("matchstate")


def read_match_state(text: str, rules: Rules) -> MatchState:
    players = int(rules["players"])
    if not (found := _STATE.fullmatch(text.strip().lower())):
        raise UsageError("it is not of the form MATCHSTATE:position:hand:betting:cards")
    holes = [spelling.read_cards(cards) for cards in found["holes"].split("|")]
    if len(holes) != players:
        raise UsageError(f"it has {len(holes)} seats, and the player's game has {players}")
    if (position := int(found["position"])) >= players:
        raise UsageError(f"its position is {position}, and the last one is {players - 1}")
    if players == 2:
        position, holes = 1 - position, holes[::-1]
    deals = [spelling.read_cards(cards) for cards in found["board"].split("/")[1:]]
    _check_cards(rules, holes, position, deals)
    return MatchState(
        position, _lettered_moves(found["moves"], "total"), holes, list(chain(*deals))
    )


def _check_cards(rules: Rules, holes: list[list[int]], seat: int, deals: list[list[int]]) -> None:
    wanted, sizes = rules["hole_cards"], rules["board_cards"][1 : rules["rounds"]].tolist()
    if not holes[seat] or any(len(hole) not in (0, wanted) for hole in holes):
        raise UsageError(f"the player's own hand, and any that is shown, must have {wanted} cards")
    if list(map(len, deals)) != sizes[: len(deals)]:
        raise UsageError(f"the board must come in deals of {', '.join(map(str, sizes))} cards")
    card, times = Counter(chain(*holes, *deals)).most_common(1)[0]
    if times > 1:
        raise UsageError(f"{card_name(card)} appears twice")
