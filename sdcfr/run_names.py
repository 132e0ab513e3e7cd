"""The folder of a run that was given none."""

import os
import time
from pathlib import Path

from games.registry import EnvBuilder


def new_run_path(env: EnvBuilder, tag: str = "") -> Path:
    name = f"{env.label}-{time.strftime('%Y%m%d-%H%M%S')}{tag}"
    path, attempt = Path("runs", name), 1
    while os.path.lexists(path):
        attempt += 1
        path = Path("runs", f"{name}-{attempt}")
    return path
