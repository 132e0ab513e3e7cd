"""Deep CFR and Single Deep CFR for imperfect-information games. docs/python.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sdcfr.shadowing import require_own_packages

require_own_packages()

if TYPE_CHECKING:
    from games.errors import TrainingError, UsageError
    from sdcfr.api import evaluate, load, make_game, play, train

__version__ = "0.1.0"
__all__ = ["TrainingError", "UsageError", "evaluate", "load", "make_game", "play", "train"]


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `sdcfr --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'sdcfr' has no attribute {name!r}")
    return getattr(import_module("sdcfr.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
