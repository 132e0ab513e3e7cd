"""A user's class as a game, whichever of the three kinds it is."""

import inspect
import sys
from functools import cache, partial
from typing import Any

from games.adapters import sources
from games.adapters.enumeration import enumerate_rules
from games.adapters.flat import Flat
from games.adapters.parameters import FreeParameters
from games.adapters.plain import Checked, PlainRules
from games.adapters.stepwise import Stepwise
from games.common.errors import UsageError, blaming_the_game, require_finite
from games.conformance import require_trainable
from games.game import Doubles, Floats, Game, Indices, Keys, States, Transition

sources.watch_users_code()  # on import, as a game's file may read its data when it is executed


@blaming_the_game()
def make_from_class(cls: type, parameters: FreeParameters, is_brief: bool = False) -> Game:
    """`is_brief` is as in `waiting.briefly`."""
    if missing := sorted(getattr(cls, "__abstractmethods__", ())):
        raise UsageError(f"{cls.__name__} lacks {', '.join(missing)}")
    if "gymnasium" in sys.modules and issubclass(cls, sys.modules["gymnasium"].Env):
        from games.adapters.environment import LIMIT
        from games.adapters.gym import GymGame

        options = parameters.arguments_for(cls, also=[LIMIT])
        limit = options.pop(LIMIT, None)
        return GymGame(partial(_guarded, cls, options), limit)
    if (zoo := sys.modules.get("pettingzoo")) and issubclass(cls, zoo.AECEnv | zoo.ParallelEnv):
        from games.adapters.environment import LIMIT
        from games.adapters.petting_zoo import from_environment

        options = parameters.arguments_for(cls, also=[LIMIT])
        limit, make = options.pop(LIMIT, None), partial(_guarded, cls, options)
        return from_environment(make, options, limit, make())
    if issubclass(cls, Game):
        require_trainable(game := _guarded(_with_checks(cls), parameters.arguments_for(cls)))
        return game
    if not hasattr(cls, "after"):
        raise UsageError(
            f"{cls.__name__} must describe a state, with methods such as after(move), or be a"
            " subclass of sdcfr.Game or gymnasium.Env, or a PettingZoo environment"
        )
    return _from_plain(cls, parameters.arguments_for(cls), is_brief)


@cache
def _with_checks(cls: type[Game]) -> type:
    """A rare state may give a NaN long after the first check."""

    def features(game: Game, keys: Keys) -> Floats:
        require_finite(found := cls.features(game, keys), "features")
        return found

    def step(game: Game, states: States, actions: Indices, draws: Doubles) -> Transition:
        require_finite((found := cls.step(game, states, actions, draws))[1], "rewards")
        return found

    return type(cls.__name__, (cls,), {"features": features, "step": step, "__doc__": cls.__doc__})


def _from_plain(cls: type, arguments: dict[str, Any], is_brief: bool) -> Game:
    """It is checked on a little random play, and if it is small in all its states."""
    sources.files_read()  # now, as a module may be edited while this process goes on
    rules = PlainRules(partial(_guarded, cls, arguments))
    checked = Checked(rules)
    rules.measure_features(checked)
    checked.play(episodes=100, max_moves=10_000, seed=0, most_states=2000)
    tables = enumerate_rules(rules, _origin(cls, arguments), checked, is_brief)
    return Stepwise(rules) if tables is None else Flat(rules, tables)


def _origin(cls: type, arguments: dict[str, Any]) -> str | None:
    """A class that was not defined at the top of a file has none."""
    module = sys.modules.get(cls.__module__)
    if cls.__module__ == "__main__" or getattr(module, cls.__qualname__, None) is not cls:
        return None
    # The name of a game's own module has a hash of its text.
    return str([cls.__module__, getattr(module, "__file__", ""), cls.__qualname__, arguments])


def _guarded(cls: type, arguments: dict[str, Any]) -> Any:
    try:
        return cls(**arguments)
    except TypeError:
        try:
            inspect.signature(cls).bind(**arguments)
        except TypeError as unbound:
            advice = f"Give it as in FILE.py:{cls.__name__}(name=value), or give it a default"
            raise UsageError(f"{cls.__name__} is {unbound}. {advice}") from None
        raise
