"""A private Ray on this machine: on loopback alone, silent, and gone when the run ends."""

import math
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from chief.backends.backend import Backend
from chief.backends.private_ray import (
    end,
    environment,
    new_ray_variables,
    node_variables,
    private_home,
    processes_of,
)
from chief.placement import Layout
from chief.signals import signals_held, termination_unwinds
from games.common.errors import TrainingError, UsageError


@contextmanager
def local_ray(layout: Layout, patience: float, preload: str | None = None) -> Iterator[Backend]:
    """It imports the module `preload` while Ray's processes start, as it would only wait."""
    with ExitStack() as stack:
        stack.enter_context(termination_unwinds())
        stack.enter_context(environment(new_ray_variables(loopback=True)))
        # Under `ray job submit`, this names a working directory that only the other Ray has.
        stack.enter_context(environment({"RAY_JOB_CONFIG_JSON_ENV_VAR": None}))
        home = stack.enter_context(private_home())
        wait_for_address = stack.enter_context(_node(layout, home))
        import ray

        from chief.backends.ray_backend import RayBackend, connect, disconnect, driver_settings
        from chief.backends.ray_internals import loopback_kept

        if ray.is_initialized():
            raise UsageError(
                "this process is already connected to Ray, and address=local starts its own."
                " Set address=auto to use that one, or call ray.shutdown() first"
            )
        if preload:
            import_module(preload)
        stack.enter_context(driver_settings())
        stack.enter_context(loopback_kept())
        stack.callback(disconnect)
        connect(wait_for_address(), home)
        yield RayBackend(layout, patience)


@contextmanager
def _node(layout: Layout, home: str) -> Iterator[Callable[[], str]]:
    """Starts Ray, and gives a function that waits for its address."""
    cpus, gpus = len(layout.places), math.ceil(round(sum(one.gpu for one in layout.places), 4))
    with (
        Path(home, "start.log").open("w+") as log,
        subprocess.Popen(
            [sys.executable, "-m", "chief.backends.private_ray", home, str(cpus), str(gpus)],
            cwd=home,
            env=os.environ | node_variables(home),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            # A signal to our process group, as from `timeout`, must leave Ray up for a checkpoint.
            start_new_session=True,
        ) as node,
    ):

        def wait_for_address() -> str:
            assert node.stdout
            if address := node.stdout.readline().strip():
                return address
            log.seek(0)
            raise TrainingError(f"Ray did not start:\n{log.read()}")

        try:
            yield wait_for_address
        finally:
            with signals_held():
                processes = processes_of(home)
                with suppress(OSError):  # the list misses orphans, and any that start just now
                    os.killpg(node.pid, signal.SIGKILL)
                end(processes)
