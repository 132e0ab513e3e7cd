"""The matchmaker's part of the config."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from games.common.settings import AnyCase, Real, Settings, Whole, listed

MOST_OPPONENTS = 100
Chance = Annotated[Real, Field(ge=0, le=1)]


class PoolEntry(Settings):
    key: str = Field(min_length=1, max_length=200)
    player: str = Field(min_length=1)
    prob: Real = Field(default=1.0, ge=0, le=1e12)
    eval: bool = True
    p_deterministic_training: Chance = 0.0
    seat: Whole | None = Field(default=None, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _a_player_is_enough(cls, given: Any) -> Any:
        entry = dict(given) if isinstance(given, dict) else {"player": given}
        if isinstance(entry.get("player"), os.PathLike):
            entry["player"] = os.fspath(entry["player"])
        return entry | {"key": str(entry.get("key") or entry.get("player"))[-200:]}


class MatchmakerSettings(Settings):
    name: Annotated[Literal["self_play", "solo", "pretrained"], AnyCase] = "self_play"
    pool: Annotated[tuple[PoolEntry, ...], BeforeValidator(listed)] = ()
    self_play: Chance = 0.0
    seats: Annotated[tuple[Annotated[Whole, Field(ge=0)], ...], BeforeValidator(listed)] = ()

    def trains(self, seat: int) -> bool:
        return not self.seats or seat in self.seats

    @model_validator(mode="before")
    @classmethod
    def _a_pool_is_for_playing(cls, given: dict[str, Any]) -> dict[str, Any]:
        name = str(given.get("name", "pretrained" if "pool" in given else "self_play"))
        return given | {"name": "pretrained" if name.lower().endswith("pretrained") else name}

    @model_validator(mode="after")
    def _the_pool_makes_sense(self) -> Self:
        keys = [entry.key for entry in self.pool]
        seats = [entry.seat for entry in self.pool if entry.seat is not None]
        if self.name != "pretrained":
            if self.pool or self.self_play:
                raise ValueError("matchmaker.pool and its self_play need matchmaker=pretrained")
        elif not self.pool:
            raise ValueError("matchmaker.pool is empty: list a player, as in [always-call]")
        elif len(keys) > MOST_OPPONENTS:
            raise ValueError(f"matchmaker.pool may have {MOST_OPPONENTS} entries")
        elif not any(entry.prob for entry in self.pool if entry.seat is None):
            raise ValueError("matchmaker.pool needs an entry without a seat whose prob is above 0")
        elif len(seats) > len(set(seats)):
            raise ValueError("two entries of matchmaker.pool have the same seat")
        for key in keys:
            if keys.count(key) > 1:
                raise ValueError(f"two entries of matchmaker.pool have the key {key}")
        return self
