"""One episode of any game, followed move by move and put into words for a person."""

from collections.abc import Sequence

import numpy as np

from games.adapters.ruled import Ruled
from games.adapters.rules import CHANCE, OVER
from games.game import Game, Keys, Lineage, Textual


class Episode:
    """It keeps others' moves secret, as in some games they are."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.game = game
        self.returns = np.zeros(game.players)
        self.done = False
        self._rng = rng
        self._history: list[tuple[int, Keys, int]] = []
        self._begin()

    @property
    def key(self) -> Keys:
        """[1, K]"""
        return self.game.keys(self.states)

    @property
    def seat(self) -> int:
        return int(self.game.seats(self.key)[0])

    def lineage(self) -> Lineage:
        """Of the player who acts now."""
        own = [(key, action) for seat, key, action in self._history if seat == self.seat]
        keys = np.concatenate([*(key for key, _ in own), self.key])
        return Lineage.of_path(keys, [action for _, action in own], self.game.actions)

    def options(self) -> dict[int, str]:
        """The legal actions, with their labels."""
        legal = np.flatnonzero(self.game.legal(self.key)[0]).tolist()
        return {action: self.game.action_names[action] for action in legal}

    def view(self) -> str:
        """What the acting player knows."""
        if isinstance(self.game, Textual):
            return self.game.describe(self.key)[0]
        return "features " + " ".join(f"{one:.3g}" for one in self.game.features(self.key)[0])

    def announce(self, action: int) -> str | None:
        """What everyone sees of an action that is about to be taken."""
        return None

    def ending(self, names: Sequence[str]) -> list[str]:
        """What is shown once it is over, given the seats' names."""
        return []

    def take(self, action: int) -> None:
        self._history.append((self.seat, self.key, action))
        self._step(action)

    def _begin(self) -> None:
        self.states = self.game.start(self._rng.random(1))

    def _step(self, action: int) -> None:
        step = self.game.step(self.states, np.array([action]), self._rng.random(1))
        self.states, self.done = step.states, bool(step.done[0])
        self.returns += step.rewards[0]


class RuledEpisode(Episode):
    """On the rules' own states, which name moves better than a batch can."""

    game: Ruled

    @property
    def key(self) -> Keys:
        return self.game.key_of(self._state)

    def options(self) -> dict[int, str]:
        rules = self.game.rules
        return {move: rules.move_name(self._state, move) for move in rules.legal(self._state)}

    def view(self) -> str:
        return self.game.rules.view(self._state)

    def _begin(self) -> None:
        self._settle(self.game.rules.root())

    def _step(self, action: int) -> None:
        self._settle(self.game.rules.after(self._state, action))

    def _settle(self, state: object) -> None:
        rules = self.game.rules
        while rules.turn(state) == CHANCE:
            outcomes, chances = zip(*rules.chances(state), strict=True)
            drawn = self._rng.choice(len(outcomes), p=np.array(chances) / sum(chances))
            state = rules.after(state, outcomes[drawn])
        self._state, self.done = state, rules.turn(state) == OVER
        self.returns = np.array(rules.payoffs(state), np.float64)
