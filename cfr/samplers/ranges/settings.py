"""The settings of `range`."""

from typing import Self

from pydantic import Field

from cfr.samplers.settings import Needs, SamplerSettings, Traversals
from games.settings import Whole

_FOR_HEADS = {
    "sampler.merge_rows": True,
    "regret.name": "discounted",
    "advantage.start": "warm",
    "advantage.ridge": None,
    "average.loss": "cross_entropy",
    "matchmaker.name": "self_play",
}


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
