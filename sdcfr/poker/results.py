"""What the functions return in poker. The fields are those of the commands' JSON."""

from dataclasses import dataclass, field
from typing import ClassVar

from sdcfr.results import HandResult, Lines, PolicyResult, QueryResult, SolveResult
from sdcfr.terminal.result_text import exact_lines, figure, spot_lines


@dataclass(frozen=True)
class RangeSolveResult(SolveResult):
    percent_of_pot: float  # the exploitability, against the pot at the start

    @property
    def game_lines(self) -> Lines:
        return [*self._figures(), ("accuracy", f"{self.percent_of_pot:.3g}% of the pot")]

    def _figures(self) -> Lines:
        return exact_lines(self)


@dataclass(frozen=True)
class SpotResult(RangeSolveResult):
    """The lists are `[oop, ip]`."""

    ev: list[float]  # with the starting pot as a prize
    equity: list[float]

    def _figures(self) -> Lines:
        return [
            *spot_lines(self.ev, self.equity),
            ("exploitability", f"{figure(self.exploitability)} chips (the mean over seats)"),
        ]


@dataclass(frozen=True)
class RangeQueryResult(QueryResult):
    labels: list[str]  # the `actions` as a player says them, such as "check" or "bet 150"

    shown_by: ClassVar[str] = "sdcfr.poker.charts.terminal:RangeText"


@dataclass(frozen=True)
class MoveResult:
    kind: str  # fold, check, call, bet or raise
    to: float | None  # for a bet or raise, the player's total for the round
    probability: float
    # Likewise its total for the whole hand, which is what an ACPC dealer wants.
    total: float | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class PokerQueryResult(RangeQueryResult):
    """Amounts are chips at the real table."""

    pot: float  # with all bets so far
    to_call: float
    stacks: list[float]  # what each seat has left
    moves: list[MoveResult]  # one for each of the `actions`


@dataclass(frozen=True)
class ValuedMove(MoveResult):
    """Values are chips from this decision on, and None where no deal tells."""

    ev: float | None  # for a range, over the hands that make the move
    ci95: float | None  # 0 if it is exact


@dataclass(frozen=True)
class ComparedMove(ValuedMove):
    """If every hand of the range made the move. For one hand, these are `ev` and `ci95`."""

    ev_for_all: float | None
    ci95_for_all: float | None


@dataclass(frozen=True)
class ValuedHand(HandResult):
    evs: list[float | None]  # one for each of the query's `actions`
    ev: float | None
    ci95: float | None
    equity: float | None


@dataclass(frozen=True)
class AcpcResult(PolicyResult):
    hands: int
    expected_hands: int | None  # without them, a dealer that died looks like one that finished
    chips: float  # won in all, as the dealer counts them
    big_blind: int  # in those chips
    mean: float  # for one hand, in the unit
    ci95: float | None  # one hand has no interval
    invalid_actions: int  # that the dealer replaced
