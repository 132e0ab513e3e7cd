"""Where commands write their files."""

import os
import sys
import time
from pathlib import Path

from games.common.errors import UsageError
from games.common.files import write_atomically
from games.registry import EnvBuilder


def require_new_file(out: str | os.PathLike[str], overwrite: bool) -> Path:
    """Before the work, so that none is lost to a bad path."""
    path = Path(os.path.expanduser(out))
    if os.path.isdir(path) or os.fspath(out).endswith(os.sep):
        raise UsageError(f"{path} is a folder: --out names a file")
    if os.path.lexists(path) and not overwrite:
        raise UsageError(f"{path} already exists. Choose another place, or pass --overwrite")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot create the folder {path.parent}: {error.strerror}") from None
    if not os.access(path.parent, os.W_OK):
        raise UsageError(f"cannot write to the folder {path.parent}")
    warn_if_temporary(path)
    return path


def write_output(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def new_run_path(env: EnvBuilder, tag: str = "") -> Path:
    """The folder of a run that was given none."""
    name = f"{env.label}-{time.strftime('%Y%m%d-%H%M%S')}{tag}"
    folder = Path.home() / "runs" if _is_temporary(Path.cwd()) else Path("runs")
    path, attempt = folder / name, 1
    while os.path.lexists(path):
        attempt += 1
        path = folder / f"{name}-{attempt}"
    return path


def warn_if_temporary(path: Path) -> None:
    if _is_temporary(path):
        print(
            f"warning: {path.absolute()} is in Ray's copy of the job's working directory, which Ray"
            " deletes. To keep the result, give --out an absolute path.",
            file=sys.stderr,
        )


def _is_temporary(path: Path) -> bool:
    """`ray job submit --working-dir` runs a command in such a place."""
    return {"runtime_resources", "working_dir_files"} <= set(Path(os.path.abspath(path)).parts)
