"""The bots that always call, raise or fold."""

import numpy as np

from cfr.policies.bots import Bot
from games.common.errors import UsageError
from games.game import Doubles, Game, Keys

# Each bot takes the first legal action of its list. A check is a call, and raises come by size.
_PREFERENCES = {
    "always-call": ("call", "raise"),
    "always-raise": ("raise", "call"),
    "always-fold": ("fold", "call"),
}


class Stubborn(Bot):
    def __init__(self, game: Game, name: str) -> None:
        super().__init__(game, name)
        if not self.plays(game):
            raise UsageError(f"{name} plays only poker")
        actions = {"fold": [0], "call": [1], "raise": list(range(2, game.actions))}
        self._order = np.array([one for move in _PREFERENCES[name] for one in actions[move]])

    @classmethod
    def plays(cls, game: Game) -> bool:
        return game.action_names[:2] == ("fold", "call")

    def at_keys(self, keys: Keys) -> Doubles:
        chosen = self._order[self.game.legal(keys)[:, self._order].argmax(axis=1)]
        return np.eye(self.game.actions)[chosen]
