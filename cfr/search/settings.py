"""From which round a player searches, and for how long."""

import math
from typing import Literal

from pydantic import Field

from games.registry import as_text
from games.settings import Real, Settings, Whole

_USUAL_ITERATIONS = {"river": 150, "turn": 60}


class SearchSettings(Settings):
    round: Literal["river", "turn"]
    # For each solve. If both are given, it ends at whichever comes first.
    iterations: Whole | None = Field(default=None, ge=1, le=10**6)
    seconds: Real | None = Field(default=None, gt=0, le=3600)

    def iterations_in(self, round_: str) -> float:
        return self.iterations or (math.inf if self.seconds else _USUAL_ITERATIONS[round_])

    def __str__(self) -> str:
        limits = self.model_dump(exclude={"round"}, exclude_none=True)
        listed = ",".join(f"{name}={as_text(value)}" for name, value in limits.items())
        return f"+{self.round}({listed})" if listed else f"+{self.round}"
