"""The built-in games by name, and the env builders from which every worker makes its game."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from games.game_file import GameFile
from games.poker import parameters as poker
from games.settings import GameParameters
from games.small_poker.rules import BigLeduc, Kuhn, Leduc

if TYPE_CHECKING:
    from games.game import Game


class Entry(NamedTuple):
    parameters: type[GameParameters]
    maker: str  # a name, so that listing games and checking a config compile nothing
    summary: str


_SMALL_POKER = "games.small_poker.game:SmallPoker"
_POKER = "games.poker.game:make_poker"

GAMES = {
    "kuhn": Entry(Kuhn, _SMALL_POKER, "one card each, one bet"),
    "leduc": Entry(Leduc, _SMALL_POKER, "one card each, a board card, two rounds"),
    "big_leduc": Entry(BigLeduc, _SMALL_POKER, "Leduc with more ranks and more raises"),
    "nl_leduc": Entry(poker.NoLimitLeduc, _POKER, "no-limit betting on Leduc's cards"),
    "push_fold": Entry(poker.PushFold, _POKER, "hold'em with 10 blinds: all-in or fold"),
    "fhp": Entry(poker.FlopHoldem, _POKER, "limit hold'em that ends on the flop"),
    "flop5": Entry(poker.Flop5, _POKER, "five board cards at once, pot-sized raises"),
    "limit_holdem": Entry(poker.LimitHoldem, _POKER, "heads-up limit hold'em"),
    "holdem": Entry(poker.Holdem, _POKER, "heads-up no-limit hold'em"),
    "holdem_6max": Entry(poker.Holdem6Max, _POKER, "no-limit hold'em for six"),
}


@dataclass(frozen=True)
class EnvBuilder:
    """A small, picklable description of a game."""

    name: str
    parameters: GameParameters
    file: GameFile | None = None

    @property
    def label(self) -> str:
        """Safe in the name of a folder or a job."""
        return self.file.class_name if self.file else self.name

    def build(self) -> Game:
        if self.file:
            return self.file.build()
        game: Game = pkgutil.resolve_name(GAMES[self.name].maker)(self.parameters)
        return game

    def __str__(self) -> str:
        changed = self.parameters.model_dump(exclude_defaults=True)
        listed = ",".join(f"{name}={as_text(value)}" for name, value in changed.items())
        return f"{self.name}({listed})" if listed else self.name


def as_text(value: object) -> str:
    """A parameter's value as a GAME string has it."""
    if isinstance(value, tuple):
        return f"[{','.join(map(as_text, value))}]"
    return "null" if value is None else str(value).lower().removesuffix(".0")
