"""Files that a crash leaves whole or not at all, locks that a death frees, and text in and out."""

import errno
import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLease

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_LEASE_SECONDS = 60

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "mac_roman"]  # the last makes a letter of any byte


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sdcfr")


def write_atomically(path: Path, content: bytes, *, to_disk: bool = True) -> None:
    with appearing(path, to_disk=to_disk) as partial:
        partial.write_bytes(content)


@contextmanager
def appearing(path: Path, *, to_disk: bool = True) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`.

    Without `to_disk` it is faster, and safe from a power cut only after `flush_to_disk`.
    """
    partial = helper_file(path, ".partial")
    try:
        yield partial
        if to_disk:
            flush_to_disk(partial)
        with suppress(OSError):  # there is no earlier file, or the disk has no modes
            shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def helper_file(path: Path, suffix: str) -> Path:
    """Beside it, under a name that no user gives. It is always the same, so none pile up."""
    return path.with_name(f".sdcfr-{zlib.crc32(os.fsencode(path.name)):08x}{suffix}")


def flush_to_disk(*paths: Path) -> None:
    """Files, or for a folder the names in it."""
    for path in paths:
        if (is_folder := path.is_dir()) and is_windows():
            continue  # it cannot be opened there
        # Windows flushes only a file that is open for writing.
        descriptor = os.open(path, os.O_RDWR if is_windows() else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError:
            if not is_folder:  # some network file systems refuse it for a folder
                raise
        finally:
            os.close(descriptor)


def is_windows() -> bool:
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


def decoded(content: bytes) -> str:
    """A user's file as text, without a BOM."""
    from charset_normalizer import from_bytes

    # The first that fits, as the library's own ranking takes some UTF-8 for Windows-1252.
    readings = from_bytes(content, threshold=100, cp_isolation=_ENCODINGS)
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


def to_json(value: Any) -> str:
    """NaN and Infinity, which Python alone would write, become null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _name: None))
