"""The settings for a game that has no preset of its own, by its size and by how it steps."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import configs
from sdcfr.inputs.layers import Layer, as_layer
from sdcfr.inputs.yaml_source import read_mapping, read_yaml

if TYPE_CHECKING:
    from games.game import Game

_FOLDER = Path(configs.__file__).parent / "any_game"
_TINY = 190  # information sets a player, which the last hidden layer of `tiny` can memorise
# The decisions of one traversal up to which branching pays, in arrays and state by state.
_CHEAP_TRAVERSAL, _CHEAP_STEPWISE = 10_000, 100
_DECISIONS_AN_UPDATE = 500_000  # at first, in an enumerated game that has more
# In a game whose players forget, each exact score of `single` runs all networks at every decision.
_EXACT_DECISIONS = 50_000
# If another regret rule takes the place of `large`'s, its average network is fitted.
_FITTED_AVERAGE = {"average": {"loss": "cross_entropy", "sync": 10, "memory": 200_000}}


def preset_for_any_game(game: Game) -> Layer:
    kind, sizes = _kind(game)
    on_top = read_mapping(sizes | _evaluation(game) | (_regret(game) if kind == "small" else {}))
    return as_layer(read_yaml(_FOLDER / f"{kind}.yaml")) | as_layer(on_top)


def _kind(game: Game) -> tuple[str, dict[str, Any]]:
    """The file's name, and what goes on top of it."""
    import numpy as np

    from games.adapters.flat import Flat
    from games.size import footprint

    sampled = ("solo", {}) if game.players == 1 else ("large", _FITTED_AVERAGE)
    if not game.can_branch or (game.batch_limit and game.players == 1):
        return sampled
    size = footprint(game, lambda _depth, legal: legal)
    decisions = np.inf if size.explodes else size.rows + size.others
    if game.batch_limit:  # its states step one by one
        return ("branching", {}) if decisions <= _CHEAP_STEPWISE else sampled
    if not isinstance(game, Flat):
        return ("batched", {}) if decisions <= _CHEAP_TRAVERSAL else sampled
    if len(game.tables.infoset) <= _DECISIONS_AN_UPDATE and not size.explodes:
        return "tiny" if np.bincount(game.tables.seats).max() <= _TINY else "small", {}
    traversals = min(10_000, round(_DECISIONS_AN_UPDATE / decisions))
    return (
        ("small", {"sampler.traversals": traversals}) if decisions <= _CHEAP_TRAVERSAL else sampled
    )


def _regret(game: Game) -> dict[str, Any]:
    """For `small`. Its own rule forgets how bad a move is, so one slip undoes a solved game."""
    from games.adapters.flat import Flat

    is_open = game.players > 1 and isinstance(game, Flat) and game.hides_nothing
    return {"regret.prediction": 1.5} | ({"regret": "linear"} if is_open else {})


def _evaluation(game: Game) -> dict[str, Any]:
    """Without a quick exact score, a learned response or a lone player's return is the curve."""
    from games.adapters.flat import Flat
    from games.capabilities import Enumerable

    is_slow = (
        isinstance(game, Flat) and not game.recalls and len(game.tables.infoset) > _EXACT_DECISIONS
    )
    if isinstance(game, Enumerable) and not is_slow:
        return {}
    if game.players == 1:
        return {"eval": {"method": "match", "hands": game.batch_limit or 20_000}}
    hands, policy = (4 * game.batch_limit, "average") if game.batch_limit else (100_000, "single")
    response = {"method": "learned", "minutes": 0.2, "iterations": 60, "hands": hands}
    return {"eval": response | {"share": 0.25, "policies": [policy]}}
