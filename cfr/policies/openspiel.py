"""Handing a strategy to OpenSpiel, so that its evaluators and bots can use ours."""

from collections.abc import Callable
from typing import Any

import numpy as np

from games.adapters.flat import Flat
from games.adapters.rules import Ruled
from games.capabilities import OpenSpielTwin
from games.common.errors import UsageError, missing_extra
from games.game import Doubles, Game, InfosetTree, Keys

_TABULATED_NODES = 1_000_000  # OpenSpiel keeps the states of a table, and lists them in Python


def to_openspiel_policy(
    game: Game, at_keys: Callable[[Keys], Doubles], along: Callable[[InfosetTree], Doubles]
) -> Any:
    """A `TabularPolicy`, or where no table can be made, a `Policy` that answers state by state."""
    if not isinstance(game, OpenSpielTwin):
        raise UsageError("OpenSpiel has no game like this one")
    try:
        from open_spiel.python.policy import Policy, TabularPolicy
    except ImportError:
        raise missing_extra("to_openspiel", "openspiel") from None

    twin = game.openspiel_game()
    suits = isinstance(game, Flat) and game.recalls and game.count_nodes(np.inf) <= _TABULATED_NODES
    has_table = suits and twin.get_type().provides_information_state_string
    if isinstance(game, Ruled) and not has_table:
        path_of = game.infoset_path

        class _AsOpenSpiel(Policy):  # type: ignore[misc]
            def action_probabilities(self, state: Any, player_id: Any = None) -> dict[int, float]:
                strategy = along(path_of(state.history()))[-1]
                return {action: float(strategy[action]) for action in state.legal_actions()}

        return _AsOpenSpiel(twin, list(range(game.players)))

    table = TabularPolicy(twin)
    keys, translations = zip(*map(game.from_openspiel, table.states), strict=True)
    ours = at_keys(np.concatenate(keys))
    for row, translation in enumerate(translations):
        for theirs, action in translation.items():
            table.action_probability_array[row, theirs] = ours[row, action]
    return table
