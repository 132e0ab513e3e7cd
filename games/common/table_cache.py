"""Tables that are built once on a machine, and then mapped into every process that needs them."""

import os
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.common.files import appearing, cache_folder, locked

Table = NDArray[Any]
TableSet = dict[str, Table]

MOST_BYTES = 4 * 2**30  # of all sets
_LEAST_BYTES = 2**20  # that a set counts for, which bounds their number too
_CHECKSUM = "checksum"


def cached_table(name: str, build: Callable[[], Table]) -> Table:
    """Of processes that start together, one builds and the others wait.

    A file that is cut short is built again. Without a writable folder, each process has its own.
    """
    path = cache_folder() / f"{name}.npy"
    if (table := _read(path)) is not None:
        return table
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.with_suffix(".lock"), wait=True):
            if _read(path) is None:
                _write(path, table := build())
        table = stored if (stored := _read(path)) is not None else table
    return build() if table is None else table


def cached_tables(
    name: str,
    build: Callable[[], TableSet],
    is_fresh: Callable[[TableSet], bool],
    before_waiting: Callable[[], None],
) -> TableSet:
    """As `cached_table`, for sets of which there may be any number. The least recently used go.

    A set is built again if it is damaged, or if it is whole but not `is_fresh`.
    """
    folder, tables = cache_folder() / "enumerated" / name, None
    if (stored := _read_set(folder)) and is_fresh(stored):
        with suppress(OSError):
            os.utime(folder)
        return stored
    before_waiting()
    with suppress(OSError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder.with_suffix(".lock"), wait=True):
            if (stored := _read_set(folder)) and is_fresh(stored):
                return stored
            shutil.rmtree(folder, ignore_errors=True)
            tables = build()
            _make_room(folder.parent, sum(table.nbytes for table in tables.values()))
            _write_set(folder, tables)
            if stored := _read_set(folder):
                return stored  # which processes share
    return build() if tables is None else tables


def _read_set(folder: Path) -> TableSet:
    """Empty if it is damaged, or a mix of two because another process replaced it meanwhile."""
    with suppress(OSError):
        paths = folder.glob("*.npy")
        tables = {path.stem: table for path in paths if (table := _read(path)) is not None}
        stored = tables.pop(_CHECKSUM, None)
        if stored is not None and stored.tobytes() == _checksum(tables).tobytes():
            return tables
    return {}


def _checksum(tables: TableSet) -> Table:
    """Kernels index by the tables unchecked, so one wrong byte could crash them or mislead."""
    total = 0
    for name, table in sorted(tables.items()):
        total = zlib.crc32(f"{name} {table.dtype.str} {table.shape}".encode(), total)
        total = zlib.crc32(table.ravel().data, total)
    return np.array([total])


def _write_set(folder: Path, tables: TableSet) -> None:
    partial = folder.with_suffix(".partial")
    try:
        shutil.rmtree(partial, ignore_errors=True)  # of a process that was killed
        partial.mkdir()
        for name, table in (tables | {_CHECKSUM: _checksum(tables)}).items():
            _write(partial / f"{name}.npy", table)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _make_room(parent: Path, needed: int) -> None:
    """A process that has mapped a set keeps it, even when its files are gone."""
    with suppress(OSError):  # another process is doing the same
        folders = [one for one in parent.iterdir() if one.is_dir()]
        for folder in sorted(folders, key=os.path.getmtime, reverse=True):
            needed += max(_LEAST_BYTES, sum(map(os.path.getsize, folder.iterdir())))
            if needed > MOST_BYTES:
                shutil.rmtree(folder, ignore_errors=True)
                folder.with_suffix(".lock").unlink(missing_ok=True)


def _read(path: Path) -> Table | None:
    try:
        # Copy on write: numba would compile each kernel again for a read-only array.
        return np.asarray(np.load(path, mmap_mode="c"))
    except (OSError, ValueError, EOFError, TypeError, SyntaxError, TokenError):  # of its header
        return None


def _write(path: Path, table: Table) -> None:
    with appearing(path) as partial, partial.open("wb") as file:
        np.save(file, table)
