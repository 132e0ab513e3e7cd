"""SPOT strings in any game: a list of moves, or the game's own text for an information set."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from games.adapters.episode import next_move, read_moves, ruled_scene
from games.adapters.rules import Ruled
from games.capabilities import Textual
from games.common.errors import UsageError
from games.episode import Episode
from games.game import Game, InfosetTree, Keys


class AskedDecision(NamedTuple):
    """One information set."""

    spot: str
    key: Keys
    path: InfosetTree | None  # if it was reached by moves
    labels: dict[int, str]
    notes: list[str]


def decision_at(game: Game, spot: str) -> AskedDecision:
    """If neither reading fits, the error is that of the game's usual one."""
    if not isinstance(game, Ruled) and not (isinstance(game, Textual) and spot.strip()):
        return _after_actions(game, spot)
    try:
        return _after_moves(game, spot) if isinstance(game, Ruled) else _from_text(game, spot)
    except UsageError:
        with suppress(UsageError):
            return (_from_text if isinstance(game, Ruled) else _after_actions)(game, spot)
        raise


def _from_text(game: Game, spot: str) -> AskedDecision:
    if not isinstance(game, Textual):
        raise UsageError("this game has no spots in text")
    key = game.parse([spot])
    legal = zip(game.action_names, game.legal(key)[0], strict=True)
    labels = {action: name for action, (name, one) in enumerate(legal) if one}
    return AskedDecision(game.describe(key)[0], key, None, labels, [])


def _after_moves(game: Ruled, text: str) -> AskedDecision:
    rules = game.rules
    moves, state = read_moves(rules, text)
    labels, path = ruled_scene(rules, state).options, game.infoset_path(moves)
    return AskedDecision(rules.view(state), game.key_of(state), path, labels, [])


def _after_actions(game: Game, text: str) -> AskedDecision:
    episode, taken = Episode(game, np.random.default_rng(0)), 0
    while text := text.strip(" ,;"):
        taken += 1
        action, text = next_move(text, episode.options(), f"move {taken} is seat {episode.seat}'s")
        episode.take(action)
        if episode.done:
            raise UsageError(f"the game is over after {taken} moves")
    notes = ["This game's chance has no names, so any of it was drawn with seed 0."]
    path = episode.infoset_path()
    return AskedDecision(episode.view(), episode.key, path, episode.options(), notes)
