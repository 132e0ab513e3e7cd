"""From which round a player searches, and for how long."""

import math
from typing import Literal

from pydantic import Field

from cfr.solvers.iterations import Limits
from games.common.settings import Real, Settings, Whole
from games.registry import as_text

_USUAL_ITERATIONS = 150


class SearchSettings(Settings):
    round: Literal["river", "turn"]
    # For each solve. If both are given, it ends at whichever comes first.
    iterations: Whole | None = Field(default=None, ge=1, le=10**6)
    seconds: Real | None = Field(default=None, gt=0, le=3600)

    @property
    def limits(self) -> Limits:
        usual = math.inf if self.seconds else _USUAL_ITERATIONS
        return Limits(self.iterations or usual, self.seconds or math.inf)

    def __str__(self) -> str:
        limits = self.model_dump(exclude={"round"}, exclude_none=True)
        listed = ",".join(f"{name}={as_text(value)}" for name, value in limits.items())
        return f"+{self.round}({listed})" if listed else f"+{self.round}"
