"""Every use of Ray's private names, each for something that no public option does.

tests/chief/test_ray_internals.py fails if Ray changes under one of them.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from unittest.mock import patch

from ray._private import ray_constants, services, state, worker
from ray._raylet import AuthenticationTokenLoader


def loopback_kept() -> AbstractContextManager[object]:
    """Ray would replace 127.0.0.1 by the machine's outside address, where ours does not listen.

    It reads RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER on import, which may have come before us.
    """
    return patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False)


def uv_ignored() -> AbstractContextManager[object]:
    """Under `uv run`, Ray would build the actors a new environment, over the network.

    It reads the variable of this name on import too.
    """
    return patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)


def errors_unprinted() -> AbstractContextManager[object]:
    """Even with `log_to_driver=False`, Ray reports a dead worker on stdout, inside our JSON."""
    return patch.object(worker, "listen_error_messages")


@contextmanager
def token_read_afresh() -> Iterator[None]:
    """Ray reads its token once a process, and each Ray that we start has its own."""
    AuthenticationTokenLoader.instance().reset_cache()
    try:
        yield
    finally:
        AuthenticationTokenLoader.instance().reset_cache()


def auto_address() -> str | None:
    """What `ray.init("auto")` would join. If that is dead, it would try for minutes."""
    try:
        return services.canonicalize_bootstrap_address("auto")
    except (ConnectionError, ValueError):
        return None


def free_resources() -> dict[str, dict[str, float]]:
    """By node. `ray.available_resources` gives only their sum."""
    return state.available_resources_per_node()
