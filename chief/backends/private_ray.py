"""What every Ray that we start has in common: it is silent, locked, and gone when we are done."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

# Learners are the unit of parallelism, and a fixed thread count keeps rounding the same.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
_LONGEST_TEMP_PATH = 24  # Ray adds about 80 characters, and a socket's path may have 107


def new_ray_variables(*, loopback: bool) -> dict[str, str]:
    """For the driver and all nodes, before they import Ray."""
    return {
        # Despite its name, 0 means "use loopback" on any system.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0" if loopback else "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "off",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


@contextmanager
def private_home() -> Iterator[str]:
    """A node's home and temporary folder."""
    short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PATH
    with tempfile.TemporaryDirectory(
        prefix="sdcfr", dir=None if short else "/tmp", ignore_cleanup_errors=True
    ) as home:
        # Without this file in its home, Ray asks the cloud metadata addresses where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        yield home


def node_variables(home: str) -> dict[str, str]:
    return _ONE_THREAD | {
        "HOME": home,
        "RAY_TMPDIR": home,
        "SDCFR_RAY": home,
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, it would download an environment
        "RAY_preload_python_modules": "chief.backends.rare_collections",
        # With another home they still find what we import, and numba's cache.
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
    }


def processes_of(home: str) -> list[psutil.Process]:
    """Our children that this Ray started, with theirs. The user's other children are not ours."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if child.environ().get("SDCFR_RAY") == home:
                found += [child, *child.children(recursive=True)]
    return found


def end(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(processes, timeout=3)


@contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[None]:
    """None unsets a variable."""
    before = {name: os.environ.get(name) for name in values}
    _set(values)
    try:
        yield
    finally:
        _set(before)


def _set(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _hold_local_ray(home: str, cpus: str, gpus: str) -> None:
    """In a process of its own, which prints the address and runs until its input ends."""
    import ray

    try:
        ray.init("local", num_cpus=int(cpus), num_gpus=int(gpus), include_dashboard=False)
        print(ray.get_runtime_context().gcs_address, flush=True)
        sys.stdin.read()
    finally:  # a driver that was killed cannot clean up
        processes = processes_of(home)
        ray.shutdown()  # it returns before its workers and agents are gone
        end(processes)
        shutil.rmtree(home)


if __name__ == "__main__":
    _hold_local_ray(*sys.argv[1:])
