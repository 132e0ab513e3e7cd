"""What `review` returns. The fields are those of the command's JSON."""

from dataclasses import dataclass
from typing import Literal

from sdcfr.poker.results import ValuedMove

Method = Literal["player", "search", "push_or_fold"]


@dataclass(frozen=True)
class ReviewedDecision:
    """Amounts are chips of the player's game, unless their names say otherwise."""

    file: str
    hand: str
    hero: str
    spot: str  # for a query, with the `stacks`
    stacks: list[float]  # in big blinds, as the hand began
    moves: list[ValuedMove]  # the player's, and the hero's if it is off the menu
    played: int  # a place in `moves`
    blinds_lost: float
    ci95: float  # of that, and 0 if it is exact
    money_lost: float  # in the hand's own `currency`, which is empty for chips
    currency: str
    notes: list[str]
    judged: bool  # or else any loss is within the values' errors, or there are no values
    rare: bool  # the player almost never makes the hero's move
    method: Method | None  # that gave the values. Without one, the only move is the hero's


@dataclass(frozen=True)
class HeroTotals:
    hero: str
    hands: int
    decisions: int
    blinds_lost: float
    money_lost: dict[str, float]  # by currency
    not_judged: int  # of the decisions


@dataclass(frozen=True)
class SkippedHand:
    file: str
    hand: str
    reason: str


@dataclass(frozen=True)
class ReviewResult:
    policy: str
    iteration: int | None
    big_blind: int  # in the chips of the player's game
    hands: int  # that were reviewed
    totals: list[HeroTotals]
    decisions: list[ReviewedDecision]  # the costliest first
    skipped: list[SkippedHand]
