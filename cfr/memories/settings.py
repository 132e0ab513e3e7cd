"""The regret rules' part of the config."""

from typing import Annotated, Literal

from pydantic import Field

from games.settings import AnyCase, Real, Settings, Whole


class RegretSettings(Settings):
    name: Annotated[Literal["discounted", "linear"], AnyCase] = "discounted"
    # linear
    memory: Whole = Field(default=1_000_000, ge=1, le=10**10)
    weight_exponent: Real = Field(default=1.0, ge=0, le=5)
    # discounted
    discount_exponent: Real = Field(default=1.5, ge=0, le=10)
    discount_offset: Real = Field(default=1.0, ge=0)
    visit_prior: Real = Field(default=1e-3, ge=1e-12, le=1e6)
    rehearsal: Whole = Field(default=20_000, ge=0, le=10**9)
    visit_exponent: Real = Field(default=1.0, ge=0, le=2)

    def without_effect(self) -> list[str]:
        """The other rule's keys that were changed. Presets set `visit_*`, so those do not count."""
        linear = ("memory", "weight_exponent")
        discounted = ("discount_exponent", "discount_offset", "rehearsal")
        changed = self.model_dump(exclude_defaults=True)
        return [key for key in (discounted if self.name == "linear" else linear) if key in changed]
