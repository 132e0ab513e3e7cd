"""Players from outside: a Python function, or an OpenSpiel policy."""

import hashlib
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cfr.policies.policy import Policy
from cfr.policies.table import TablePolicy
from games.adapters.rules import Ruled
from games.adapters.stepwise import Stepwise
from games.capabilities import OpenSpielTwin, Textual
from games.common.code_file import CodeFile
from games.common.errors import UsageError, blaming
from games.game import Doubles, Game, Keys, Mask, Report
from games.keys import group_keys

TOLERANCE = 1e-4  # float32's rounding, over many actions
IN_TURN = threading.RLock()  # evaluators ask from several threads, which users' code may not expect
_ROWS_A_CALL = 65_536
_MOST_STATES = 5_000_000


def is_outsider(player: object) -> bool:
    return callable(player) or hasattr(player, "action_probabilities")


class Outsider(NamedTuple):
    thing: Any  # the function or policy, or the `CodeFile` that has it

    @property
    def name(self) -> str:
        thing = self.thing
        return (
            thing.name
            if isinstance(thing, CodeFile | Policy)
            else getattr(thing, "__name__", type(thing).__name__)
        )

    def load(self, game: Game, report: Report) -> Policy:
        thing = self.thing
        if isinstance(thing, Policy):
            return thing
        if isinstance(thing, CodeFile):
            thing = thing.load("function or policy")
        if isinstance(thing, type) or not is_outsider(thing):
            found = "a class: pass an instance" if callable(thing) else type(thing).__name__
            raise UsageError(
                f"{self.name} must be a function f(features, legal) or an OpenSpiel policy, and it"
                f" is {found}"
            )
        if not hasattr(thing, "action_probabilities"):
            game.prepare(report)
            return FunctionPolicy(game, self.name, thing)
        return from_openspiel(game, self.name, thing, report)


def behaviour(policy: Policy) -> str:
    """A hash of what it plays along seeded episodes, as it may rest on more than its code."""
    game, rng, digest = policy.game, np.random.default_rng(0), hashlib.sha256()
    states = game.start(rng.random(32 if game.batch_limit else 1024))
    while len(states):
        strategy = policy.at_keys(keys := game.keys(states))
        digest.update(strategy.round(4).tobytes())
        actions = (rng.random(strategy.shape) + game.legal(keys)).argmax(axis=1)
        states, _, done = game.step(states, actions, rng.random(len(keys)))
        states = states[~done]
    return digest.hexdigest()


class FunctionPolicy(Policy):
    def __init__(self, game: Game, name: str, function: Callable[[Any, Any], Any]) -> None:
        super().__init__(game, name)
        self._function = function

    def at_keys(self, keys: Keys) -> Doubles:
        groups = group_keys(keys)
        strategy = np.empty((len(groups.keys), self.game.actions))
        for start in range(0, len(strategy), _ROWS_A_CALL):
            part = slice(start, start + _ROWS_A_CALL)
            strategy[part] = self._ask(groups.keys[part])
        return strategy[groups.of_row]

    def _ask(self, keys: Keys) -> Doubles:
        game = self.game
        features, legal = game.features(keys), game.legal(keys)
        given = f"a batch of features {list(features.shape)} and legal {list(legal.shape)}"
        with IN_TURN, blaming(f"{self.name}, given {given},"):
            answer = self._function(features.copy(), legal.copy())
            return checked_answer(answer, game, keys, self.name, given)


def checked_answer(answer: Any, game: Game, keys: Keys, name: str, given: str) -> Doubles:
    """[N, A] from what a user's function made of `given`, which stands for these keys."""
    strategy = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer, float)
    if strategy.shape != (legal := game.legal(keys)).shape:
        raise UsageError(
            f"{name} must turn {given} into probabilities {list(legal.shape)}, and it gave"
            f" {'None' if answer is None else list(strategy.shape)}"
        )

    def place(row: int) -> str:
        spot = game.describe(keys[[row]])[0] if isinstance(game, Textual) else None
        return f"in row {row} of {len(keys)}" + (f", the spot {spot!r}" if spot else "")

    return checked(strategy, legal, name, place)


def checked(strategy: Doubles, legal: Mask, name: str, place: Callable[[int], str]) -> Doubles:
    for broken, rule in (
        (~np.isfinite(strategy).all(axis=1), "must be finite"),
        ((strategy < -TOLERANCE).any(axis=1), "cannot be negative"),
        (((strategy > TOLERANCE) & ~legal).any(axis=1), "must be 0 for illegal actions"),
        (abs(strategy.sum(axis=1) - 1) > TOLERANCE, "must sum to 1 at each decision"),
    ):
        for row in np.flatnonzero(broken)[:1].tolist():
            shown = ", ".join(f"{one:.4g}" for one in strategy[row, :20]) + ", ..." * (
                legal.shape[1] > 20
            )
            raise UsageError(
                f"{name}'s probabilities {rule}. It gave [{shown}] {place(row)}, where the legal"
                f" actions are {np.flatnonzero(legal[row]).tolist()}"
            )
    mass = strategy.clip(min=0) * legal
    return mass / mass.sum(axis=1, keepdims=True)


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
        if (visited := visited + 1) > _MOST_STATES and not isinstance(game, Ruled):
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
