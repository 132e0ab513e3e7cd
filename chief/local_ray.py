"""A private Ray on this machine: on loopback alone, silent, and gone when the run ends."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

from chief.backend import Backend
from chief.placement import Layout
from chief.private_ray import (
    end,
    environment,
    new_ray_variables,
    node_variables,
    private_home,
    processes_of,
)
from chief.ray_driver import driver_settings, init_ray
from chief.signals import signals_held
from games.errors import UsageError


@contextmanager
def local_ray(layout: Layout, patience: float) -> Iterator[Backend]:
    with ExitStack() as stack:
        stack.enter_context(environment(new_ray_variables(loopback=True)))
        stack.enter_context(driver_settings())
        home = stack.enter_context(private_home())
        import ray
        from ray._private import ray_constants, services

        from chief.ray_backend import RayBackend

        if ray.is_initialized():
            raise UsageError(
                "this process is already connected to Ray, and address=local starts its own."
                " Set address=auto to use that one, or call ray.shutdown() first"
            )
        # Ray reads this once a process, perhaps before we came.
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))

        def stop() -> None:
            with signals_held():
                processes = processes_of(home)
                ray.shutdown()  # it returns before its workers and agents are gone
                end([*processes, *processes_of(home)])

        stack.callback(stop)
        # A signal to our process group, as from `timeout`, must leave Ray up for the checkpoint.
        apart = partial(services.ConsolePopen, start_new_session=True)
        with environment(node_variables(home)), patch.object(services, "ConsolePopen", apart):
            init_ray(
                home,
                address="local",
                num_cpus=len(layout.places),
                num_gpus=math.ceil(round(sum(place.gpu for place in layout.places), 4)),
                include_dashboard=False,
                _temp_dir=home,
            )
        yield RayBackend(layout, patience)
