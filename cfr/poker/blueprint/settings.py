"""The settings of poker's own samplers. docs/config.md explains the keys."""

from collections.abc import Container
from typing import Self

from pydantic import Field

from cfr.method import Method, keys_in
from cfr.samplers.settings import SamplerSettings, Traversals
from games.common.settings import Real, Whole

MAX_DECISIONS = 2_000_000
MAX_HANDS = 256
_MOST_SLOWING = 4
_SELF_PLAY = {"regret.name": "discounted", "matchmaker.name": "self_play"}
_HEDGE = Method(
    "Hedge on blocks",
    "sampler=block",
    "cfr.poker.blueprint.blocks.algorithms:BlockHedge",
    reads=("sampler", *keys_in("advantage", "network hidden learning_rate sync")),
    ignores=keys_in("sampler", "stratified merge_rows frontier"),
    needs=_SELF_PLAY | {"matchmaker.seats": ()},
    network="towers",
)
_REGRET_MATCHING = _HEDGE._replace(
    title="regret matching on blocks",
    maker="cfr.poker.blueprint.blocks.algorithms:BlockRegretMatching",
    reads=(*_HEDGE.reads, "advantage.slack", *keys_in("average", "network hidden learning_rate")),
)
_FOR_HEADS = _SELF_PLAY | {
    "sampler.merge_rows": True,
    "advantage.start": "warm",
    "advantage.ridge": None,
    "average.loss": "cross_entropy",
}


class BlockSettings(SamplerSettings):
    choices = ("temperature",)
    traversal = "board"
    working_key = "sampler.boards"

    name: str = "block"
    traversals: Traversals = 128
    hands: Whole = Field(default=32, ge=1, le=MAX_HANDS)
    boards: Whole = Field(default=8, ge=1, le=256)
    breadth: Real = Field(default=4.0, ge=1, le=1e12)
    tremble: Real = Field(default=0.005, ge=0, le=0.5)
    response: Real = Field(default=0.2, ge=0, le=100)
    early_response: Real = Field(default=1.0, ge=0, le=1)
    whole_last_round: bool = False
    temperature: Real = Field(default=0.0, ge=0, le=100)

    def method(self) -> Method:
        return _HEDGE if self.temperature else _REGRET_MATCHING

    def growth(self, cores: float, minutes: float, kept: Container[str]) -> dict[str, float]:
        factors = {"sampler.traversals": minutes ** (1 / 3)}  # every Learner takes them all
        if self.temperature:
            # Hedge levels off where the response answers the luck of the hands that were drawn.
            hands = min(MAX_HANDS / self.hands, (cores * minutes) ** (1 / 2))
            factors["sampler.hands"] = hands = 1 if "sampler.hands" in kept else hands
            factors["sampler.response"] = hands ** (2 / 3)
            factors["advantage.learning_rate"] = 1 / min(_MOST_SLOWING, minutes ** (1 / 2))
        return factors

    def smallest(self) -> Self:
        return super().smallest().model_copy(update={"boards": 1, "hands": 1, "breadth": 1.0})


class RangeSettings(SamplerSettings):
    choices = ("heads",)
    traversal = "board"

    name: str = "range"
    traversals: Traversals = 100
    hands: Whole = Field(default=24, ge=1, le=10**4)
    heads: bool = False

    def method(self) -> Method:
        plain = super().method()._replace(ignores=("sampler.runouts",))  # a board is dealt whole
        if not self.heads:
            return plain
        return plain._replace(
            title=f"{plain.title} and heads",
            choice="sampler.heads=true",
            needs=_FOR_HEADS,
            otherwise="sampler.heads=false",
            network="heads",
        )

    def smallest(self) -> Self:
        return super().smallest().model_copy(update={"hands": 2})
