"""One hand of a PokerStars history, through PokerKit's parser."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pokerkit import HandHistory
from pokerkit.notation import PokerStarsParser

from games.common.errors import UsageError

HEADER = re.compile(r"^[ \t]*PokerStars [^#\n]*(Hand|Game) #(?P<number>\d*)", re.MULTILINE)
DEAL = "*** HOLE CARDS ***"
VENUE = "a PokerStars history"
_VARIANTS = {"No Limit": "NT", "Limit": "FT", "Pot Limit": "PT"}
_GAME = re.compile(
    r"(?<!6\+ )Hold['\N{RIGHT SINGLE QUOTATION MARK}]em (?P<betting>No Limit|Pot Limit|Limit)\b"
    r"[^/]*/(?P<currency>[^\d\s]*)(?P<blind>[\d.,]*\d)"
)
_REMARKS = re.compile(r'^(.* said, "|Uncalled bet \().*$', re.MULTILINE)
_CARDS = r"\[(?P<cards>[^\]]+)\]"


def _amount_as(name: str) -> str:
    return rf"[^\d\s]*(?P<{name}>[\d.,]*\d)"


def _move(text: str) -> re.Pattern[str]:
    return re.compile(rf"^(?P<player>.+): {text}( and is all-in| and has reached the cap)?$")


class _StarsParser(PokerStarsParser):
    """It adds antes, limit games and large numbers, and takes only whole lines for moves."""

    VARIANT, VARIANTS = re.compile("(?P<variant>)"), {"": "NT"}
    SEATS = STARTING_STACKS = re.compile(
        rf"^Seat (?P<seat>\d+): (?P<player>.+) \({_amount_as('starting_stack')} in chips"
    )
    ANTE_POSTING = _move(f"posts the ante {_amount_as('ante')}")
    BLIND_OR_STRADDLE_POSTING = _move(f"posts (small|big) blind {_amount_as('blind_or_straddle')}")
    HOLE_DEALING = re.compile(rf"^Dealt to (?P<player>.+) {_CARDS}$")
    BOARD_DEALING = re.compile(rf"^\*\*\* (FIRST )?(FLOP|TURN|RIVER) \*\*\*.* {_CARDS}$")
    FOLDING = _move(r"folds( \[.*\])?")
    CHECKING_OR_CALLING = _move(f"(checks|calls {_amount_as('amount')})")
    COMPLETION_BETTING_OR_RAISING = _move(rf"(bets|raises \S+ to) {_amount_as('amount')}")
    HOLE_CARDS_SHOWING = _move(rf"shows {_CARDS}( \(.*\))?")
    VARIABLES, PLAYER_VARIABLES = {}, {}

    def read(self, text: str) -> HandHistory:
        return replace(self._parse(text, _number), actions=self._actions)

    def _parse_actions(
        self, s: str, parse_value: Callable[[str], int], players: Sequence[str]
    ) -> list[str]:
        """They are kept from PokerKit's replay, which would make up any that are missing."""
        self._actions = super()._parse_actions(s, parse_value, players)
        return []

    def _get_completion_betting_or_raising_to_amount(
        self, bets: Any, player: str, completion_betting_or_raising_amount: int, line: str
    ) -> int:
        return completion_betting_or_raising_amount


def read_pokerstars(text: str) -> HandHistory:
    lines = [line.strip() for line in _REMARKS.sub("", text).splitlines()]
    if not (game := _GAME.search(lines[0])):
        raise UsageError("it is not Texas hold'em")
    text = "\n".join(lines).partition("\n*** SUMMARY ***")[0]
    if re.search(r": posts (small & big blinds|straddle)", text):
        raise UsageError("it has a straddle, or blinds out of turn")
    if ": posts big blind " in text and ": posts small blind " not in text:
        raise UsageError("nobody posted a small blind")
    history = _StarsParser().read(text)
    small, big, *others = history.blinds_or_straddles or []
    if game["betting"] != "Limit" and big:  # a short stack posts less
        big = _number(game["blind"])
    cap = re.search(rf"- {_amount_as('cap')} Cap\b", lines[0])
    stacks = history.starting_stacks
    return replace(
        history,
        venue=VENUE,
        starting_stacks=[min(stack, _number(cap["cap"])) for stack in stacks] if cap else stacks,
        variant=_VARIANTS[game["betting"]],
        blinds_or_straddles=[small, big, *others],
        currency=game["currency"],
    )


def _number(text: str) -> Any:
    """A comma separates thousands, unless fewer than three digits end the number."""
    return Decimal(re.sub(r",(?=\d{3}|\d+[,.])", "", text).replace(",", "."))
