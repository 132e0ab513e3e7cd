"""Deep CFR and Single Deep CFR for imperfect-information games. docs/python.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sdcfr.shadowing import require_own_packages

require_own_packages()

from games.outlaw.registration import register_outlaw  # noqa: E402 - only now is it surely ours

register_outlaw()

if TYPE_CHECKING:
    from cfr.algorithms.episodic import Algorithm as Algorithm
    from games.adapters.plain import State as State
    from games.common.errors import TrainingError as TrainingError
    from games.common.errors import UsageError as UsageError
    from games.game import Game as Game
    from games.game import Transition as Transition
    from games.outlaw.environment import OutlawEnvironment as OutlawEnvironment
    from sdcfr.api.leagues import league as league
    from sdcfr.api.loading import check_game as check_game
    from sdcfr.api.loading import export as export
    from sdcfr.api.loading import load as load
    from sdcfr.api.loading import make_game as make_game
    from sdcfr.api.matches import match as match
    from sdcfr.api.matches import play as play
    from sdcfr.api.measuring import evaluate as evaluate
    from sdcfr.api.querying import query as query
    from sdcfr.api.solving import solve as solve
    from sdcfr.api.sweeping import sweep as sweep
    from sdcfr.api.training import resume as resume
    from sdcfr.api.training import train as train
    from sdcfr.poker.api import acpc as acpc
    from sdcfr.poker.api import review as review

__version__ = "0.1.0"
_HOMES = {
    "cfr.algorithms.episodic": ("Algorithm",),
    "games.adapters.plain": ("State",),
    "games.common.errors": ("TrainingError", "UsageError"),
    "games.game": ("Game", "Transition"),
    "games.outlaw.environment": ("OutlawEnvironment",),
    "sdcfr.api.leagues": ("league",),
    "sdcfr.api.loading": ("check_game", "export", "load", "make_game"),
    "sdcfr.api.matches": ("match", "play"),
    "sdcfr.api.measuring": ("evaluate",),
    "sdcfr.api.querying": ("query",),
    "sdcfr.api.solving": ("solve",),
    "sdcfr.api.sweeping": ("sweep",),
    "sdcfr.api.training": ("resume", "train"),
    "sdcfr.poker.api": ("acpc", "review"),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `sdcfr --help` does not wait for it."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'sdcfr' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
