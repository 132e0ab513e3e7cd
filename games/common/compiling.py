"""Compiling kernels, and keeping them on disk."""

import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def njit(**options: Any) -> Callable[[Any], Any]:
    """numba's, which would refuse to define a cached kernel where no folder is writable."""

    def define(function: Callable[..., Any]) -> Any:
        try:
            compiled = numba.njit(**options)(function)
        except RuntimeError:
            return numba.njit(**options | {"cache": False})(function)
        if options.get("cache") and is_jitted(compiled):
            _load_without_compiler(compiled._cache)
        return compiled

    return define


def kernel(function: Function) -> Function:
    """`njit`, cached on disk and without the GIL.

    Its name in the cache follows its own file and those of the kernels that its module imports.
    numba would miss an edit to the others, and fail on an old entry whose types have moved.
    """
    files = sorted(_callee_files(function, set()))
    function.__qualname__ += f"_{zlib.crc32(b''.join(map(_content, files))):x}"
    compiled = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    _ignore_constants(compiled)
    return cast(Function, compiled)


def announcing_compiles(report: Callable[[str, float], None]) -> AbstractContextManager[Any]:
    """Say so, once, if a kernel in the block is not in the cache."""

    class Announcer(event.Listener):  # type: ignore[misc]
        has_spoken = False

        def on_start(self, _event: Any) -> None:
            if not self.has_spoken:
                self.has_spoken = True
                report("Compiling for this processor, which is done only once.", 0)

        def on_end(self, _event: Any) -> None:
            pass

    return event.install_listener("numba:compile", Announcer())


def _load_without_compiler(stored: Any) -> None:
    """numba would import all of its compiler before reading its cache, a third of a short command.

    Stored code needs only the symbols of numba's runtime, and those for hashing.
    """

    def load(signature: Any, context: Any) -> Any:
        import_module("numba.cpython.hashing")
        rtsys.initialize(context)
        with stored._guard_against_spurious_io_errors():
            return stored._load_overload(signature, context)

    stored.load_overload = load


def _ignore_constants(compiled: Any) -> None:
    """numba would compile it again for each constant that another kernel passes to it.

    LLVM folds the constants anyway, when it inlines the call.
    """
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda types, named: resolve(tuple(map(unliteral, types)), named)


def _callee_files(function: Callable[..., Any], found: set[str]) -> set[str]:
    found.add(function.__code__.co_filename)
    for value in list(function.__globals__.values()):
        if is_jitted(value) and value.py_func.__code__.co_filename not in found:
            _callee_files(value.py_func, found)
    return found


@cache
def _content(file: str) -> bytes:
    return Path(file).read_bytes()
