"""The built-in games by name, and the env builders from which every worker makes its game."""

from __future__ import annotations

import pkgutil
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from games.adapters.parameters import FreeParameters
from games.adapters.waiting import is_brief
from games.adapters.zoo_names import own_environment
from games.common.code_file import CodeFile
from games.common.errors import UntrustedError
from games.common.settings import GameParameters
from games.extras.diplomacy.parameters import Diplomacy
from games.extras.fights.parameters import Fights
from games.outlaw.rules import Outlaw
from games.poker import parameters as poker
from games.poker.small.rules import BigLeduc, Kuhn, Leduc

if TYPE_CHECKING:
    from games.fingerprint import Fingerprint
    from games.game import Game


class GameEntry(NamedTuple):
    parameters: type[GameParameters]
    maker: str  # a name, so that listing games and checking a config compile nothing
    summary: str


_SMALL_POKER = "games.poker.small.game:SmallPoker"
_POKER = "games.poker.game:make_poker"
_DIPLOMACY = "games.extras.diplomacy.game:DiplomacyGame"
_FIGHTS = "games.extras.fights.game:make_fights"

GAMES = {
    "kuhn": GameEntry(Kuhn, _SMALL_POKER, "one card each, one bet"),
    "leduc": GameEntry(Leduc, _SMALL_POKER, "one card each, a board card, two rounds"),
    "big_leduc": GameEntry(BigLeduc, _SMALL_POKER, "Leduc with more ranks and more raises"),
    "nl_leduc": GameEntry(poker.NoLimitLeduc, _POKER, "no-limit betting on Leduc's cards"),
    "push_fold": GameEntry(poker.PushFold, _POKER, "hold'em with 10 blinds: all-in or fold"),
    "fhp": GameEntry(poker.FlopHoldem, _POKER, "limit hold'em that ends on the flop"),
    "flop5": GameEntry(poker.Flop5, _POKER, "five board cards at once, pot-sized raises"),
    "limit_holdem": GameEntry(poker.LimitHoldem, _POKER, "heads-up limit hold'em"),
    "royal_holdem": GameEntry(
        poker.RoyalHoldem, _POKER, "no-limit hold'em with 20 cards, 20 blinds"
    ),
    "holdem": GameEntry(poker.Holdem, _POKER, "heads-up no-limit hold'em"),
    "holdem_6max": GameEntry(poker.Holdem6Max, _POKER, "no-limit hold'em for six"),
    "outlaw": GameEntry(Outlaw, "games.outlaw.game:OutlawGame", "one player: a rogue's rotation"),
    "diplomacy": GameEntry(Diplomacy, _DIPLOMACY, "seven powers, no talks"),
    "fights": GameEntry(Fights, _FIGHTS, "predict the winners of your bouts"),
}
SPOT = "spot"  # a game that a spot file describes, so it is not listed
_SPOT_MAKER = "games.poker.spot.game:SpotGame"
LIBRARIES = {
    "gym": "games.adapters.gym:make_gym",
    "openspiel": "games.adapters.openspiel:make_openspiel",
    "pettingzoo": "games.adapters.petting_zoo:make_pettingzoo",
}
EPISODES_BY_FAMILY = {
    "poker": "games.poker.episode:PokerEpisode",
    "small_poker": "games.poker.small.game:SmallPokerEpisode",
}


def for_family(table: Mapping[str, str], game: Game) -> Any:
    """What a table names for the game's family, which is imported only now, or else None."""
    name = table.get(game.family or "")
    return pkgutil.resolve_name(name) if name else None


@dataclass(frozen=True)
class EnvBuilder:
    """A small, picklable description of a game."""

    name: str
    parameters: GameParameters
    file: CodeFile | None = None
    by_user: bool = field(default=True, compare=False)  # or named by a stored run

    @property
    def label(self) -> str:
        """Safe in the name of a folder or a job."""
        return re.sub(r"[^\w-]", "-", self.name.rpartition(":")[2])

    @property
    def is_users_code(self) -> bool:
        """A file, or a module that would be imported for an environment."""
        library, _, name = self.name.partition(":")
        if library == "pettingzoo":
            return not own_environment(name)
        return bool(self.file) or self.name.count(":") > 1

    def require_trust(self) -> None:
        if self.is_users_code and not self.by_user:
            raise UntrustedError(
                "this run's game is code in a file, which runs only if you name it",
                f"--game {self.name} (to train, game=)",
            )

    def build(self) -> Game:
        self.require_trust()
        if self.file:
            return _from_file(self.file, self.parameters, is_brief())
        library, _, name = self.name.partition(":")
        if name:
            return pkgutil.resolve_name(LIBRARIES[library])(name, self.parameters)
        maker = _SPOT_MAKER if self.name == SPOT else GAMES[self.name].maker
        return pkgutil.resolve_name(maker)(self.parameters)

    def fingerprint(self) -> Fingerprint | None:
        """A built-in game never changes, so it needs none."""
        from games.fingerprint import fingerprint

        return fingerprint(self.build()) if self.parameters.is_from_outside else None

    def __str__(self) -> str:
        if title := self.parameters.title():
            return title
        changed = self.parameters.model_dump(exclude_defaults=True)
        listed = ",".join(f"{name}={as_text(value)}" for name, value in changed.items())
        return f"{self.name}({listed})" if listed else self.name


@cache  # one instance, since a user's class may not compare by its rules
def _from_file(file: CodeFile, parameters: FreeParameters, brief: bool) -> Game:
    from games.adapters.user_class import make_from_class

    return make_from_class(file.load_class(), parameters, brief)


def as_text(value: object) -> str:
    """A parameter's value as a GAME string has it."""
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        return f"[{','.join(map(as_text, value))}]"
    return "null" if value is None else str(value).lower().removesuffix(".0")
