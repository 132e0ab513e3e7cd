"""Deep CFR and Single Deep CFR for imperfect-information games. docs/python.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sdcfr.shadowing import require_own_packages

require_own_packages()

if TYPE_CHECKING:
    from games.errors import TrainingError, UsageError
    from sdcfr.api import load, make_game, resume, train
    from sdcfr.measuring import evaluate, match, play

__version__ = "0.1.0"
__all__ = [
    "TrainingError",
    "UsageError",
    "evaluate",
    "load",
    "make_game",
    "match",
    "play",
    "resume",
    "train",
]


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `sdcfr --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'sdcfr' has no attribute {name!r}")
    if name.endswith("Error"):
        return getattr(import_module("games.errors"), name)
    module = "measuring" if name in ("evaluate", "match", "play") else "api"
    return getattr(import_module(f"sdcfr.{module}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
