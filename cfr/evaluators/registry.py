"""The evaluators by name, and their settings: both config keys and options of `sdcfr eval`."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.common.settings import AnyCase, AsWritten, Real, Settings, Whole, listed, name_or_file

EVALUATORS = {
    "exact": "cfr.evaluators.exact:ExactBestResponse",
    "lbr": "cfr.poker.bounds.local_best_response:LocalBestResponse",
    "subgame": "cfr.poker.bounds.range_best_response:SubgameBound",
    "exploits": "cfr.poker.bounds.tricks:Exploits",
    "learned": "cfr.evaluators.learned_response:LearnedResponse",
    "locked": "cfr.poker.bounds.locked_loss:LockedRound",
    "match": "cfr.evaluators.match:BotMatch",
}
# For `exact`, in a game that is too large to enumerate.
EXACT_BY_FAMILY = {"poker": "cfr.poker.bounds.range_best_response:RangeBestResponse"}
RANGE_MATCH_BY_FAMILY = {"poker": "cfr.poker.bounds.range_match:RangeMatch"}
OWN_FIGURE = "eval/"  # before its name in a run's scalars, where it must not be taken for ours


Hands = Annotated[Whole, Field(ge=100, le=10**8)]


def _names(value: Any) -> list[str] | None:
    """From a list or from text such as `pot,all-in` or `none`."""
    text = ",".join(map(str, listed(value))).lower()
    return None if value is None else [n for n in re.findall(r"[^\s,\[\]]+", text) if n != "none"]


Bets = Annotated[tuple[str, ...] | None, BeforeValidator(_names)]


Bot = Annotated[Literal["uniform", "always_call", "always_raise", "always_fold"], AnyCase]


class MethodSettings(Settings):
    method: Annotated[
        str | CodeFile, name_or_file(EVALUATORS, "evaluator", kind="function"), AsWritten
    ] = "exact"
    hands: Hands | None = None
    seed: Whole = Field(default=0, ge=0)
    bets: Bets = None
    first_round: Whole | None = Field(default=None, ge=1, le=4)
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    iterations: Whole | None = Field(default=None, ge=1, le=10**7)
    opponent: Bot | None = None

    def first_of(self, rounds: int, usual: int) -> int:
        """The `first_round` in a game of so many, counted from 0."""
        if (self.first_round or usual) > rounds:
            raise UsageError(f"the first active round must be at most {rounds} in this game")
        return (self.first_round or usual) - 1
