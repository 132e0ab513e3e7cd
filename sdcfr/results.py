"""What the functions return. The fields are those of the commands' JSON."""

from dataclasses import dataclass, make_dataclass
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Seconds:
    traverse: float
    fit: float
    total: float


@dataclass(frozen=True)
class TrainResult:
    run: str  # the folder, which is also a PLAYER
    iterations: int
    traversals: int
    decisions: int
    seconds: Seconds
    digest: str

    def __fspath__(self) -> str:
        return self.run


@dataclass(frozen=True)
class DeviceSpeed:
    """Seconds an iteration, on one Learner."""

    traverse: float
    fit: float


@dataclass(frozen=True)
class DeviceResult:
    name: str
    agrees: bool
    difference: float  # from the CPU's update, as a share of it
    cpu: DeviceSpeed
    device: DeviceSpeed


@dataclass(frozen=True)
class EvalResult:
    policy: str
    iteration: int | None
    unit: str
    value: list[float]  # by seat
    nash_conv: float  # summed over seats
    exploitability: float  # the mean over seats


@dataclass(frozen=True)
class ModelResult(EvalResult):
    answers: int
    invalid_answers: int


@dataclass(frozen=True)
class SolveResult(EvalResult):
    file: str  # which is also a PLAYER
    seconds: float

    def __fspath__(self) -> str:
        return self.file


@dataclass(frozen=True)
class RangeSolveResult(SolveResult):
    percent_of_pot: float  # the exploitability, against the pot at the start


@dataclass(frozen=True)
class SpotResult(RangeSolveResult):
    """The lists are `[oop, ip]`."""

    ev: list[float]  # with the starting pot as a prize
    equity: list[float]


@dataclass(frozen=True)
class BoundResult:
    policy: str
    iteration: int | None
    unit: str
    value: list[float]  # by seat, sampled
    lower_bound: float  # on the exploitability, the mean over seats
    ci95: float  # half the interval's width
    hands: int


@dataclass(frozen=True)
class WinningsResult:
    policy: str
    iteration: int | None
    unit: str
    opponent: str | None  # a lone player has none
    winnings: float  # for one seat in one hand
    ci95: float
    hands: int


@dataclass(frozen=True)
class MatchResult:
    """The lists are by player."""

    policy: list[str]
    iteration: list[int | None]
    unit: str
    hands: int
    mean: list[float]  # for one seat in one hand
    ci95: list[float | None]  # one episode has no interval
    invalid_answers: list[int]


@dataclass(frozen=True)
class HandResult:
    hand: str
    probabilities: list[float]
    reach: float  # the chance that the player's own earlier actions lead here with this hand


@dataclass(frozen=True)
class QueryResult:
    policy: str
    iteration: int | None
    spot: str  # as it was understood
    seat: int
    actions: list[str]  # the legal ones
    probabilities: list[float]  # for a range, over the hands that get here
    hands: list[HandResult]  # in poker
    notes: list[str]


@dataclass(frozen=True)
class MoveResult:
    kind: str  # fold, check, call, bet or raise
    to: int | None  # for a bet or raise, the player's total for the round
    probability: float


@dataclass(frozen=True)
class PokerQueryResult(QueryResult):
    """Amounts are chips at the real table."""

    pot: int  # with all bets so far
    to_call: int
    stacks: list[int]  # what each seat has left
    moves: list[MoveResult]  # one for each of the `actions`


@dataclass(frozen=True)
class ValuedMove(MoveResult):
    """Values are chips from this decision on, and None where no deal tells."""

    ev: float | None  # for a range, over the hands that make the move
    ci95: float | None  # 0 if it is exact


@dataclass(frozen=True)
class ValuedHand(HandResult):
    evs: list[float | None]  # one for each of the query's `actions`
    ev: float | None
    ci95: float | None
    equity: float | None


@dataclass(frozen=True)
class AcpcResult:
    policy: str
    iteration: int | None
    unit: str
    hands: int
    chips: float  # won in all, with the blinds of the player's game
    mean: float  # for one hand, in the unit
    ci95: float | None  # one hand has no interval
    invalid_actions: int  # that the dealer replaced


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


@dataclass(frozen=True)
class HeroTotals:
    hero: str
    hands: int
    decisions: int
    blinds_lost: float
    money_lost: dict[str, float]  # by currency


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


@dataclass(frozen=True)
class ExportResult:
    file: str
    policies: list[str]  # the first is the default
    iteration: int
    bytes: int

    def __fspath__(self) -> str:
        return self.file


@dataclass(frozen=True)
class LeaguePlayer:
    name: str
    player: str
    rating: float
    ci95: float
    blocks: int


@dataclass(frozen=True)
class LeagueResult:
    unit: str
    hands: int  # in a block
    players: list[LeaguePlayer]  # the best first
    mean: list[list[float | None]]  # what the row's player wins against the column's
    ci95: list[list[float | None]]
    log: str | None


@dataclass(frozen=True)
class SweepRun:
    run: str  # the folder, which is also a PLAYER
    case: dict[str, str]  # its place in the grid
    seed: int
    log: str
    error: str | None

    def __fspath__(self) -> str:
        return self.run


@dataclass(frozen=True)
class SweepScore:
    """The last one of a policy, over the seeds of one case."""

    case: dict[str, str]
    measure: str
    policy: str
    unit: str
    seeds: int
    mean: float
    ci95: float | None  # one seed has no interval


@dataclass(frozen=True)
class SweepResult:
    csv: str
    plots: str
    runs: list[SweepRun]
    scores: list[SweepScore]


def with_fields(result: Result, added: dict[str, Any]) -> Result:
    """As an instance of a subclass that also has the fields which a game adds."""
    base: type = type(result)
    return _extended(base, tuple(added))(**vars(result), **added) if added else result


@cache
def _extended(base: type, names: tuple[str, ...]) -> type:
    def for_pickle(result: Any) -> tuple[Any, ...]:
        values = dict(vars(result))
        added = {name: values.pop(name) for name in names}
        return with_fields, (base(**values), added)

    return make_dataclass(
        base.__name__, names, bases=(base,), namespace={"__reduce__": for_pickle}, frozen=True
    )
