"""The end of a PLAYER string that makes it search, such as `+river` or `+turn(seconds=3)`."""

import os
import re

from cfr.poker.search.settings import SearchSettings
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Game, Report
from sdcfr.inputs.validation import checked_options

_SEARCH = re.compile(
    r"(?P<player>.+?)\s*\+\s*(?P<round>river|turn|flop)\s*(\((?P<limits>.*)\))?\s*",
    re.IGNORECASE | re.DOTALL,
)
_LIMITS = ("iterations", "seconds")


class Search(SearchSettings):
    """The searcher is imported only for a player that has one."""

    def require_suitable(self, game: Game) -> None:
        from cfr.poker.search.searcher import first_searched

        first_searched(game, self)

    def added_to(self, policy: Policy, report: Report) -> Policy:
        from cfr.poker.search.searcher import Searcher

        searcher = Searcher(policy, self)
        if policy.game.players > 2:
            report("If three or more begin a round, the network plays it without a search.", 0)
        return searcher


def split_search(text: str) -> tuple[str, Search | None]:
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
                f"in {text!r}, write each limit once, as in (iterations=100) or (seconds=3)"
            )
        limits[name] = value
    return found["player"], checked_options(Search, round=found["round"].lower(), **limits)
