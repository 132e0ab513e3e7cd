"""Files of PHH and rooms' hands. Each hand is read alone, so that damage loses no other."""

import os
import re
import warnings
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pokerkit import HandHistory

from games.common.errors import UsageError
from games.common.files import decoded
from sdcfr.poker.histories.rooms.ipoker import IPoker
from sdcfr.poker.histories.rooms.others import Absolute, FullTilt, Ongame, PartyPoker
from sdcfr.poker.histories.rooms.pokerstars import PokerStars
from sdcfr.poker.histories.rooms.room import Room, split_at

_MAX_BYTES = 200_000_000
_MAX_LETTERS = 100_000  # in one hand
_SUFFIXES = (".phh", ".phhs", ".txt", ".xml")
_ROOMS: tuple[type[Room], ...] = PokerStars, FullTilt, PartyPoker, IPoker, Ongame, Absolute
_STARTS = re.compile(rb"^(?=PokerStars |Poker Hand |Full Tilt |Stage #|\*{5} |\[)", re.MULTILINE)
# A line in brackets starts a hand, unless it is in a long string, is a row of an array or is a
# table of the user's own.
_PHH_HEADER = re.compile(
    r"(?s:=[ \t]*(?P<quotes>'{3}|\"{3}).*?(?P=quotes))"
    r"|^[ \t]*\[(?![ \t]*_|[^\]\n]*\._)(?P<number>[^\[\],\n]+)\][ \t]*+(?:#.*+)?$"
    r"(?!(?:\s|#.*+)*+[\],])",
    re.MULTILINE,
)
_PHH_FIELD = re.compile(r"^[ \t]*(variant|actions)\s*=", re.MULTILINE)
_PHH_NUMBER = re.compile(r"""^[ \t]*hand\s*=\s*['"]?(?P<number>[^'"\s#]+)""", re.MULTILINE)


class WrittenHand(NamedTuple):
    number: str
    text: str
    parse: Callable[[str], HandHistory]

    def read(self) -> HandHistory:
        if len(self.text) > _MAX_LETTERS:
            raise UsageError(f"it has over {_MAX_LETTERS:,} letters")
        try:
            with warnings.catch_warnings(action="ignore"):  # of fields that PokerKit does not know
                return self.parse(self.text)
        except UsageError:
            raise
        except KeyError as error:
            raise UsageError(f"it is damaged: {error} has no seat") from None
        except (ValueError, TypeError, IndexError, ArithmeticError, RecursionError) as error:
            problem = str(error).replace("HandHistory.__init__() ", "it is ").partition("\n")[0]
            raise UsageError(f"it is damaged: {problem[:200]}") from None


def history_files(names: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """A folder stands for the histories in it, at any depth."""
    files: list[Path] = []
    for path in (Path(os.path.expanduser(name)) for name in names):
        inside = [one for one in sorted(path.rglob("*")) if one.suffix.lower() in _SUFFIXES]
        if not path.is_file() and not inside:
            problem = f"has no {', '.join(_SUFFIXES)} files" if path.is_dir() else "does not exist"
            raise UsageError(f"{path} {problem}")
        files += filter(Path.is_file, inside or [path])
    for file in files:
        if file.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{file} has over {_MAX_BYTES:,} bytes: split it")
    return list({file.resolve(): file for file in files}.values())


def written_hands(file: Path) -> list[WrittenHand]:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise UsageError(f"it cannot be read: {error.strerror}") from None
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = content.decode("utf-16", "replace")
    else:
        text = "".join(map(decoded, _STARTS.split(content)))  # so a bad byte spoils one hand alone
    # Files that were joined have a BOM each.
    text = re.sub(r"\r+\n?", "\n", text).translate({0xFEFF: "", 0: "", 0x1A: "", 0xA0: " "})
    if rooms := [room for room in _ROOMS if room.HEADER.search(text)]:
        hands = [WrittenHand(*hand, room.read) for room in rooms for hand in room.hands(text)]
        deals = {room.DEAL for room in rooms}
        lost = sum(text.count(deal) - sum(deal in one.text for one in hands) for deal in deals)
        return hands + [WrittenHand("", "", _without_a_header)] * lost
    if not _PHH_FIELD.search(text):
        raise UsageError("it is neither PHH nor a known room's history in English")
    parts = split_at(text, _PHH_HEADER)
    tables = [(head["number"], one[len(head[0]) :]) for head, one in parts]
    if _PHH_FIELD.search(first := text[: parts[0][0].start()] if parts else text):
        tables.insert(0, ("1", first))
    return [
        WrittenHand(own[1] if (own := _PHH_NUMBER.search(one)) else name, one, HandHistory.loads)
        for name, one in tables
    ]


def _without_a_header(_text: str) -> HandHistory:
    raise UsageError("it is damaged: its first line is missing")
