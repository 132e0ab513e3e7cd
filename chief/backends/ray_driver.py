"""Connecting this process to a Ray, without Ray changing how the process behaves."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager

import ray

from chief.backends.private_ray import environment
from chief.backends.ray_internals import errors_unprinted, token_read_afresh, uv_ignored
from chief.signals import signals_held, termination_unwinds


@contextmanager
def driver_settings() -> Iterator[None]:
    # The first error is reported; its echoes add nothing.
    quiet = {"RAY_IGNORE_UNHANDLED_ERRORS": "1"}
    with termination_unwinds(), environment(quiet), token_read_afresh():
        yield


def connect(address: str, empty_folder: str) -> None:
    with (
        signals_held(),  # half a connection cannot be closed
        uv_ignored(),
        errors_unprinted(),
        chdir(empty_folder),  # actors import from here first, so no user's games.py may be here
        ThreadPoolExecutor(1) as thread,  # in the main one, Ray takes over SIGTERM
    ):
        thread.submit(ray.init, address, logging_level=logging.ERROR, log_to_driver=False).result()


def disconnect() -> None:
    with signals_held():
        ray.shutdown()
