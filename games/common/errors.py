"""The errors that every layer may raise. Their messages are written for the user."""

import contextlib
import os
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_OURS = (*(os.path.join(_ROOT, package, "") for package in ("games", "cfr")), contextlib.__file__)
_INSTALLED = sysconfig.get_path("purelib"), sysconfig.get_path("stdlib")


class UsageError(ValueError):
    """A mistake in what the user asked for. The command line exits with status 2."""


class UntrustedError(UsageError):
    """A stored file names code to run, and the user has not."""

    def __init__(self, reason: str, how_to_name_it: str = "") -> None:
        advice = f": if you trust it, pass {how_to_name_it}" if how_to_name_it else ""
        super().__init__(reason + advice)
        self.reason = reason


class BrokenGameError(UsageError):
    """A game breaks a rule that training relies on."""

    @classmethod
    def after(cls, rule: str, moves: Sequence[str]) -> Self:
        shown = ", ".join(moves if len(moves) <= 40 else [*moves[:40], "..."])
        return cls(f"{rule} ({f'after {shown}' if moves else 'at the start'})")


def require_finite(numbers: Any, what: str) -> None:
    """For an array that a game from outside gave us. `what` names it in the plural."""
    import numpy as np

    if not (is_finite := np.isfinite(numbers)).all():
        *_, place = first = np.argwhere(~is_finite)[0].tolist()
        raise BrokenGameError(
            f"{what} must be finite numbers within float32's range, and the game gave"
            f" {numbers[tuple(first)]} at index {place}"
        )


def missing_extra(what: str, extra: str) -> UsageError:
    packages = {
        "llm": "openai pillow transformers",
        "openspiel": "open_spiel",
        "pettingzoo": "'pettingzoo>=1.28' pygame-ce",
    }.get(extra, extra)
    return UsageError(f"{what} needs the `{extra}` extra. Install it with: pip install {packages}")


class TrainingError(RuntimeError):
    """A run failed for a known reason. The command line exits with status 1."""


class LostError(TrainingError):
    """An actor died or froze, through no fault of the config or the game: worth another try."""


class DealerError(ConnectionError):
    """A dealer cannot be reached, went away or makes no sense. The command line exits with 1."""


def raised(error: Exception, who: str = "the game") -> str:
    """What went wrong in a user's own code, and where, in one line."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(_OURS)]
    # A library that their code called is the last resort.
    theirs = [frame for frame in theirs if not frame.filename.startswith(_INSTALLED)] or theirs
    place = f" in {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
    verb = "raised" if theirs or isinstance(error, SyntaxError) else "led to"
    return f"{who} {verb} {type(error).__name__}{place}: {error}"


@contextmanager
def blaming(who: str, kind: type[UsageError] = UsageError) -> Iterator[None]:
    try:
        yield
    except (UsageError, TrainingError, MemoryError):
        raise
    except Exception as error:
        raise kind(raised(error, who)) from error


blaming_the_game = partial(blaming, "the game", BrokenGameError)
