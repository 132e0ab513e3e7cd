"""Connecting this process to a Ray, without Ray changing how the process behaves."""

import logging
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import Any
from unittest.mock import patch

from chief.backends.private_ray import environment
from chief.signals import signals_held, termination_unwinds


@contextmanager
def driver_settings() -> Iterator[None]:
    # The first error is reported; its echoes add nothing.
    with termination_unwinds(), environment({"RAY_IGNORE_UNHANDLED_ERRORS": "1"}):
        from ray._private import ray_constants
        from ray._raylet import AuthenticationTokenLoader

        # Ray reads its token once a process, perhaps before we came.
        AuthenticationTokenLoader.instance().reset_cache()
        try:
            # Under `uv run`, Ray would build the actors a new environment, over the network.
            with patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False):
                yield
        finally:
            AuthenticationTokenLoader.instance().reset_cache()


def init_ray(empty_folder: str, **options: Any) -> None:
    import ray
    from ray._private import utils, worker

    with (
        signals_held(),  # half a Ray cannot be cleaned up
        patch.object(utils, "set_sigterm_handler"),  # Ray's would exit in mid-start
        patch.object(worker, "listen_error_messages"),  # it prints to stdout, into our JSON
        chdir(empty_folder),  # actors import from here first, so no user's games.py may be here
    ):
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
