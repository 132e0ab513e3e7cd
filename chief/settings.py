"""The training loop's part of the config, and the plan that gathers all parts."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from arena.settings import MatchmakerSettings
from cfr.algorithms.settings import AlgorithmSettings
from cfr.method import Method
from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.common.settings import AnyCase, Real, Settings, Whole
from games.registry import EnvBuilder, as_text
from workers.settings import DeviceSettings, EvalSettings, PolicyName

if TYPE_CHECKING:
    from cfr.memories.strategy_buffer import Mixture


class CheckpointSettings(Settings):
    minutes: Real = Field(default=5.0, gt=0, le=10**7)
    every: Whole | None = Field(default=None, ge=1)


class SingleSettings(Settings):
    memory: Whole | None = Field(default=None, ge=2, le=10**7)


class RecoverySettings(Settings):
    retries: Whole = Field(default=3, ge=0, le=1000)
    patience: Real = Field(default=120.0, ge=1, le=10**6)


class ClusterSettings(Settings):
    nodes: Whole = Field(default=1, ge=1, le=10**5)
    wait: Real = Field(default=60.0, ge=0, le=10**6)


class RunSettings(Settings):
    seed: Whole = Field(default=0, ge=0, le=2**63 - 1)
    iterations: Whole | None = Field(default=None, ge=1, le=10**7)
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    learners: Annotated[Whole, Field(ge=1, le=4096)] | Annotated[Literal["auto"], AnyCase] = 1
    grow: bool = True
    backend: Annotated[Literal["ray", "inline"], AnyCase] = "ray"
    address: str = "local"
    device: DeviceSettings = DeviceSettings()
    policy: Annotated[PolicyName, AnyCase] = "single"
    single: SingleSettings = SingleSettings()
    matchmaker: MatchmakerSettings = MatchmakerSettings()
    eval: EvalSettings = EvalSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    recovery: RecoverySettings = RecoverySettings()
    cluster: ClusterSettings = ClusterSettings()

    @property
    def limits(self) -> tuple[int | None, float | None]:
        return self.iterations, self.minutes

    @property
    def rated(self) -> PolicyName | None:
        """The policy that the EvalMaster rates. By default it does so only beside a pool."""
        by_default = any(entry.eval for entry in self.matchmaker.pool)
        return self.policy if (by_default if self.eval.rate is None else self.eval.rate) else None

    @field_validator("address", mode="before")
    @classmethod
    def _is_an_address(cls, given: Any) -> str:
        address = str(given).strip().lower()
        found = re.fullmatch(r"local|auto|([a-z0-9._-]+|\[[0-9a-f:]+\]):([0-9]{1,5})", address)
        if not found or int(found[2] or 1) not in range(1, 2**16):
            shown = "empty" if given is None else given
            raise ValueError(f"address must be local, auto or a Ray head's HOST:PORT, not {shown}")
        return address

    @model_validator(mode="after")
    def _a_cluster_needs_ray(self) -> Self:
        if self.backend == "inline" and self.address != "local":
            raise ValueError("backend=inline runs in this process, so it needs address=local")
        return self

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.iterations is None and self.minutes is None:
            raise ValueError("the run would never end: set iterations or minutes")
        return self


class Origin(NamedTuple):
    """Of a new run's plan that rests on a preset with `learners: auto`."""

    minutes: float | None  # the preset's
    given: frozenset[str]  # the keys that the user set


@dataclass(frozen=True)
class Plan:
    env: EnvBuilder
    run: RunSettings
    algorithm: AlgorithmSettings
    # How a response is trained, for `eval.method=learned`.
    responder: Callable[[], AlgorithmSettings] = field(default=AlgorithmSettings, compare=False)
    origin: Origin | None = field(default=None, compare=False)
    notice: str | None = field(default=None, compare=False)  # why it lacks its game's own method
    unread: frozenset[str] = field(default=frozenset(), compare=False)  # keys that were let pass

    def __post_init__(self) -> None:
        method = self.algorithm.method
        if unmet := unmet_needs(method, self.run.by_key() | self.algorithm.by_key()):
            needs = (as_setting(key, method.needs[key]) for key in unmet)
            raise UsageError(
                f"{method.choice} needs {' and '.join(needs)}, or else {method.otherwise}"
            )

    @property
    def networks(self) -> int:
        """That an iteration updates: one for each player, unless what it trains is no player."""
        return 1 if self.algorithm.method.judge else self.env.build().players

    def own_code(self) -> dict[str, CodeFile]:
        """The user's files that it names beside the game, by dotted key."""
        return self.algorithm.own_code() | self.run.own_code()

    def with_own_code(self, parts: Mapping[str, CodeFile]) -> Self:
        of_run = {key: one for key, one in parts.items() if key in self.run.own_code()}
        others = {key: one for key, one in parts.items() if key not in of_run}
        algorithm = self.algorithm.with_values(others)
        return replace(self, run=self.run.with_values(of_run), algorithm=algorithm)

    def mixture(self, iteration: int) -> "Mixture | None":
        """What `single.memory` leaves of so many iterations, or None if it leaves them all."""
        from cfr.memories.strategy_buffer import thinned  # a config's error need not wait for numpy

        if iteration <= (capacity := self.run.single.memory or iteration):
            return None
        weights = list(map(self.algorithm.iteration_weight, range(1, iteration + 1)))
        return thinned(weights, capacity, self.run.seed)


def unmet_needs(method: Method, values: Mapping[str, Any]) -> list[str]:
    return [key for key, needed in method.needs.items() if values.get(key, needed) != needed]


def as_setting(key: str, value: Any) -> str:
    """As a user would type it."""
    return f"{key.removesuffix('.name')}={value if isinstance(value, CodeFile) else as_text(value)}"
