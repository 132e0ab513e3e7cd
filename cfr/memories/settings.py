"""The regret rules' part of the config."""

from typing import Annotated

from pydantic import Field

from cfr.method import keys_in
from games.common.code_file import CodeFile
from games.common.settings import AsWritten, Real, Settings, Whole, name_or_file

REGRET_RULES = ("discounted", "linear")


class RegretSettings(Settings):
    name: Annotated[str | CodeFile, name_or_file(REGRET_RULES, "regret rule"), AsWritten] = (
        "discounted"
    )
    # linear
    memory: Whole = Field(default=1_000_000, ge=1, le=10**10)
    weight_exponent: Real = Field(default=1.0, ge=0, le=5)
    # discounted
    discount_exponent: Real = Field(default=1.5, ge=0, le=10)
    discount_offset: Real = Field(default=1.0, ge=0)
    visit_prior: Real = Field(default=1e-3, ge=1e-12, le=1e6)
    rehearsal: Whole = Field(default=20_000, ge=0, le=10**9)
    visit_exponent: Real = Field(default=1.0, ge=0, le=2)

    @property
    def ignores(self) -> tuple[str, ...]:
        """The keys of the other rules. A user's own takes the place of the discount."""
        linear, discount = "memory weight_exponent", "discount_exponent discount_offset"
        unread = {
            "linear": f"{discount} visit_prior visit_exponent rehearsal",
            "discounted": linear,
        }
        return keys_in("regret", unread.get(str(self.name), f"{linear} {discount}"))
