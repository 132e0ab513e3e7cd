"""An OpenSpiel policy as a player."""

from typing import Any

import numpy as np

from cfr.policies.function import IN_TURN, TOLERANCE, checked
from cfr.policies.policy import Policy
from cfr.policies.table import TablePolicy
from games.adapters.rules import Ruled
from games.adapters.stepwise import Stepwise
from games.capabilities import OpenSpielTwin
from games.common.errors import UsageError, blaming
from games.game import Doubles, Game, Keys, Report
from games.keys import group_keys

_MOST_STATES = 5_000_000


def from_openspiel(game: Game, name: str, policy: Any, report: Report) -> Policy:
    if not isinstance(game, OpenSpielTwin):
        raise UsageError(f"{name} is an OpenSpiel policy, and OpenSpiel has no game like this one")
    twin = game.openspiel_game()
    if _rules(theirs := getattr(policy, "game", None) or twin) != _rules(twin):
        raise UsageError(f"{name} is a policy for {theirs}, and this game is {twin}")
    if isinstance(game, Stepwise):
        return StateByState(game, name, policy)
    return _tabulated(game, twin, name, policy, report)


class StateByState(Policy):
    """For a game too large to list. It answers at the states that were just played."""

    def __init__(self, game: Stepwise, name: str, policy: Any) -> None:
        super().__init__(game, name)
        self._policy, self._state_of = policy, game.recent_states()

    def at_keys(self, keys: Keys) -> Doubles:
        groups = group_keys(keys)
        strategy = np.zeros((len(groups.keys), self.game.actions))
        for row, key in enumerate(groups.keys):
            for action, chance in _ask(self._policy, self.name, self._state_of(key)).items():
                strategy[row, action] = chance
        return strategy[groups.of_row]


def _ask(policy: Any, name: str, state: Any) -> dict[int, float]:
    """By OpenSpiel's legal action."""
    legal, played = state.legal_actions(), np.zeros((1, state.num_distinct_actions()))
    with IN_TURN, blaming(f"{name}.action_probabilities"):
        for action, chance in dict(policy.action_probabilities(state.clone())).items():
            played[0, action] = chance
    mask = np.isin(np.arange(played.size), legal)[None]
    (played,) = checked(played, mask, name, lambda _: f"after the moves {state.history()}")
    return {action: float(played[action]) for action in legal}


def _rules(game: Any) -> tuple[str, dict[str, Any]]:
    return game.get_type().short_name, game.get_parameters()


def _tabulated(game: OpenSpielTwin, twin: Any, name: str, policy: Any, report: Report) -> Policy:
    """Where one of our keys stands for several of OpenSpiel's, each counts by its own reach."""
    asked: dict[tuple[int, str], dict[int, float]] = {}
    keys, rows, reaches = [], [], []
    waiting, visited = [(twin.new_initial_state(), (1.0,) * game.players)], 0
    while waiting:
        state, reach = waiting.pop()
        if (visited := visited + 1) > _MOST_STATES:
            raise UsageError(f"this game is too large to list: name it as openspiel:{twin}")
        if (seat := state.current_player()) < 0:
            waiting += [(state.child(move), reach) for move in state.legal_actions()]
            continue
        known = (
            seat,
            game.rules.information(state)
            if isinstance(game, Ruled)
            else state.information_state_string(),
        )
        if known not in asked:
            asked[known] = _ask(policy, name, state)
            key, ours = game.from_openspiel(state)
            rows.append(
                np.bincount(
                    [ours[one] for one in asked[known]], list(asked[known].values()), game.actions
                )
            )
            keys.append(key)
            reaches.append(max(reach[seat], 1e-30))
        for action, chance in asked[known].items():
            waiting.append(
                (state.child(action), (*reach[:seat], reach[seat] * chance, *reach[seat + 1 :]))
            )
    groups, played = group_keys(np.concatenate(keys)), np.array(rows)
    mass = np.zeros((len(groups.keys), game.actions))
    np.add.at(mass, groups.of_row, played * np.array(reaches)[:, None])
    strategy = mass / mass.sum(axis=1, keepdims=True)
    if abs(strategy[groups.of_row] - played).max() > TOLERANCE:
        report(
            f"{name} tells suits apart and this game does not, so its suits are averaged. To keep"
            f" them, name the game as openspiel:{twin.get_type().short_name}.",
            0,
        )
    return TablePolicy(game, name, None, groups.keys, strategy)
