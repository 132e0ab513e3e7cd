"""Iterating a solver until a number of iterations, a time or an accuracy is reached."""

import math
import time
from collections.abc import Callable, Sized
from typing import NamedTuple

from games.game import Report

_FIRST_CHECK = 16
_STEEPEST = 2.0  # exploitability seldom falls faster than t to the minus this power


class Limits(NamedTuple):
    iterations: float = math.inf
    seconds: float = math.inf
    accuracy: float | None = None  # in percent of the pot


def iterate_within(
    limits: Limits,
    iterate: Callable[[], None],
    report: Report,
    stops: Sized,
    accuracy: Callable[[], float] | None = None,
) -> None:
    """Go on from the first iteration, which is off the clock as it may compile.

    It ends early once `stops` is not empty.
    """
    started, number = time.monotonic(), 1
    task, check, expected = "solving", _FIRST_CHECK, math.inf
    while not stops:
        done = max(number / limits.iterations, (time.monotonic() - started) / limits.seconds)
        if done >= 1:
            return
        if accuracy and limits.accuracy and number == check:
            if (reached := accuracy()) <= limits.accuracy:
                return
            # A check costs about as much as an iteration, so it waits until it might pass.
            expected = number * (reached / limits.accuracy) ** (1 / _STEEPEST)
            check = math.ceil(min(max(expected, number * 1.02 + 1), number * 3))
            task = f"solving, {reached:.3g}% of the pot at iteration {number:,}"
        report(task, max(done, min(number / expected, 0.99), 1e-9))
        iterate()
        number += 1
