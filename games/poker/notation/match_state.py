"""The ACPC's account of a hand, such as `MATCHSTATE:0:31:r300c/r900:JdTc|/6dJc9c`.

Its amounts are totals for the hand. Heads-up, its first position is the big blind.
"""

import re
from collections import Counter
from itertools import chain
from typing import NamedTuple

from games.common.errors import UsageError
from games.poker.engine.betting import Rules
from games.poker.engine.cards import card_name
from games.poker.notation.spot_words import Move, Words
from games.poker.spelling import CARD, read_cards

_CARDS = f"(?:{CARD})*"
_STATE = re.compile(
    r"matchstate:(?P<position>[0-9]):[0-9]{1,12}:(?P<moves>(?:[fc/]|r[0-9]{0,12})*)"
    rf":(?P<holes>{_CARDS}(?:\|{_CARDS})+)(?P<board>(?:/{_CARDS})*)"
)
_KINDS = {"f": "fold", "c": "call", "r": "raise", "/": "slash"}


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
    holes = [read_cards(cards) for cards in found["holes"].split("|")]
    if len(holes) != players:
        raise UsageError(f"it has {len(holes)} seats, and the player's game has {players}")
    if (position := int(found["position"])) >= players:
        raise UsageError(f"its position is {position}, and the last one is {players - 1}")
    moves = [
        Move(text, _KINDS[text[0]], float(text[1:]) if text[1:] else None, "total")
        for text in re.findall("[fc/]|r[0-9]*", found["moves"])
    ]
    if players == 2:
        position, holes = 1 - position, holes[::-1]
    deals = [read_cards(cards) for cards in found["board"].split("/")[1:]]
    _check_cards(rules, holes, position, deals)
    return MatchState(position, moves, holes, list(chain(*deals)))


def _check_cards(rules: Rules, holes: list[list[int]], seat: int, deals: list[list[int]]) -> None:
    wanted, sizes = rules["hole_cards"], rules["board_cards"][1 : rules["rounds"]].tolist()
    if not holes[seat] or any(len(hole) not in (0, wanted) for hole in holes):
        raise UsageError(f"the player's own hand, and any that is shown, must have {wanted} cards")
    if list(map(len, deals)) != sizes[: len(deals)]:
        raise UsageError(f"the board must come in deals of {', '.join(map(str, sizes))} cards")
    card, times = Counter(chain(*holes, *deals)).most_common(1)[0]
    if times > 1:
        raise UsageError(f"{card_name(card)} appears twice")
