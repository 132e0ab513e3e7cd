"""A private Ray on this machine: on loopback alone, silent, and gone when the run ends."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

from chief.backends.backend import Backend
from chief.backends.private_ray import (
    end,
    environment,
    new_ray_variables,
    node_variables,
    private_home,
    processes_of,
)
from chief.backends.ray_driver import driver_settings, init_ray
from chief.placement import Layout
from chief.signals import signals_held
from games.errors import UsageError


@contextmanager
def local_ray(
    layout: Layout, patience: float, meanwhile: Callable[[], object] = lambda: None
) -> Iterator[Backend]:
    """`meanwhile` runs while Ray's processes start, for which this one would only wait."""
    with ExitStack() as stack:
        stack.enter_context(environment(new_ray_variables(loopback=True)))
        stack.enter_context(driver_settings())
        home = stack.enter_context(private_home())
        import ray
        from ray._private import ray_constants, services

        from chief.backends.ray_backend import RayBackend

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
        with (
            _quick_start(meanwhile, {name: os.environ.get(name) for name in node_variables(home)}),
            environment(node_variables(home)),
            patch.object(services, "ConsolePopen", apart),
        ):
            init_ray(
                home,
                address="local",
                num_cpus=len(layout.places),
                num_gpus=math.ceil(round(sum(place.gpu for place in layout.places), 4)),
                include_dashboard=False,
                _temp_dir=home,
            )
        yield RayBackend(layout, patience)


@contextmanager
def _quick_start(meanwhile: Callable[[], object], ours: dict[str, str | None]) -> Iterator[None]:
    """Without the processes for dashboards, scaling and forwarding logs, which take seconds."""
    from ray._private.node import Node

    start_raylet = Node.start_raylet

    def start_raylet_and_work(*args: Any, **kwargs: Any) -> None:
        start_raylet(*args, **kwargs)
        with environment(ours):
            meanwhile()

    def no_dashboard(node: Any, **_options: Any) -> None:
        node._webui_url = ""

    with patch.multiple(
        Node,
        start_raylet=start_raylet_and_work,
        start_api_server=no_dashboard,
        start_monitor=lambda _node: None,
        start_log_monitor=lambda _node: None,
    ):
        yield
