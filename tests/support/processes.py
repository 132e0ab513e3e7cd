"""Running a command, and keeping track of all that it starts."""

import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

SDCFR = shutil.which("sdcfr", path=os.path.dirname(sys.executable))


class Command:
    """A command, and every process that descends from it, even after its parent is gone."""

    def __init__(self, arguments, cwd):
        self.mark, self.seen = uuid.uuid4().hex, set()
        self.process = subprocess.Popen(
            arguments,
            cwd=cwd,
            env=os.environ | {"SDCFR_TEST_MARK": self.mark},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def family(self):
        with suppress(psutil.Error):
            self.seen.update(psutil.Process(self.process.pid).children(recursive=True))
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("SDCFR_TEST_MARK") == self.mark:
                    self.seen.add(process)
        living = []
        for process in self.seen:
            with suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    living.append(process)
        return living

    def actor(self, name):
        return next(p for p in self.family() if f"ray::{name}" in " ".join(p.cmdline()))

    def wait_until(self, condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert self.process.poll() is None, self.process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def home(self):
        """The temporary folder of its Ray."""
        return Path(next(p for p in self.family() if p.name() == "raylet").environ()["HOME"])

    def finish(self, grace=0):
        """What it started must be gone when it ends, or `grace` seconds later."""
        self.family()
        out, err = self.process.communicate(timeout=300)
        psutil.wait_procs(self.family(), timeout=grace)
        assert self.family() == []
        return self.process.returncode, out, err


@contextmanager
def running(arguments, cwd):
    command = Command(arguments, cwd)
    try:
        yield command
    finally:
        for process in command.family():
            with suppress(psutil.Error):
                process.kill()
