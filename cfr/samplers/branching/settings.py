"""The settings of `external` and `multi_outcome`."""

from pydantic import Field

from cfr.samplers.settings import SamplerSettings
from games.settings import Real, Whole


class ExternalSettings(SamplerSettings):
    fixed = ("explore",)

    name: str = "external"
    explore: Real = Field(default=1.0, gt=0, le=1)

    def width(self, depth: int, actions: int) -> int:
        """How many of the traverser's actions to visit, `depth` decisions into the game."""
        return actions


class MultiOutcomeSettings(ExternalSettings):
    exclusive = ("actions", "depth")

    name: str = "multi_outcome"
    actions: Whole | None = Field(default=None, ge=1)
    depth: Whole | None = Field(default=None, ge=0)

    def width(self, depth: int, actions: int) -> int:
        if self.depth is not None and depth >= self.depth:
            return 1
        return min(self.actions or 2, actions)
