"""Deep CFR and Single Deep CFR for imperfect-information games. docs/python.md is the manual."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any


def _require_own_packages() -> None:
    """Our other packages have common names, which a user's own files can hide."""
    root = Path(__file__).resolve().parent.parent
    for name in ("games", "cfr", "arena", "workers", "chief", "configs"):
        loaded = sys.modules.get(name)
        spec = getattr(loaded, "__spec__", None) if loaded else find_spec(name)
        if spec is None:
            continue
        place = spec.origin or next(iter(spec.submodule_search_locations or []), name)
        if Path(place).resolve() != root / name / "__init__.py":
            raise ImportError(f"{place} hides sdcfr's own `{name}` package: rename or move it.")


_require_own_packages()

from games.adapters import waiting as _waiting  # noqa: E402 - only now is it surely ours
from games.outlaw.registration import register_outlaw  # noqa: E402

register_outlaw()
_waiting.own_display = lambda: import_module("sdcfr.terminal.task_display").show_tasks()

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
    from sdcfr.api.submitting import slurm as slurm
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
    "sdcfr.api.submitting": ("slurm",),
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
