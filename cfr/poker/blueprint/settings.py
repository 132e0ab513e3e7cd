"""The settings of poker's own samplers. docs/config.md explains the keys."""

from typing import Self

from pydantic import Field

from cfr.samplers.settings import Needs, SamplerSettings, Traversals
from games.common.settings import Real, Whole

MAX_DECISIONS = 250_000
MAX_HANDS = 256
# Of other sections, the keys that have an effect with this sampler.
_READ = {
    "advantage": ("network", "hidden", "learning_rate", "slack", "sync", "start"),
    "average": ("network", "hidden", "learning_rate", "weight_exponent", "every", "at_minutes"),
    "regret": ("name",),
}
_NEEDS = {
    "regret.name": "discounted",
    "advantage.start": "warm",
    "matchmaker.name": "self_play",
    "matchmaker.seats": (),
}


_FOR_HEADS = {
    "sampler.merge_rows": True,
    "regret.name": "discounted",
    "advantage.start": "warm",
    "advantage.ridge": None,
    "average.loss": "cross_entropy",
    "matchmaker.name": "self_play",
}


class BlockSettings(SamplerSettings):
    fixed = ("average.hidden", "sampler.temperature")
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

    @classmethod
    def reads(cls, key: str) -> bool:
        """Whether a key of the config has an effect with this sampler."""
        section, _, name = key.partition(".")
        if section == "sampler":
            return name in cls.model_fields.keys() - {"stratified", "merge_rows", "frontier"}
        return section not in _READ or name in _READ[section]

    def needs(self) -> Needs:
        return Needs("sampler=block", _NEEDS, "choose another sampler")

    def smallest(self) -> Self:
        return super().smallest().model_copy(update={"boards": 1, "hands": 1, "breadth": 1.0})


class RangeSettings(SamplerSettings):
    fixed = ("sampler.heads",)
    exclusive = ("heads",)
    traversal = "board"

    name: str = "range"
    traversals: Traversals = 100
    hands: Whole = Field(default=24, ge=1, le=10**4)
    heads: bool = False

    def needs(self) -> Needs | None:
        return Needs("sampler.heads", _FOR_HEADS, "must be false") if self.heads else None

    def smallest(self) -> Self:
        return super().smallest().model_copy(update={"hands": 2})
