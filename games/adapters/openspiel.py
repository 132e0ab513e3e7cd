"""OpenSpiel's games. Simultaneous moves become turns in which nobody sees the earlier ones."""

import difflib
import os
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from games.adapters import sources, waiting
from games.adapters.enumeration import enumerate_rules
from games.adapters.flat import Flat
from games.adapters.parameters import FreeParameters, require_known, typed
from games.adapters.rules import (
    TEXT_FEATURES,
    Ruled,
    Rules,
    Visit,
    random_path,
    text_features,
)
from games.adapters.stepwise import Stepwise
from games.capabilities import OpenSpielTwin
from games.common.errors import UsageError, missing_extra
from games.common.settings import require_no_thousands
from games.game import Floats, Keys

try:
    import pyspiel
    from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation
except ImportError:
    raise missing_extra("an OpenSpiel game", "openspiel") from None

_BATCHED: dict[tuple[str, str, bool], Ruled] = {}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def make_openspiel(name: str, parameters: FreeParameters) -> Ruled:
    if name not in pyspiel.registered_names():
        import_module("open_spiel.python.games")  # which registers those written in Python
    types = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in types:
        close = difflib.get_close_matches(name[:100], types, 1, 0.7)
        guess = f" Did you mean openspiel:{close[0]}?" if close else ""
        raise UsageError(f"OpenSpiel has no game {name}.{guess}")
    defaults = types[name].parameter_specification
    given = parameters.spelled_as(defaults)
    require_known(name, given, list(defaults))
    try:
        with _silenced():
            values = {key: _value(key, text, defaults[key]) for key, text in given.items()}
            game = pyspiel.load_game(name, values)
            if game.get_type().dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
                raise UsageError(f"{name} is a mean-field game, and those cannot be trained")
            game.new_initial_state()
            # With the defaults filled in, so that equal rules are one game.
            values |= game.get_parameters()
            asked = name, repr(sorted(values.items())), waiting.is_brief()
            if asked in _BATCHED:
                return _BATCHED[asked]
            rules = OpenSpielRules(game)
        tables = enumerate_rules(rules, _origin(name, values, game), is_brief=waiting.is_brief())
        _BATCHED[asked] = _StepwiseTwin(rules) if tables is None else _FlatTwin(rules, tables)
        return _BATCHED[asked]
    except (RuntimeError, IndexError, TypeError, MemoryError) as error:
        reason = str(error).strip().splitlines()[0]
        is_about_a_file = "CHECK_TRUE(fd_)" in reason or reason == "map::at"
        if is_about_a_file and (files := [one for one in defaults if "file" in one]):
            reason = f"it cannot open the file in game.{files[0]}"
        raise UsageError(f"OpenSpiel cannot run {name} with these parameters: {reason}") from None


class OpenSpielRules(Rules):
    # OpenSpiel's own functions, as a method around each would take longer than they do.
    turn = staticmethod(pyspiel.State.current_player)
    chances = staticmethod(pyspiel.State.chance_outcomes)
    legal = staticmethod(pyspiel.State.legal_actions)
    after = after_action = staticmethod(pyspiel.State.child)
    payoffs = staticmethod(pyspiel.State.returns)
    information = staticmethod(pyspiel.State.information_state_string)

    def __init__(self, game: Any) -> None:
        kind = game.get_type()
        name = kind.short_name
        sees_all = kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION
        at_once = kind.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS
        self._hides_nothing = sees_all and not at_once
        if at_once:
            game = pyspiel.convert_to_turn_based(game)
        self.game, kind = game, game.get_type()
        self.players = game.num_players()
        self.introduction = f"This is OpenSpiel's game {game}."
        self.lists_chance = kind.chance_mode != pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC
        if not kind.provides_information_state_string:
            if not (self._hides_nothing or kind.provides_observation_string):
                raise UsageError(f"OpenSpiel does not tell what a player of {name} knows")
            self.information = pyspiel.State.history_str if self._hides_nothing else _observation

        self._tensor, self.feature_size = None, 0
        if kind.provides_information_state_tensor:
            self._tensor = pyspiel.State.information_state_tensor
            self.feature_size = game.information_state_tensor_size()
        elif kind.provides_observation_tensor:
            with suppress(pyspiel.SpielError):  # crossword claims one that it lacks
                self.feature_size = game.observation_tensor_size()
                self._tensor = pyspiel.State.observation_tensor
        # An observation leaves out the past, which matters only where something is hidden.
        self._reads_text = not (
            kind.provides_information_state_tensor or (sees_all and self._tensor)
        )
        self.feature_size += self._reads_text * TEXT_FEATURES
        self.distinct_features = self._reads_text  # even an information tensor may drop the order
        rng = random.Random(0)
        visits = [visit for _ in range(20) for visit in random_path(self, rng, 50)]
        self.action_names = self._name_actions(visits)
        self.pays_on_the_way = kind.reward_model != pyspiel.GameType.RewardModel.TERMINAL or any(
            any(state.returns())
            for state, turn, _ in visits
            if turn >= 0  # some say otherwise
        )

    def root(self) -> Any:
        return self.game.new_initial_state()

    def features(self, state: Any) -> Floats:
        numbers = self._listed_tensor(state)
        if self._reads_text:
            return np.concatenate([numbers, text_features([self.information(state)])[0]])
        return numbers

    def features_of_all(self, states: Sequence[Any]) -> Floats:
        if self._tensor and not self._has_observer:
            return super().features_of_all(states)
        parts = [self._observed_tensors(states)] if self._tensor else []
        if self._reads_text:
            parts.append(text_features(map(self.information, states)))
        return np.hstack(parts)

    def move_name(self, state: Any, move: Any) -> str:
        return state.action_to_string(state.current_player(), move)

    def view(self, state: Any) -> str:
        return str(state) if self._hides_nothing else self.information(state)

    def _listed_tensor(self, state: Any) -> Floats:
        return np.fromiter(self._tensor(state) if self._tensor else (), np.float32)

    def _observed_tensors(self, states: Sequence[Any]) -> Floats:
        """An observer writes into a buffer, and not a list. Threads cannot share one."""
        remembers = self._tensor is pyspiel.State.information_state_tensor
        observer = make_observation(self.game, INFO_STATE_OBS_TYPE if remembers else None)
        look, turn, tensor = observer.set_from, self.turn, observer.tensor
        tensors = np.empty((len(states), tensor.size), np.float32)
        for row, state in enumerate(states):
            look(state, turn(state))
            tensors[row] = tensor
        return tensors

    @cached_property
    def _has_observer(self) -> bool:
        """One that gives the very tensor, which a game does not promise."""
        rng = random.Random(0)
        visits = (visit for _ in range(3) for visit in random_path(self, rng, 100))
        states = [state for state, turn, _ in visits if turn >= 0][:100]
        try:
            observed = self._observed_tensors(states).tobytes()
        except (RuntimeError, AttributeError, ValueError):
            return False
        return bool(states) and observed == b"".join(map(bytes, map(self._listed_tensor, states)))

    def _name_actions(self, visits: Sequence[Visit]) -> tuple[str, ...]:
        """OpenSpiel names an action only within a state. One without a steady name keeps its id."""
        seen = dict[int, set[str]]()
        for state, turn, moves in visits:
            for move in moves if turn >= 0 else ():
                seen.setdefault(move, set()).add(self.move_name(state, move))
        ids = range(self.game.num_distinct_actions())
        if beyond := seen.keys() - set(ids):
            raise UsageError(
                f"OpenSpiel's {self.game.get_type().short_name} offers the action {max(beyond)},"
                f" though it says that it has only {len(ids)} actions"
            )
        names = tuple(min(seen[one]) if len(seen.get(one, ())) == 1 else str(one) for one in ids)
        return names if len(set(names)) == len(names) else tuple(map(str, ids))


class _Twin(Ruled, OpenSpielTwin):
    rules: OpenSpielRules

    def openspiel_name(self) -> str:
        return str(self.rules.game)

    def openspiel_game(self) -> Any:
        return self.rules.game  # some parameters do not survive being written as a name

    def from_openspiel(self, state: Any) -> tuple[Keys, dict[int, int]]:
        return self.key_of(state), {action: action for action in state.legal_actions()}


class _FlatTwin(Flat, _Twin):
    pass


class _StepwiseTwin(Stepwise, _Twin):
    pass


def _origin(name: str, parameters: Mapping[str, Any], game: Any) -> str:
    """With the library's own files, as a build from source keeps its version."""
    files = [pyspiel.__file__, *_named_files(parameters)]
    files.append(getattr(sys.modules.get(type(game).__module__), "__file__", ""))  # one in Python
    stamps = list(map(sources.stamp, files))
    return str([pyspiel.__version__, name, sorted(parameters.items()), stamps])


def _named_files(parameters: Mapping[str, Any]) -> Iterator[str]:
    for value in parameters.values():
        if isinstance(value, dict):  # a game within the game
            yield from _named_files(value)
        elif isinstance(value, str) and os.path.exists(value):
            yield from (value, *sorted(map(str, Path(value).rglob("*"))))


def _observation(state: Any) -> str:
    return f"{state.observation_string()} {state.legal_actions()}"


def _value(key: str, text: Any, default: Any) -> Any:
    if isinstance(default, dict):
        return pyspiel.game_parameters_from_string(str(text))
    if isinstance(default, str):
        if isinstance(text, tuple):  # OpenSpiel's lists are text, such as [1;2]
            return f"[{';'.join(map(str, text))}]"
        return "" if text is None else str(text)
    if type(default) is int:
        require_no_thousands(str(text))
    value = typed(text)
    if type(value) is not type(default) and (type(value), type(default)) != (int, float):
        raise UsageError(f"game.{key} must be {_KINDS[type(default)]}, not {text}")
    return type(default)(value)


@contextmanager
def _silenced() -> Iterator[None]:
    """OpenSpiel prints each exception as it raises it, some with a list of all its games."""
    sys.stderr.flush()
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
