"""What the functions return. The fields are those of the commands' JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass
from functools import cache
from typing import Any, ClassVar, TypeVar

Result = TypeVar("Result")
Lines = Sequence[tuple[str, str]]  # for a person: each has a label and a text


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
class PolicyResult:
    policy: str
    iteration: int | None
    unit: str


@dataclass(frozen=True)
class EvalResult(PolicyResult):
    value: list[float]  # by seat
    nash_conv: float  # summed over seats
    exploitability: float  # the mean over seats


@dataclass(frozen=True)
class SolvedFile:
    file: str  # which is also a PLAYER
    seconds: float

    def __fspath__(self) -> str:
        return self.file


@dataclass(frozen=True)
class SolveResult(SolvedFile, EvalResult):
    pass


@dataclass(frozen=True)
class FastSolveResult(SolvedFile, PolicyResult):
    """It has no accuracy, as the solver cannot know the networks' error. Lists are by seat."""

    value: list[float]
    ev: list[float]  # with the starting pot as a prize
    equity: list[float]


@dataclass(frozen=True)
class DryRunResult:
    lines: list[str]  # of betting, as a query takes them
    rounds: list[str]  # that they go through
    decisions: int | None  # None if there are too many to count
    bytes: int | None
    fits: bool  # into the memory that is free
    notes: list[str]


@dataclass(frozen=True)
class DecisionSummary:
    line: str  # the moves that lead to it
    seat: int
    reach: float  # how often they are made
    moves: dict[str, float]  # how often each is made there, over the whole range


@dataclass(frozen=True)
class BoardSummary:
    """Lists are by seat."""

    board: str
    ev: list[float]
    equity: list[float]
    percent_of_pot: float | None  # a fast solve has none
    decisions: list[DecisionSummary]
    weight: float = 1.0  # its share in the mean


@dataclass(frozen=True)
class BoardsResult:
    csv: str
    page: str
    mean: BoardSummary
    boards: list[BoardSummary]
    solved: int  # by this call, and not found in the folder
    seconds: float


@dataclass(frozen=True)
class BoundResult(PolicyResult):
    value: list[float]  # by seat, sampled
    lower_bound: float  # on the exploitability, the mean over seats
    ci95: float | None  # half the interval's width, if the hands can tell
    hands: int


@dataclass(frozen=True)
class TrickResult:
    trick: str
    winnings: float  # from the player, the mean over seats
    ci95: float | None


@dataclass(frozen=True)
class ExploitsResult(PolicyResult):
    lower_bound: float  # what the best trick wins
    ci95: float | None
    tricks: list[TrickResult]  # the best first
    hands: int  # of each


@dataclass(frozen=True)
class LockedResult(PolicyResult):
    locked_loss: float  # the mean over seats
    percent_of_pot: float  # the same, as are its two bounds
    at_least: float
    at_most: float
    strict: bool  # the bounds are not, with rake or ICM


@dataclass(frozen=True)
class WinningsResult(PolicyResult):
    opponent: str | None  # a lone player has none
    winnings: float  # for one seat in one hand
    ci95: float | None
    hands: int


@dataclass(frozen=True)
class FiguresResult:
    """Of a user's own evaluator."""

    policy: str
    iteration: int | None
    figures: dict[str, float]


@dataclass(frozen=True)
class MatchResult:
    """The lists are by player."""

    policy: list[str]
    iteration: list[int | None]
    unit: str
    hands: int
    mean: list[float]  # for one seat in one hand
    ci95: list[float | None]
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

    shown_by: ClassVar[str] = "sdcfr.terminal.query_text:QueryText"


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
    plot_files: list[str]  # as PDF or SVG, if they were asked for


@dataclass(frozen=True)
class SlurmResult:
    script: str
    folder: str  # of the run or the sweep
    job: str | None  # its id, if it was submitted


def with_fields(result: Result, added: dict[str, Any], lines: Lines = ()) -> Result:
    """As an instance of a subclass that also has the fields which a game adds.

    The game's `lines` are no field, and so no part of the JSON.
    """
    base: type = type(result)
    extended = _extended(base, tuple(added))(**vars(result), **added)
    object.__setattr__(extended, "game_lines", lines)
    return extended


def game_lines(result: object) -> Lines:
    """In which the game itself describes a result, if it does."""
    return getattr(result, "game_lines", ())


@cache
def _extended(base: type, names: tuple[str, ...]) -> type:
    def for_pickle(result: Any) -> tuple[Any, ...]:
        values = dict(vars(result))
        added = {name: values.pop(name) for name in names}
        return with_fields, (base(**values), added)

    namespace = {"__reduce__": for_pickle, "__slots__": ("game_lines",)}
    return make_dataclass(base.__name__, names, bases=(base,), namespace=namespace, frozen=True)
