"""A game in a user's own file. Its text travels with it, so workers need no copy of the file."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Self

from games.errors import UsageError
from games.settings import GameParameters

if TYPE_CHECKING:
    from games.game import Game

_SPEC = re.compile(r"(?P<path>.+\.py):(?P<name>\w+)", re.IGNORECASE | re.DOTALL)
_LARGEST = 10**7


class NoParameters(GameParameters):
    def preset(self) -> str:
        return "big_leduc"


def names_a_file(spec: str) -> bool:
    return bool(_SPEC.fullmatch(spec))


@dataclass(frozen=True)
class GameFile:
    path: str
    class_name: str
    source: bytes | None = field(repr=False)  # None if a run named it, and not the user

    @classmethod
    def named(cls, spec: str, *, by_user: bool) -> Self:
        path, _, class_name = spec.rpartition(":")
        if not by_user:
            return cls(path, class_name, None)
        file = Path(path).expanduser().absolute()
        try:
            if file.stat().st_size > _LARGEST:
                raise UsageError(f"a game file may have {_LARGEST:,} bytes, and {path} has more")
            return cls(str(file), class_name, file.read_bytes())
        except OSError as error:
            raise UsageError(f"cannot read the game file {path}: {error.strerror}") from None

    def require_source(self) -> bytes:
        if self.source is None:
            raise UsageError(
                f"this run's game is code in a file, which runs only if you name it: if you trust"
                f" it, pass --game {self.path}:{self.class_name} (to train, game=)"
            )
        return self.source

    def build(self) -> Game:
        return _build(self)


@cache  # one instance, since a user's class may not compare by its rules
def _build(file: GameFile) -> Game:
    from games.game import Game

    source = file.require_source()
    digest = hashlib.sha256(source).hexdigest()[:16]
    module = sys.modules[f"sdcfr_game_{digest}"] = ModuleType(f"sdcfr_game_{digest}")
    module.__file__ = _on_this_machine(Path(file.path), source, digest)
    exec(compile(source, module.__file__, "exec", dont_inherit=True), module.__dict__)
    found = getattr(module, file.class_name, None)
    if not isinstance(found, type):
        raise UsageError(f"{file.path} has no class {file.class_name}")
    if not issubclass(found, Game):
        raise UsageError(f"{file.class_name} must be a subclass of games.game.Game")
    if missing := sorted(found.__abstractmethods__):
        raise UsageError(f"{file.class_name} lacks {', '.join(missing)}")
    return found()


def _on_this_machine(path: Path, source: bytes, digest: str) -> str:
    """Tracebacks and numba's cache need a real file."""
    from games.table_cache import cache_folder

    copy = cache_folder() / "games" / digest / path.name
    for known in (path, copy):
        with suppress(OSError):
            if known.read_bytes() == source:
                return str(known)
    with suppress(OSError):
        copy.parent.mkdir(parents=True, exist_ok=True)
        partial = copy.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
        partial.write_bytes(source)
        partial.replace(copy)
    return str(copy)
