"""The end of a PLAYER string that makes it search, such as `+river` or `+turn(seconds=3)`."""

import os
import re

from cfr.poker.search.settings import SearchSettings
from games.common.errors import UsageError
from sdcfr.inputs.validation import checked_options, nearest

_SEARCH = re.compile(
    r"(?P<player>.+?)\s*\+\s*(?P<round>river|turn|flop)\s*(\((?P<limits>.*)\))?\s*",
    re.IGNORECASE | re.DOTALL,
)
_LIMITS = ("iterations", "seconds")


def split_search(text: str) -> tuple[str, SearchSettings | None]:
    """A path that exists is taken whole."""
    if not (found := _SEARCH.fullmatch(text)) or os.path.exists(os.path.expanduser(text)):
        return text, None
    if found["round"].lower() == "flop":
        raise UsageError("a player can search from the turn or the river: write +turn or +river")
    limits: dict[str, str] = {}
    for part in filter(str.strip, (found["limits"] or "").lower().split(",")):
        name, _, value = map(str.strip, part.partition("="))
        if name not in _LIMITS or name in limits or not value:
            raise UsageError(
                f"in {text!r}, write each limit once, as in ({nearest(name, _LIMITS)}=100)"
            )
        limits[name] = value
    return found["player"], checked_options(SearchSettings, round=found["round"].lower(), **limits)
