"""The EvalMaster's part of the config."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from games.settings import AnyCase, Real, Settings, Whole, listed

PolicyName = Literal["single", "average", "current"]
Hands = Annotated[Whole, Field(ge=100, le=10**8)]
Round = Annotated[Whole, Field(ge=1, le=4)]
Bets = Annotated[
    tuple[Annotated[str, BeforeValidator(str)], ...] | None,
    BeforeValidator(lambda value: None if value is None else listed(value)),
]


class EvalSettings(Settings):
    every: Whole = Field(default=5, ge=1)
    share: Real = Field(default=0.1, ge=0, le=1)
    method: Annotated[Literal["exact", "lbr", "match"], AnyCase] = "exact"
    policies: Annotated[
        tuple[Annotated[PolicyName, AnyCase], ...], BeforeValidator(listed), Field(min_length=1)
    ] = ("single", "average", "current")
    hands: Hands = 20_000
    bets: Bets = None
    first_round: Round = 1
    opponent: Annotated[
        Literal["uniform", "always_call", "always_raise", "always_fold"], AnyCase
    ] = "always_call"
