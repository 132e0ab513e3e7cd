"""The files that a game's rules may rest on, so that stored tables do not outlive a change."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from types import FrameType
from typing import Any

Stamps = Mapping[str, str]  # by path, which may be relative

_USERS_FILE = "sdcfr_game_"  # how `CodeFile` names a module, whose text is known anyway
_CALLS_USERS_CODE = "games.adapters.plain"
_NOT_RULES = {"games", "cfr", "arena", "workers", "chief", "sdcfr", "__main__", "__mp_main__"}
_COMPILED = (".nbi", ".nbc")  # by numba
_NO_FILES = ("/proc/", "/sys/", "/dev/")

_AS_READ: dict[str, str] = {}  # when this process read them


def stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    return f"{os.path.abspath(path)} {status.st_size} {status.st_mtime_ns}"


def files_read() -> Stamps:
    """All modules so far, as there is no telling which a game uses, and what its code opened."""
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        is_other = name.partition(".")[0] in _NOT_RULES or name.startswith(_USERS_FILE)
        if isinstance(path, str) and path not in _AS_READ and not is_other:
            _AS_READ[path] = stamp(path)
    return dict(_AS_READ)


def are_unchanged(stamps: Stamps) -> bool:
    return all(then == stamp(path) == _AS_READ.get(path, then) for path, then in stamps.items())


@cache
def watch_users_code() -> None:
    """From now on, note each file that it opens to read."""
    sys.addaudithook(_note_opening)


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int):
        return
    path, flags = os.fsdecode(arguments[0]), arguments[2]
    if flags & (os.O_WRONLY | os.O_CREAT) or path.endswith(_COMPILED) or path.startswith(_NO_FILES):
        return
    if path.endswith(".pyc"):  # a module that is loaded by its path is not among `sys.modules`
        with suppress(ValueError):
            path = source_from_cache(path)
    frame: FrameType | None = sys._getframe()
    while frame:
        if str(frame.f_globals.get("__name__")).startswith((_USERS_FILE, _CALLS_USERS_CODE)):
            _AS_READ[path] = stamp(path)
            return
        frame = frame.f_back
