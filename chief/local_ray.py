"""A private Ray on this machine: on loopback alone, silent, and gone when the run ends."""

import logging
import os
import secrets
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from chief.backend import Backend
from chief.signals import STOP_SIGNALS, handling, signals_held
from games.errors import UsageError

_QUIET_AND_LOCAL = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, "use loopback" on any system
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",
    "RAY_AUTH_MODE": "token",
    "RAY_IGNORE_UNHANDLED_ERRORS": "1",  # the first error is reported; its echoes add nothing
}
# Learners are the unit of parallelism, and a fixed thread count keeps rounding the same.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
_LONGEST_TEMP_PATH = 24  # Ray adds about 80 characters, and a socket's path may have 107


@contextmanager
def local_ray(learners: int) -> Iterator[Backend]:
    with ExitStack() as stack:
        stack.enter_context(_termination_unwinds())
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PATH
        home = stack.enter_context(
            tempfile.TemporaryDirectory(
                prefix="sdcfr", dir=None if short else "/tmp", ignore_cleanup_errors=True
            )
        )
        token = {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        stack.enter_context(_environment(_QUIET_AND_LOCAL | token))
        import ray
        from ray._private import ray_constants, utils
        from ray._raylet import AuthenticationTokenLoader

        from chief.ray_backend import RayBackend

        if ray.is_initialized():
            raise UsageError(
                "this process is already connected to Ray, and a run starts its own."
                " Call ray.shutdown() first, or set backend=inline"
            )
        # Ray reads these once a process, perhaps before we came.
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        # Under `uv run`, Ray would build the actors a new environment, over the network.
        stack.enter_context(patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        AuthenticationTokenLoader.instance().reset_cache()
        stack.callback(AuthenticationTokenLoader.instance().reset_cache)

        def stop() -> None:
            with signals_held():
                processes = _processes_of(home)
                ray.shutdown()
                _end([*processes, *_processes_of(home)])

        # Without this file in its home, Ray asks the cloud metadata addresses where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        stack.callback(stop)
        with (
            signals_held(),  # half a Ray cannot be cleaned up
            patch.object(utils, "set_sigterm_handler"),  # Ray's would exit in mid-start
            _environment(_for_children(home)),
            chdir(home),  # actors import from here first, so a user's games.py must not be here
        ):
            ray.init(
                address="local",
                num_cpus=learners,
                num_gpus=0,
                include_dashboard=False,
                logging_level=logging.ERROR,
                log_to_driver=False,
                _temp_dir=home,
            )
        yield RayBackend()


def _for_children(home: str) -> dict[str, str]:
    return _ONE_THREAD | {
        "HOME": home,
        "SDCFR_RAY": home,
        # With another home they still find what we import, and numba's cache.
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
    }


def _processes_of(home: str) -> list[psutil.Process]:
    """Our children that this Ray started, with theirs. The user's other children are not ours."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if child.environ().get("SDCFR_RAY") == home:
                found += [child, *child.children(recursive=True)]
    return found


def _end(processes: list[psutil.Process]) -> None:
    """`ray.shutdown` returns before its workers and agents are gone."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(processes, timeout=3)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _termination_unwinds() -> AbstractContextManager[None]:
    """By default these signals end Python at once, which would leave Ray's agents running."""
    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    return handling(fatal, lambda number: sys.exit(128 + number))
