"""The settings of `block`."""

from typing import Self

from pydantic import Field

from cfr.samplers.settings import Needs, SamplerSettings, Traversals
from games.settings import Real, Whole

_NEEDS = {
    "regret.name": "discounted",
    "advantage.start": "warm",
    "matchmaker.name": "self_play",
}


class BlockSettings(SamplerSettings):
    traversal = "board"

    name: str = "block"
    traversals: Traversals = 256
    hands: Whole = Field(default=32, ge=1, le=256)
    boards: Whole = Field(default=8, ge=1, le=256)
    breadth: Real = Field(default=2.0, ge=1, le=1e12)
    tremble: Real = Field(default=0.005, ge=0, le=0.5)

    def needs(self) -> Needs:
        return Needs("sampler=block", _NEEDS, "another sampler")

    def smallest(self) -> Self:
        return super().smallest().model_copy(update={"boards": 1, "hands": 1, "breadth": 1.0})
