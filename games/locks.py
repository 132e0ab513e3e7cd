"""A lock between processes that its holder's death frees, on any file system."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_LEASE_SECONDS = 60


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
