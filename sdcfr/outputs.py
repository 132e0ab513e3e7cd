"""Where commands write their files."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import Timeout

from chief.run_folder import RunFolder
from games.common.errors import UsageError
from games.common.files import helper_file, locked, write_atomically
from games.registry import EnvBuilder


@contextmanager
def reserved_file(
    out: str | os.PathLike[str], overwrite: bool, inputs: Iterable[str] = ()
) -> Iterator[Path]:
    """As `require_new_file`, and no other command can have it until the block ends."""
    path = require_new_file(out, overwrite, inputs)
    lock = helper_file(_target(path), ".lock")
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(lock, wait=False))
        except Timeout:
            raise UsageError(f"another command is writing {path}. Choose another place") from None
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
        try:
            yield require_new_file(out, overwrite)  # the other may have just finished
        finally:
            with suppress(OSError):  # Windows keeps an open file
                lock.unlink()


def require_new_file(
    out: str | os.PathLike[str], overwrite: bool, inputs: Iterable[str] = ()
) -> Path:
    """Before the work, so that none is lost to a bad path."""
    path = Path(os.path.expanduser(out))
    if os.path.isdir(path) or os.fspath(out).endswith(os.sep):
        raise UsageError(f"{path} is a folder: --out names a file")
    if os.path.exists(path):
        _require_replaceable(path, inputs)
    if os.path.lexists(path) and not overwrite:
        raise UsageError(f"{path} already exists. Choose another place, or pass --overwrite")
    require_lasting(path)
    folder = _target(path).parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot create the folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise UsageError(f"cannot write to the folder {folder}")
    return path


def _require_replaceable(path: Path, inputs: Iterable[str]) -> None:
    if not path.is_file():
        raise UsageError(f"{path} is a pipe or a device: --out names a file")
    if any(os.path.exists(one) and path.samefile(one) for one in inputs):
        raise UsageError(f"{path} is an input of this command. Choose another --out")
    target = path.resolve()
    if any(RunFolder(folder).holds(target) for folder in target.parents):
        raise UsageError(f"{path} is part of a run. Choose another --out")


def _target(path: Path) -> Path:
    """A link stays, and what it points to is written."""
    return Path(os.path.realpath(path)) if os.path.islink(path) else path


def write_output(path: Path, content: bytes) -> None:
    try:
        write_atomically(_target(path), content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def write_to_first_free(paths: Iterable[Path], content: bytes) -> Path:
    for path in paths:
        with ExitStack() as stack:
            try:
                path.touch(exist_ok=False)  # of two commands, only one gets a name
            except FileExistsError:
                continue
            except OSError as error:
                raise UsageError(f"cannot write {path}: {error.strerror}") from None
            stack.callback(path.unlink)
            write_output(path, content)
            stack.pop_all()
        break
    return path


def write_solution(path: Path, content: bytes, is_finished: bool) -> Path:
    """One that was stopped early replaces nothing. Returns where it went."""
    if is_finished or not path.exists():
        write_output(path, content)
        return path
    tags = (f".unfinished-{number}" for number in count(1))
    return write_to_first_free((path.with_stem(path.stem + tag) for tag in tags), content)


def new_run_path(env: EnvBuilder, tag: str = "") -> Path:
    """The folder of a run that was given none."""
    name = f"{env.label}-{time.strftime('%Y%m%d-%H%M%S')}{tag}"
    folder = Path.home() / "runs" if _is_temporary(Path.cwd()) else Path("runs")
    path, attempt = folder / name, 1
    while os.path.lexists(path):
        attempt += 1
        path = folder / f"{name}-{attempt}"
    return path


def require_lasting(path: Path) -> None:
    if _is_temporary(path):
        raise UsageError(
            f"{path.absolute()} is in Ray's copy of the job's working directory, which Ray deletes."
            " Give an absolute path on a disk that lasts"
        )


def _is_temporary(path: Path) -> bool:
    """`ray job submit --working-dir` runs a command in such a place."""
    return {"runtime_resources", "working_dir_files"} <= set(Path(os.path.realpath(path)).parts)
