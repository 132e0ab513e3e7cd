"""A user's own code in a file. Its text travels with it, so workers need no copy of the file."""

from __future__ import annotations

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from games.common.errors import UntrustedError, UsageError, blaming
from games.common.files import cache_folder, locked, write_atomically

_SPEC = re.compile(r"(?P<path>.+\.py):(?P<name>\w+)", re.IGNORECASE | re.DOTALL)
_LARGEST = 10**7
_ADDED_FOLDERS: set[str] = set()  # to `sys.path`


def names_a_file(spec: str) -> bool:
    return bool(_SPEC.fullmatch(spec))


@dataclass(frozen=True)
class CodeFile:
    """`FILE.py:name`, which stands for a game, a network or some other `role`."""

    role: str
    path: str
    name: str
    source: bytes | None = field(repr=False)  # None if a run named it, and not the user
    written: str = field(compare=False)
    parameters: tuple[tuple[str, Any], ...] = ()  # as text, by name. A game keeps its own apart

    @classmethod
    def named(cls, spec: str, role: str, *, by_user: bool) -> Self:
        path, _, name = spec.rpartition(":")
        if not by_user:
            return cls(role, path, name, None, spec)
        file = Path(path).expanduser().absolute()
        try:
            if file.stat().st_size > _LARGEST:
                raise UsageError(f"a {role} file may have {_LARGEST:,} bytes, and {path} has more")
            return cls(role, str(file), name, file.read_bytes(), spec)
        except OSError as error:
            raise UsageError(f"cannot read the {role} file {path}: {error.strerror}") from None

    def __str__(self) -> str:
        return self.written

    def load(self, kind: str) -> Any:
        with blaming(f"the {self.role}"):
            module = _execute(self.path, self._text)
        if (found := getattr(module, self.name, None)) is None:
            raise UsageError(f"{self.path} has no {kind} {self.name}")
        return found

    def load_class(self) -> type:
        if not isinstance(found := self.load("class"), type):
            raise UsageError(f"{self.path} has no class {self.name}")
        return found

    def blamed(self, doing: str) -> AbstractContextManager[None]:
        """Turns what its code raises into a message. `doing` is a call, such as `.forward`."""
        return blaming(f"{self.name}{doing}")

    def digest(self) -> str:
        """Of the file's code, without its comments and layout."""
        with blaming(f"the {self.role}"):
            code = ast.unparse(ast.parse(self._text, self.path))
        return hashlib.sha256(code.encode()).hexdigest()[:16]

    @property
    def _text(self) -> bytes:
        if self.source is None:
            raise UntrustedError(f"the {self.role} {self} runs only if you name it")
        return self.source


@cache
def _execute(path: str, source: bytes) -> ModuleType:
    digest = hashlib.sha256(source).hexdigest()[:16]
    module = sys.modules[f"sdcfr_game_{digest}"] = ModuleType(f"sdcfr_game_{digest}")
    module.__file__ = _on_this_machine(Path(path), source, digest)
    _import_from(os.path.dirname(path))
    exec(compile(source, module.__file__, "exec", dont_inherit=True), module.__dict__)
    return module


def _import_from(folder: str) -> None:
    """Its modules hide none of ours, but do hide those of one name beside an earlier file."""
    if folder not in sys.path:
        _ADDED_FOLDERS.add(folder)
        sys.path.append(folder)
    others = [one for one in sys.path if one in _ADDED_FOLDERS and one != folder]
    sys.path[:] = [one for one in sys.path if one not in others] + others
    for name, module in list(sys.modules.items()) if others else ():
        package, file = name.partition(".")[0], str(getattr(module, "__dict__", {}).get("__file__"))
        places = tuple(os.path.join(other, package) for other in others)
        if file.startswith(places) and PathFinder.find_spec(package, [folder]):
            del sys.modules[name]  # the earlier file keeps the one that it imported


def _on_this_machine(path: Path, source: bytes, digest: str) -> str:
    """Tracebacks and numba's cache need a real file."""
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


def code_for(stored: str, named: Iterable[CodeFile]) -> CodeFile | None:
    """The one that stands for what a run stored. A file may move, so the class's name is enough."""
    alike = [one for one in named if one.name == stored.rpartition(":")[2]]
    alike.sort(key=lambda one: SequenceMatcher(None, one.written, stored).ratio())
    return alike[-1] if alike else None
