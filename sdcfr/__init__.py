"""Deep CFR and Single Deep CFR for imperfect-information games. docs/python.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sdcfr.shadowing import require_own_packages

require_own_packages()

from games.outlaw.registration import register_outlaw  # noqa: E402 - only now is it surely ours

register_outlaw()

if TYPE_CHECKING:
    from cfr.algorithms.episodic import Algorithm
    from games.adapters.plain import State
    from games.common.errors import TrainingError, UsageError
    from games.game import Game, Transition
    from games.outlaw.environment import OutlawEnvironment
    from sdcfr.api.leagues import league
    from sdcfr.api.loading import check_game, export, load, make_game
    from sdcfr.api.matches import match, play
    from sdcfr.api.measuring import evaluate
    from sdcfr.api.querying import query
    from sdcfr.api.solving import solve
    from sdcfr.api.sweeping import sweep
    from sdcfr.api.training import resume, train
    from sdcfr.poker.api import acpc, review

__version__ = "0.1.0"
__all__ = [
    "Algorithm",
    "Game",
    "OutlawEnvironment",
    "State",
    "TrainingError",
    "Transition",
    "UsageError",
    "acpc",
    "check_game",
    "evaluate",
    "export",
    "league",
    "load",
    "make_game",
    "match",
    "play",
    "query",
    "resume",
    "review",
    "solve",
    "sweep",
    "train",
]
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


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `sdcfr --help` does not wait for it."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'sdcfr' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
