"""Tables that are built once on a machine, and then mapped into every process that needs them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.common.files import appearing, cache_folder, locked

Table = NDArray[Any]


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


def _read(path: Path) -> Table | None:
    try:
        # Copy on write: numba would compile each kernel again for a read-only array.
        return np.asarray(np.load(path, mmap_mode="c"))
    except (OSError, ValueError, EOFError):
        return None


def _write(path: Path, table: Table) -> None:
    with appearing(path) as partial, partial.open("wb") as file:
        np.save(file, table)
