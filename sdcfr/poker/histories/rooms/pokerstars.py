"""PokerStars, and GGPoker and the other rooms that write as it does."""

import re
from collections.abc import Callable
from typing import Any

from pokerkit.notation import PokerStarsParser

from games.common.errors import UsageError
from sdcfr.poker.histories.rooms.room import CARDS, Room, amount_as, read_amount

_REMARKS = re.compile(r'^(.* said, "|Uncalled bet \().*$', re.MULTILINE)
_ADDED_MONEY = re.compile(r"^\s*(Cash Drop to Pot|STP added)", re.MULTILINE)
_CAPPED = r"( and has reached the (\S+ )?cap)?"


def _move(text: str) -> re.Pattern[str]:
    return re.compile(rf"^(?P<player>.+): {text}( and is all-in)?{_CAPPED}$")


class PokerStars(Room, PokerStarsParser):
    HEADER = re.compile(
        r"(^[ \t]*((?i:PokerStars [^#\n]*(Hand|Game))|[A-Z][A-Za-z ]{0,24} Hand)"
        r'|(?<!")PokerStars Hand(?= #\d+: ))'  # files are joined in the middle of a line too
        r" #(?P<number>\w*)",
        re.MULTILINE,
    )
    DEAL = "*** HOLE CARDS ***"
    SEATS = STARTING_STACKS = re.compile(
        rf"^Seat (?P<seat>\d+): (?P<player>.+) \({amount_as('starting_stack')} in [Cc]hips"
    )
    ANTE_POSTING = _move(f"posts the ante {amount_as('ante')}")
    BLIND_OR_STRADDLE_POSTING = _move(f"posts (small|big) blind {amount_as('blind_or_straddle')}")
    HOLE_DEALING = re.compile(rf"^Dealt to (?P<player>.+) {CARDS}$")
    BOARD_DEALING = re.compile(rf"^\*\*\* (FIRST )?(FLOP|TURN|RIVER) \*\*\*.* {CARDS}$")
    FOLDING = _move(r"folds( \[.*\])?")
    CHECKING_OR_CALLING = _move(f"(checks|calls {amount_as('amount')})")
    COMPLETION_BETTING_OR_RAISING = _move(rf"(bets|raises \S+ to) {amount_as('amount')}")
    HOLE_CARDS_SHOWING = _move(rf"shows {CARDS}( \(.*\))?")

    def _tidied(self, text: str) -> str:
        if _ADDED_MONEY.search(text):
            raise UsageError("the room added money to its pot")
        return _REMARKS.sub("", text)

    def _parse_starting_stacks(self, s: str, parse_value: Callable[[str], int]) -> dict[str, int]:
        stacks = super()._parse_starting_stacks(s, parse_value)
        if cap := re.match(rf".*- {amount_as('cap')} Cap\b", s):
            return {name: min(stack, read_amount(cap["cap"])) for name, stack in stacks.items()}
        return stacks

    def _get_completion_betting_or_raising_to_amount(
        self, bets: Any, player: str, completion_betting_or_raising_amount: int, line: str
    ) -> int:
        return completion_betting_or_raising_amount
