"""Players that follow a fixed rule."""

import numpy as np

from cfr.policies.policy import Policy
from games.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, Keys

# Each bot takes the first legal action of its list. A check is a call, and raises come by size.
_PREFERENCES = {
    "always-call": ("call", "raise"),
    "always-raise": ("raise", "call"),
    "always-fold": ("fold", "call"),
}
BOTS = ("uniform", *_PREFERENCES)


class Bot(Policy):
    """It never looks at its cards."""

    is_quick_by_ranges = True

    def at_legal(self, decisions: Keys, hands: Indices) -> Floats:
        played = self.at_keys(decisions)[self.game.legal(decisions)]
        return played.astype(np.float32)[:, None].repeat(len(hands), axis=1)


class Uniform(Bot):
    def at_keys(self, keys: Keys) -> Doubles:
        legal = self.game.legal(keys)
        return legal / legal.sum(axis=1, keepdims=True)


class Stubborn(Bot):
    def __init__(self, game: Game, name: str) -> None:
        super().__init__(game, name)
        if not _is_poker(game):
            raise UsageError(f"{name} plays only poker")
        actions = {"fold": [0], "call": [1], "raise": list(range(2, game.actions))}
        self._order = np.array([one for move in _PREFERENCES[name] for one in actions[move]])

    def at_keys(self, keys: Keys) -> Doubles:
        chosen = self._order[self.game.legal(keys)[:, self._order].argmax(axis=1)]
        return np.eye(self.game.actions)[chosen]


def bot_named(player: object) -> str | None:
    name = player.lower().replace("_", "-") if isinstance(player, str) else None
    return name if name in BOTS else None


def make_bot(game: Game, name: str) -> Policy:
    return Uniform(game, name) if name == "uniform" else Stubborn(game, name)


def usual_opponent(game: Game) -> str:
    return "always-call" if _is_poker(game) else "uniform"


def _is_poker(game: Game) -> bool:
    return game.action_names[:2] == ("fold", "call")
