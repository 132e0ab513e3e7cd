"""The built-in games by name, and the env builders from which every worker makes its game."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from games.settings import GameParameters
from games.small_poker.rules import BigLeduc, Kuhn, Leduc

if TYPE_CHECKING:
    from games.game import Game


class Entry(NamedTuple):
    parameters: type[GameParameters]
    game_class: str  # a name, so that listing games and checking a config compile nothing
    summary: str


_SMALL_POKER = "games.small_poker.game:SmallPoker"

GAMES = {
    "kuhn": Entry(Kuhn, _SMALL_POKER, "one card each, one bet"),
    "leduc": Entry(Leduc, _SMALL_POKER, "one card each, a board card, two rounds"),
    "big_leduc": Entry(BigLeduc, _SMALL_POKER, "Leduc with more ranks and more raises"),
}


@dataclass(frozen=True)
class EnvBuilder:
    """A small, picklable description of a game."""

    name: str
    parameters: GameParameters

    def build(self) -> Game:
        game: Game = pkgutil.resolve_name(GAMES[self.name].game_class)(self.parameters)
        return game

    def __str__(self) -> str:
        changed = self.parameters.model_dump(exclude_defaults=True)
        listed = ",".join(f"{name}={value}" for name, value in changed.items())
        return f"{self.name}({listed})" if listed else self.name
