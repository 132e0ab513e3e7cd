"""Files that a crash leaves whole or not at all, and locks that their holder's death frees."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_LEASE_SECONDS = 60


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


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[None]:
    """Without `wait`, it raises filelock's `Timeout` if a living process holds it.

    Without flock, the holder keeps renewing a file, and it takes a minute to see that it stopped.
    """
    lock: BaseFileLock = FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(timeout=-1 if wait else 0)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        lock = SoftFileLease(f"{path}.lease", lease_duration=_LEASE_SECONDS)
        lock.acquire(timeout=-1 if wait else 1.5 * _LEASE_SECONDS)
    try:
        yield
    finally:
        lock.release()
