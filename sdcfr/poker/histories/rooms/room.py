"""What all rooms add to PokerKit's parsers, which know no antes, no limit games and few heroes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any, ClassVar

from pokerkit import HandHistory
from pokerkit.notation import REParser

from games.common.errors import UsageError
from games.poker.spelling import read_cards

VENUE = "a room's history"
CARDS = r"\[(?P<cards>[^\]]+)\]"
STRADDLE = "it has a straddle, or dead or misplaced blinds"
_HOLDEM = re.compile(r"Hold ?['\N{RIGHT SINGLE QUOTATION MARK}]?em", re.IGNORECASE)
_OTHER_GAME = re.compile(
    r"(?<![\d.,$€£])6\+ ?H|short ?deck|\bOmaha (Pot|No|Hi|H/L|Limit|\()"
    r"|(Six Plus|Double|Split|Swap|Showtime|Unfold) Hold",
    re.IGNORECASE,
)
_VARIANTS = {"NT": r"(?i:No[ _-]?Limit)|\b(NL|SL|БЛ)\b", "PT": r"(?i:Pot[ _-]?Limit)|\bPL\b"}
_STAKES = re.compile(r"(?<![\d.,/])(\d[\d.,]*+)/[^\d\s]*(\d[\d.,]*+)(?![/KMB])")
_POSTS = re.compile(r" (posts?|antes|straddles?) .*\d", re.IGNORECASE)
_BIG_BLIND = re.compile(' big blind |type="2"')
_BETS = re.compile(r"^(?!Seat |Table ).+ (calls|bets|raises) [^\s\d]*\d[^:]*$", re.IGNORECASE)


def amount_as(name: str) -> str:
    return rf"[^\d\s]*(?P<{name}>[\d.,]*\d)"


def split_at(text: str, header: re.Pattern[str]) -> list[tuple[re.Match[str], str]]:
    """Each header that has a `number`, with the text from there to the next."""
    heads = [head for head in header.finditer(text) if head["number"] is not None]
    edges = pairwise([*(head.start() for head in heads), len(text)])
    return [(head, text[start:stop]) for head, (start, stop) in zip(heads, edges, strict=True)]


def read_amount(text: str) -> Any:
    """A comma separates thousands, unless fewer than three digits end the number."""
    return Decimal(re.sub(r",(?=\d{3}|\d+[,.])", "", text).replace(",", "."))


class Room(REParser):
    """It comes before PokerKit's parser of the room, among a class's bases."""

    HEADER: ClassVar[re.Pattern[str]]  # which starts a hand, and has its `number`
    DEAL: ClassVar[str]  # the line that ends the blinds
    SUMMARY: ClassVar[str] = "*** SUMMARY ***"
    TITLE_LINES: ClassVar[int] = 1  # that name the game
    VARIANT, VARIANTS = re.compile("(?P<variant>)"), {"": "NT"}
    VARIABLES, PLAYER_VARIABLES = {}, {}

    @classmethod
    def hands(cls, text: str) -> list[tuple[str, str]]:
        """Their numbers and texts."""
        return [(head["number"], one) for head, one in split_at(text, cls.HEADER)]

    @classmethod
    def read(cls, text: str) -> HandHistory:
        return cls()._read(text)

    def _tidied(self, text: str) -> str:
        """With a line for each move, and none that only looks like one."""
        return text

    def _read(self, written: str) -> HandHistory:
        lines = filter(None, map(str.strip, self._tidied(written).splitlines()))
        text = "\n".join(lines).partition(f"\n{self.SUMMARY}")[0]
        title = " ".join(text.splitlines()[: self.TITLE_LINES])
        if not _HOLDEM.search(title) or _OTHER_GAME.search(title):
            raise UsageError("it is not Texas hold'em")
        variant = next((own for own, words in _VARIANTS.items() if re.search(words, title)), "FT")
        self._require_legible(text)
        history = self._parse(text, read_amount)
        head = self.HEADER.search(written)
        return replace(
            history,
            actions=self._actions,
            venue=VENUE,
            hand=head["number"] if head else None,
            variant=variant,
            blinds_or_straddles=self._full_blinds(history, text, is_limit=variant == "FT"),
            currency=self._currency(text),
        )

    def _full_blinds(self, history: HandHistory, text: str, is_limit: bool) -> list[int]:
        """A big blind who is all-in may have posted less than the table's."""
        blinds = list(history.blinds_or_straddles or [])
        small, at = (blinds[0], 1) if blinds[1] else (0, 0)  # a hand may have no small blind
        stack = history.starting_stacks[at if len(blinds) > 2 else 0]  # heads-up, it comes first
        if blinds[at] + history.antes[at] >= stack:
            stakes = _STAKES.search(text.partition(self.DEAL)[0])  # in limit, the two bets
            full = read_amount(stakes[1 if is_limit else 2]) if stakes else 2 * small
            blinds[at] = max(blinds[at], full)
        return blinds

    def _currency(self, text: str) -> str:
        """That of the first blind. A player's name may have such a sign too."""
        blind = next(filter(None, map(self.BLIND_OR_STRADDLE_POSTING.search, text.splitlines())))
        sign = re.search("[$€£¥₹]", blind.string[blind.end("player") :])
        return sign[0] if sign else ""

    def _require_legible(self, text: str) -> None:
        """PokerKit passes over lines that it does not know."""
        before, _, after = text.partition(self.DEAL)
        if self.DEAL in after:
            raise UsageError("it is damaged: it runs into the next hand")
        posts = before.splitlines()[self.TITLE_LINES :]
        known = self.ANTE_POSTING, self.BLIND_OR_STRADDLE_POSTING, self.SEATS
        if any(
            _POSTS.search(line) and not any(one.search(line) for one in known) for line in posts
        ):
            raise UsageError(STRADDLE)
        blinds = [line for line in posts if self.BLIND_OR_STRADDLE_POSTING.search(line)]
        if not any(_BIG_BLIND.search(line) for line in blinds):
            raise UsageError("nobody posted a big blind")
        moves = self.FOLDING, self.CHECKING_OR_CALLING, self.COMPLETION_BETTING_OR_RAISING
        for line in after.splitlines():
            if _BETS.match(line) and not any(move.match(line) for move in moves):
                raise UsageError(f"it is damaged: the line {line[:100]!r} cannot be read")

    def _parse_final_seat(self, s: str) -> int:
        """Without a button, PokerKit goes by the blinds."""
        return super()._parse_final_seat(s) if self.FINAL_SEAT.search(s) else -1

    def _parse_actions(
        self, s: str, parse_value: Callable[[str], int], players: Sequence[str]
    ) -> list[str]:
        """They are kept from PokerKit's replay, which would make up any that are missing."""
        self._actions = super()._parse_actions(s, parse_value, players)
        return []

    def _format_cards(self, m: re.Match[str]) -> str:
        """Rooms have their own signs for a card that was not shown."""
        cards = re.findall("[^ ,]+", m["cards"])
        return "".join(one if read_cards(one) else "??" for one in cards)
