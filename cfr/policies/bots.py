"""Players that follow a fixed rule."""

import pkgutil

from cfr.policies.policy import Policy
from games.game import Doubles, Game, Keys

BOTS = {
    **dict.fromkeys(("always-call", "always-raise", "always-fold"), "cfr.poker.bots:Stubborn"),
    "uniform": "cfr.policies.bots:Uniform",
}


class Bot(Policy):
    """It looks at nothing but its legal actions."""

    @classmethod
    def plays(cls, game: Game) -> bool:
        return True


class Uniform(Bot):
    def at_keys(self, keys: Keys) -> Doubles:
        legal = self.game.legal(keys)
        return legal / legal.sum(axis=1, keepdims=True)


def bot_named(player: object) -> str | None:
    name = player.lower().replace("_", "-") if isinstance(player, str) else None
    return name if name in BOTS else None


def make_bot(game: Game, name: str) -> Policy:
    return pkgutil.resolve_name(BOTS[name])(game, name)


def usual_opponent(game: Game) -> str:
    """The first bot that can play it."""
    return next(name for name, bot in BOTS.items() if pkgutil.resolve_name(bot).plays(game))
