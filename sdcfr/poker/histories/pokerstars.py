"""One hand of a PokerStars history, through PokerKit's parser."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pokerkit import HandHistory
from pokerkit.notation import PokerStarsParser

from games.common.errors import UsageError
from games.poker.spelling import read_cards

HEADER = re.compile(r"^[ \t]*PokerStars [^#\n]*(Hand|Game) #(?P<number>\d*)", re.MULTILINE)
DEAL = "*** HOLE CARDS ***"
VENUE = "a PokerStars history"
_HOLDEM = r"(?:Texas )?Hold ?['\N{RIGHT SINGLE QUOTATION MARK}]?em"
_BETTING = r"(?:(?:No|Pot|Fixed)[ -]?)?Limit"
_GAME = re.compile(
    rf"\b(?P<name>{_HOLDEM} {_BETTING}|{_BETTING} {_HOLDEM})\b"
    r"[^/]*?(?P<first>(?<![\d.,])\d[\d.,]*+)?/(?P<currency>[^\d\s]*)(?P<blind>[\d.,]*\d)",
    re.IGNORECASE,
)
_SHORT_DECK = re.compile(r"(?<![\d.,$€£])6\+ |short ?deck", re.IGNORECASE)
_VARIANTS = {"no": "NT", "pot": "PT"}
_REMARKS = re.compile(r'^(.* said, "|Uncalled bet \().*$', re.MULTILINE)
_MOVE_LINES = re.compile(
    r"^(?!Seat |Table ).+: (?:calls|bets|raises) [^\s\d]*\d[^:\n]*$", re.MULTILINE
)
_CAPPED = r"( and has reached the (\S+ )?cap)?"
_CARDS = r"\[(?P<cards>[^\]]+)\]"


def _amount_as(name: str) -> str:
    return rf"[^\d\s]*(?P<{name}>[\d.,]*\d)"


def _move(text: str) -> re.Pattern[str]:
    return re.compile(rf"^(?P<player>.+): {text}( and is all-in)?{_CAPPED}$")


class _StarsParser(PokerStarsParser):
    """It adds antes, limit games and large numbers, and takes only whole lines for moves."""

    VARIANT, VARIANTS = re.compile("(?P<variant>)"), {"": "NT"}
    SEATS = STARTING_STACKS = re.compile(
        rf"^Seat (?P<seat>\d+): (?P<player>.+) \({_amount_as('starting_stack')} in [Cc]hips"
    )
    ANTE_POSTING = _move(f"posts the ante {_amount_as('ante')}")
    BLIND_OR_STRADDLE_POSTING = _move(f"posts (small|big) blind {_amount_as('blind_or_straddle')}")
    HOLE_DEALING = re.compile(rf"^Dealt to (?P<player>.+) {_CARDS}$")
    BOARD_DEALING = re.compile(rf"^\*\*\* (FIRST )?(FLOP|TURN|RIVER) \*\*\*.* {_CARDS}$")
    FOLDING = _move(r"folds( \[.*\])?")
    CHECKING_OR_CALLING = _move(f"(checks|calls {_amount_as('amount')})")
    COMPLETION_BETTING_OR_RAISING = _move(rf"(bets|raises \S+ to) {_amount_as('amount')}")
    HOLE_CARDS_SHOWING = _move(rf"shows {_CARDS}( \(.*\))?")
    MOVES = FOLDING, CHECKING_OR_CALLING, COMPLETION_BETTING_OR_RAISING
    VARIABLES, PLAYER_VARIABLES = {}, {}

    def read(self, text: str) -> HandHistory:
        return replace(self._parse(text, _number), actions=self._actions)

    def _parse_actions(
        self, s: str, parse_value: Callable[[str], int], players: Sequence[str]
    ) -> list[str]:
        """They are kept from PokerKit's replay, which would make up any that are missing."""
        self._actions = super()._parse_actions(s, parse_value, players)
        return []

    def _format_cards(self, m: re.Match[str]) -> str:
        """Rooms have their own signs for a card that was not shown."""
        return "".join(one if read_cards(one) else "??" for one in re.split("[ ,]+", m["cards"]))

    def _get_completion_betting_or_raising_to_amount(
        self, bets: Any, player: str, completion_betting_or_raising_amount: int, line: str
    ) -> int:
        return completion_betting_or_raising_amount


def read_pokerstars(text: str) -> HandHistory:
    lines = [line.strip() for line in _REMARKS.sub("", text).splitlines()]
    if not (game := _GAME.search(lines[0])) or _SHORT_DECK.search(lines[0]):
        raise UsageError("it is not Texas hold'em")
    variant = next((own for word, own in _VARIANTS.items() if word in game["name"].lower()), "FT")
    text = "\n".join(lines).partition("\n*** SUMMARY ***")[0]
    if re.search(r": posts (small & big blinds|straddle)", text):
        raise UsageError("it has a straddle, or blinds out of turn")
    if ": posts big blind " in text and ": posts small blind " not in text:
        raise UsageError("nobody posted a small blind")
    for line in _MOVE_LINES.findall(text):
        if not any(move.match(line) for move in _StarsParser.MOVES):
            raise UsageError(f"it is damaged: the line {line[:100]!r} cannot be read")
    history = _StarsParser().read(text)
    small, big, *others = history.blinds_or_straddles or []
    if variant != "FT" and big:  # a short stack posts less
        big = _number(game["blind"])
    elif game["first"] and re.search(": posts big blind .* all-in", text):
        big = _number(game["first"])  # in limit, the stakes are the two bets
    cap = re.search(rf"- {_amount_as('cap')} Cap\b", lines[0])
    stacks, head = history.starting_stacks, HEADER.match(lines[0])
    return replace(
        history,
        venue=VENUE,
        hand=head["number"] if head else None,
        starting_stacks=[min(stack, _number(cap["cap"])) for stack in stacks] if cap else stacks,
        variant=variant,
        blinds_or_straddles=[small, big, *others],
        currency=game["currency"],
    )


def _number(text: str) -> Any:
    """A comma separates thousands, unless fewer than three digits end the number."""
    return Decimal(re.sub(r",(?=\d{3}|\d+[,.])", "", text).replace(",", "."))
