"""One episode of any game, followed move by move and put into words for a person."""

from collections.abc import Sequence

import numpy as np

from games.capabilities import Dictated, Scene, scene_at
from games.game import Game, InfosetTree, Keys, Transition


class Episode:
    are_moves_public = False  # in some games they are not, so they are kept secret

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.game = game
        self.returns = np.zeros(game.players)
        self.done = False
        self.announcement: str | None = None  # of the last move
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

    def infoset_path(self) -> InfosetTree:
        """Of the player who acts now."""
        own = [(key, action) for seat, key, action in self._history if seat == self.seat]
        keys = np.concatenate([*(key for key, _ in own), self.key])
        return InfosetTree.of_path(keys, [action for _, action in own], self.game.actions)

    @property
    def takes_dictation(self) -> bool:
        return isinstance(self.game, Dictated)

    def scene(self) -> Scene:
        return scene_at(self.game, self.key)

    def options(self) -> dict[int, str]:
        """The legal actions, with their labels."""
        return self.scene().options

    def view(self) -> str:
        """For a person, who has followed the episode so far."""
        return self.scene().situation

    def ending(self, names: Sequence[str]) -> list[str]:
        """What is shown once it is over, given the seats' names."""
        return []

    def take(self, action: int) -> None:
        self._history.append((self.seat, self.key, action))
        self.announcement = self.options()[action] if self.are_moves_public else None
        self._step(action)

    def dictate(self, text: str) -> bool | None:
        """Make a move that is written out. Tells if it was all valid, or None if none was made."""
        made = self.game.dictate(self.states, text) if isinstance(self.game, Dictated) else None
        if made:
            self._arrive(made[0])
        return made[1] if made else None

    def _begin(self) -> None:
        self.states = self.game.start(self._rng.random(1))

    def _step(self, action: int) -> None:
        self._arrive(self.game.step(self.states, np.array([action]), self._rng.random(1)))

    def _arrive(self, step: Transition) -> None:
        self.states, self.done = step.states, bool(step.done[0])
        self.returns += step.rewards[0]
