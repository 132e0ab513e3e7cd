"""The parameters of each game in the family."""

from typing import NamedTuple, Self

from pydantic import Field, model_validator

from games.common.settings import GameParameters, Whole

MAX_ROUND_LENGTH = 12  # the actions of one round that fit in a key


class SmallRules(NamedTuple):
    """Everyone antes 1. Suits never matter, so a deal is made of ranks alone."""

    players: int
    ranks: int
    suits: int
    bets: tuple[int, ...]  # the size in each round; a second round follows a board card
    cap: int  # bets in a round, the opening one included

    @property
    def round_length(self) -> int:
        """The most actions that one round can take."""
        return (self.cap + 1) * (self.players - 1) + 1


class Kuhn(GameParameters):
    players: Whole = Field(default=2, ge=2, le=6)

    def rules(self) -> SmallRules:
        return SmallRules(self.players, ranks=self.players + 1, suits=1, bets=(1,), cap=1)

    def preset(self) -> str:
        return "kuhn" if self.players <= 4 else "big_leduc"


class Leduc(GameParameters):
    players: Whole = Field(default=2, ge=2, le=3)
    ranks: Whole = Field(default=3, ge=2, le=13)
    cap: Whole = Field(default=2, ge=1, le=10)

    def rules(self) -> SmallRules:
        return SmallRules(self.players, self.ranks, suits=2, bets=(2, 4), cap=self.cap)

    def preset(self) -> str:
        small = self.players == 2 and self.ranks <= 3 and self.cap <= 2
        return "leduc" if small else "big_leduc"

    @model_validator(mode="after")
    def _round_fits_in_a_key(self) -> Self:
        if self.rules().round_length > MAX_ROUND_LENGTH:
            most = (MAX_ROUND_LENGTH - 1) // (self.players - 1) - 1
            raise ValueError(f"with {self.players} players, game.cap must be at most {most}")
        return self


class BigLeduc(Leduc):
    ranks: Whole = Field(default=12, ge=2, le=13)
    cap: Whole = Field(default=6, ge=1, le=10)
