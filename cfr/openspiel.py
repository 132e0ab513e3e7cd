"""Handing a strategy to OpenSpiel, so that its evaluators can check ours."""

from collections.abc import Callable
from typing import Any

import numpy as np

from games.errors import UsageError
from games.game import Doubles, Game, Keys, OpenSpielTwin


def to_tabular_policy(game: Game, probabilities: Callable[[Keys], Doubles]) -> Any:
    if not isinstance(game, OpenSpielTwin):
        raise UsageError("OpenSpiel has no game like this one")
    name = game.openspiel_name()
    try:
        import pyspiel
        from open_spiel.python.policy import TabularPolicy
    except ImportError:
        raise UsageError("to_openspiel needs OpenSpiel: pip install open_spiel") from None

    table = TabularPolicy(pyspiel.load_game(name))
    keys, translations = zip(*map(game.from_openspiel, table.states), strict=True)
    ours = probabilities(np.concatenate(keys))
    for row, translation in enumerate(translations):
        for theirs, action in translation.items():
            table.action_probability_array[row, theirs] = ours[row, action]
    return table
