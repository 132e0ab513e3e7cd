"""Writing files so that a crash, a full disk or a power cut leaves no half of one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, to_disk: bool = True) -> None:
    with appearing(path, to_disk=to_disk) as partial:
        partial.write_bytes(content)


@contextmanager
def appearing(path: Path, *, to_disk: bool = True) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`.

    Without `to_disk` it is faster, and safe from a power cut only after `flush_to_disk`.
    """
    partial = path.with_name(path.name + ".partial")
    try:
        yield partial
        if to_disk:
            flush_to_disk(partial)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def flush_to_disk(*paths: Path) -> None:
    """Files, or for a folder the names in it."""
    for path in paths:
        if (is_folder := path.is_dir()) and _is_windows():
            continue  # it cannot be opened there
        # Windows flushes only a file that is open for writing.
        descriptor = os.open(path, os.O_RDWR if _is_windows() else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError:
            if not is_folder:  # some network file systems refuse it for a folder
                raise
        finally:
            os.close(descriptor)


def _is_windows() -> bool:
    return sys.platform.startswith("win")
