"""The errors that every layer may raise. Their messages are written for the user."""

from collections.abc import Sequence
from typing import Self


class UsageError(ValueError):
    """A mistake in what the user asked for. The command line exits with status 2."""


class UntrustedError(UsageError):
    """A stored file names code to run, and the user has not."""


class BrokenGameError(UsageError):
    """A game breaks a rule that training relies on."""

    @classmethod
    def after(cls, rule: str, moves: Sequence[str]) -> Self:
        shown = ", ".join(moves if len(moves) <= 40 else [*moves[:40], "..."])
        return cls(f"{rule} ({f'after {shown}' if moves else 'at the start'})")


def missing_extra(what: str, extra: str, packages: str) -> UsageError:
    return UsageError(f"{what} needs the `{extra}` extra. Install it with: pip install {packages}")


class TrainingError(RuntimeError):
    """A run failed for a known reason. The command line exits with status 1."""


class LostError(TrainingError):
    """An actor died or froze, through no fault of the config or the game: worth another try."""
