"""A decision in words and pictures, for a player who reads: capabilities, and what they give."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from games.game import Game, Keys, States, Textual, Transition


class Scene(NamedTuple):
    situation: str  # all that the player knows
    options: dict[int, str]  # the legal actions, by the names to answer with
    default: int  # what a missing or illegal answer becomes
    images: tuple[bytes, ...] = ()  # JPEG


class Narrated(Game):
    @abstractmethod
    def rules_text(self) -> str:
        """It says what a missing or illegal answer becomes."""

    @abstractmethod
    def scene(self, key: Keys) -> Scene:
        """Of a [1, K] key."""


class Dictated(Narrated):
    """A move can also be written out, beyond the numbered actions."""

    @abstractmethod
    def dictate(self, state: States, text: str) -> tuple[Transition, bool] | None:
        """Step one state. Tells if all of the text was valid, or None if it is no move at all."""


def rules_text(game: Game) -> str:
    if isinstance(game, Narrated):
        return game.rules_text()
    return (
        f"{game.introduction()} It has {game.players} player(s). Try to earn as much as you can."
        " A missing or illegal answer becomes the first legal action."
    ).strip()


def plain_scene(situation: str, options: dict[int, str]) -> Scene:
    return Scene(situation, options, min(options))


def scene_at(game: Game, key: Keys) -> Scene:
    if isinstance(game, Narrated):
        return game.scene(key)
    legal = np.flatnonzero(game.legal(key)[0]).tolist()
    if isinstance(game, Textual):
        situation = game.describe(key)[0]
    else:
        situation = "features " + " ".join(f"{one:.3g}" for one in game.features(key)[0])
    return plain_scene(situation, {action: game.action_names[action] for action in legal})
