"""The process of one run in a sweep. Its plan comes on stdin, and it stops when that closes."""

import os
import pickle
import signal
import sys
import threading
from pathlib import Path

from chief.run_folder import RunFolder
from chief.settings import Plan
from sdcfr.api.runs import Outcome, resume_run, start_run
from sdcfr.inputs.config import flat_settings
from sdcfr.inputs.yaml_source import read_mapping
from sdcfr.sweeps.folder import FREE_KEYS


def train_as_told() -> Outcome:
    plan: Plan
    path: Path
    plan, path = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_with_the_sweep, daemon=True).start()
    if not RunFolder(path).marker.exists():
        return start_run(plan, path, quiet=False)
    named = {*plan.algorithm.own_code(), *["game.name"] * plan.env.is_users_code}
    settings = flat_settings(plan) | {"address": plan.run.address}
    kept = {
        key: one
        for key, one in settings.items()
        if key in named or key.partition(".")[0] in FREE_KEYS
    }
    return resume_run(path, read_mapping(kept), quiet=False)


def _stop_with_the_sweep() -> None:
    """Also if the sweep is killed outright."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
