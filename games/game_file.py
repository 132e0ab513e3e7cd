"""A game in a user's own file. Its text travels with it, so workers need no copy of the file."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Self

from games.durable import write_atomically
from games.errors import UsageError, blaming_the_game

_SPEC = re.compile(r"(?P<path>.+\.py):(?P<name>\w+)", re.IGNORECASE | re.DOTALL)
_LARGEST = 10**7


def names_a_file(spec: str) -> bool:
    return bool(_SPEC.fullmatch(spec))


@dataclass(frozen=True)
class GameFile:
    path: str
    class_name: str
    source: bytes = field(repr=False)  # empty if a run named it, and not the user

    @classmethod
    def named(cls, spec: str, *, by_user: bool) -> Self:
        path, _, class_name = spec.rpartition(":")
        if not by_user:
            return cls(path, class_name, b"")
        file = Path(path).expanduser().absolute()
        try:
            if file.stat().st_size > _LARGEST:
                raise UsageError(f"a game file may have {_LARGEST:,} bytes, and {path} has more")
            return cls(str(file), class_name, file.read_bytes())
        except OSError as error:
            raise UsageError(f"cannot read the game file {path}: {error.strerror}") from None

    def load_class(self) -> type:
        found = getattr(_execute(self.path, self.source), self.class_name, None)
        if not isinstance(found, type):
            raise UsageError(f"{self.path} has no class {self.class_name}")
        return found


@cache
def _execute(path: str, source: bytes) -> ModuleType:
    digest = hashlib.sha256(source).hexdigest()[:16]
    module = sys.modules[f"sdcfr_game_{digest}"] = ModuleType(f"sdcfr_game_{digest}")
    module.__file__ = _on_this_machine(Path(path), source, digest)
    if (folder := os.path.dirname(path)) not in sys.path:
        sys.path.append(folder)  # for modules beside it. Last, so that they hide none of ours
    with blaming_the_game():
        exec(compile(source, module.__file__, "exec", dont_inherit=True), module.__dict__)
    return module


def _on_this_machine(path: Path, source: bytes, digest: str) -> str:
    """Tracebacks and numba's cache need a real file."""
    from games.locks import locked
    from games.table_cache import cache_folder

    copy = cache_folder() / "games" / digest / path.name
    for known in (path, copy):
        with suppress(OSError):
            if known.read_bytes() == source:
                return str(known)
    with suppress(OSError):
        copy.parent.mkdir(parents=True, exist_ok=True)
        with locked(copy.with_suffix(".lock"), wait=True):  # a node's Learners all come at once
            write_atomically(copy, source)
    return str(copy)
