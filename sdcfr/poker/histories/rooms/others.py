"""Absolute Poker, Full Tilt, Ongame and PartyPoker."""

import re
from typing import Any

from pokerkit.notation import (
    AbsolutePokerParser,
    FullTiltPokerParser,
    OngameNetworkParser,
    PartyPokerParser,
)

from games.common.errors import UsageError
from sdcfr.poker.histories.rooms.room import CARDS, Room, amount_as

_ANTE, _BLIND, _AMOUNT = map(amount_as, ("ante", "blind_or_straddle", "amount"))
_STACK = amount_as("starting_stack")


def _header(text: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*{text}(?P<number>[\w-]+)", re.MULTILINE)


def _move(text: str) -> re.Pattern[str]:
    return re.compile(rf"^(?P<player>.+?) {text}")


class Absolute(Room, AbsolutePokerParser):
    HEADER, DEAL = _header("Stage #"), "*** POCKET CARDS ***"
    HOLE_DEALING = re.compile(rf"^Dealt to (?P<player>.+) {CARDS}")
    CHECKING_OR_CALLING = _move(r"- (Calls|Checks|All-In \(Timeout\))")


class FullTilt(Room, FullTiltPokerParser):
    HEADER, DEAL = _header("Full ?Tilt ?Poker Game #"), "*** HOLE CARDS ***"
    ANTE_POSTING = _move(f"antes {_ANTE}(,|$)")
    BLIND_OR_STRADDLE_POSTING = _move(f"posts (the (small|big) blind of )?{_BLIND}(,|$)")
    HOLE_DEALING = Absolute.HOLE_DEALING
    BOARD_DEALING = re.compile(rf"^\*\*\* (FLOP|TURN|RIVER)( 1)? \*\*\*.* {CARDS}")
    FOLDING = _move("folds$")
    CHECKING_OR_CALLING = _move(f"(checks$|calls {_AMOUNT})")

    def _tidied(self, text: str) -> str:
        if " - CAP " in text and not self.CAP.search(text):
            raise UsageError("its bets have a cap, which it does not state")
        return re.sub(r"(?m)^(?!Full ?Tilt|Seat \d|\*\*\* ).*: .*$", "", text)  # chat


class Ongame(Room, OngameNetworkParser):
    HEADER, DEAL = _header(r"\*{5} History for hand "), "Dealing pocket cards"
    SUMMARY, TITLE_LINES = "Summary:", 3
    SEATS = STARTING_STACKS = re.compile(rf"^Seat (?P<seat>\d+): (?P<player>.+) \({_STACK}\)$")
    ANTE_POSTING = _move(f"posts ante {_ANTE}")
    HOLE_DEALING = re.compile(rf"^Dealing to (?P<player>.+): {CARDS}")

    def _tidied(self, text: str) -> str:
        """After an all-in, it may deal a round twice."""
        head, *rounds = re.split(r"(?m)^(--- Dealing .*\n)", text)
        dealt = enumerate(rounds)
        return head + "".join(one for at, one in dealt if at % 2 or one not in rounds[:at])


class PartyPoker(Room, PartyPokerParser):
    HEADER, DEAL = _header(r"\*{5} Hand History [Ff]or Game "), "** Dealing down cards **"
    SUMMARY, TITLE_LINES = "** Summary **", 2
    SEATS = STARTING_STACKS = re.compile(
        rf"^[Ss]eat (?P<seat>\d+): (?P<player>.+) \( ?{_STACK} *[A-Z]* ?\)"
    )
    ANTE_POSTING = _move(rf"posts ante (of )?{_ANTE}")
    BLIND_OR_STRADDLE_POSTING = _move(rf"posts (small|big) blind [\[(] ?{_BLIND}")
    HOLE_DEALING = Absolute.HOLE_DEALING
    BOARD_DEALING = re.compile(rf"^\*\* Dealing (Flop|Turn|River) \*\*[ :]*{CARDS}")
    FOLDING = _move(r"folds\.?$")
    CHECKING_OR_CALLING = _move(r"(checks\.?$|calls [\[(])")
    COMPLETION_BETTING_OR_RAISING = _move(rf"(bets|raises( \S+ to)?|is all-In) +[\[(]? ?{_AMOUNT}")

    def _tidied(self, text: str) -> str:
        """Its older tournaments state the blinds, and not who posts them."""
        text = re.sub(r"(?m)^\s*Total number of players.*$", "", text)
        blinds = re.findall(r"(?:Blinds|Blinds-Antes)\(([\d, ]+)/([\d, ]*\d)", text)
        if (
            not blinds
            or " posts big blind " in text
            or not (button := self.FINAL_SEAT.search(text))
        ):
            return text
        seats = self._parse_seats("\n".join(map(str.strip, text.splitlines())))
        names = sorted(seats, key=lambda name: (seats[name] <= int(button[1]), seats[name]))
        posters = names[::-1] if len(names) == 2 else names
        amounts = [re.sub("[, ]", "", amount) for amount in blinds[-1]]  # the title may lag a level
        posts = list(zip(posters, ("small", "big"), amounts, strict=False))
        if "no Small Blind" in text:
            posts = [(names[0], "big", amounts[1])]
        lines = "".join(f"{name} posts {kind} blind [{chips}]\n" for name, kind, chips in posts)
        return text.replace(self.DEAL, lines + self.DEAL, 1)

    def _get_completion_betting_or_raising_to_amount(
        self, bets: Any, player: str, completion_betting_or_raising_amount: int, line: str
    ) -> int:
        is_total = re.search(r" raises \S+ to ", line)
        return completion_betting_or_raising_amount + (0 if is_total else bets[player])
