"""The PLAYER `search`, and the end of any other that says when it searches, such as `+river`."""

import os
import re

from cfr.poker.search.settings import SearchSettings
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Game, Report
from sdcfr.inputs.validation import checked_options

# Raises to 2.5 and to 10 blinds before the flop, small and large bets after it, and overbets later.
SEARCH_GAME = (
    "holdem(pot_fractions=[[0.75,1.5],[0.33,0.75],[0.33,0.75,1.5],[0.33,0.75,1.5]],encoder=cards)"
)
_SEARCH = re.compile(
    r"((?P<player>.+?)\s*\+\s*(?P<round>river|turn|flop|translate)|\s*search)"
    r"\s*(\((?P<options>.*)\))?\s*",
    re.IGNORECASE | re.DOTALL,
)
_OPTIONS = ("iterations", "seconds", "values")


class Search(SearchSettings):
    """The searcher is imported only for a player that has one."""

    @property
    def is_whole_player(self) -> bool:
        return self.round == "preflop"

    def require_suitable(self, game: Game) -> None:
        from cfr.poker.search.searcher import first_searched
        from sdcfr.poker.values import load_values

        first_searched(game, self, load_values(self.values))

    def added_to(self, policy: Policy, report: Report) -> Policy:
        from cfr.poker.search.searcher import Searcher
        from sdcfr.poker.values import load_values

        searcher = Searcher(policy, self, load_values(self.values) if self.values else None)
        if policy.game.players > 2 and self.round != "translate":
            report("If three or more begin a round, the network plays it without a search.", 0)
        return searcher


def split_search(text: str) -> tuple[str, Search | None]:
    """A path that exists is taken whole. A bot stands in for the network that `search` lacks."""
    if not (found := _SEARCH.fullmatch(text)) or os.path.exists(os.path.expanduser(text)):
        return text, None
    round_, options = (found["round"] or "preflop").lower(), dict[str, str]()
    if split_search(found["player"] or "")[1]:
        raise UsageError(f"{found['player']} says when it searches, so leave out +{round_}")
    if round_ == "translate" and found["options"]:
        raise UsageError("+translate never solves, so it takes no options")
    for part in filter(str.strip, (found["options"] or "").split(",")):
        name, _, value = map(str.strip, part.partition("="))
        if (name := name.lower()) not in _OPTIONS or name in options or not value:
            raise UsageError(
                f"in {text!r}, write each option once, as in (iterations=100), (seconds=3) or"
                " (values=FILE)"
            )
        options[name] = value
    return found["player"] or "uniform", checked_options(Search, round=round_, **options)
