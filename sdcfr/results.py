"""What `train`, `evaluate` and `match` return. The fields are those of the commands' JSON."""

from dataclasses import dataclass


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
class EvalResult:
    policy: str
    iteration: int | None
    unit: str
    value: list[float]  # by seat
    nash_conv: float  # summed over seats
    exploitability: float  # the mean over seats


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
class MatchResult:
    """The lists are by player."""

    policy: list[str]
    iteration: list[int | None]
    unit: str
    hands: int
    mean: list[float]  # for one seat in one hand
    ci95: list[float]
    invalid_answers: list[int]
