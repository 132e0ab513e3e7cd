"""When a player searches, for how long, and down to which value networks."""

import math
from typing import Literal

from pydantic import Field

from cfr.solvers.iterations import Limits
from games.common.settings import Real, Settings, Whole
from games.registry import as_text


class SearchSettings(Settings):
    # The first round that is always solved. Any is solved if the hand is far from the player's
    # tree, unless this says to translate.
    round: Literal["preflop", "flop", "turn", "river", "translate"] | None = None
    # For each solve. If both are given, it ends at whichever comes first.
    iterations: Whole | None = Field(default=None, ge=1, le=10**6)
    seconds: Real | None = Field(default=None, gt=0, le=3600)
    values: str | None = None  # where its value networks came from, if they are not the shipped

    def limits(self, usual: Limits) -> Limits:
        given = Limits(self.iterations or math.inf, self.seconds or math.inf)
        return given if self.iterations or self.seconds else usual

    def __str__(self) -> str:
        given = self.model_dump(exclude={"round"}, exclude_none=True)
        listed = ",".join(f"{name}={as_text(value)}" for name, value in given.items())
        name = {"preflop": "search", None: ""}.get(self.round, f"+{self.round}")
        return f"{name}({listed})" if listed else name
