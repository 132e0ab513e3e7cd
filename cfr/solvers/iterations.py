"""How the variants of CFR weigh their iterations, and when a solver stops."""

import math
import time
from collections.abc import Callable, Sized
from typing import NamedTuple

from games.game import Report

_FIRST_CHECK = 16
_STEEPEST = 2.0  # exploitability seldom falls faster than t to the minus this power


class Variant(NamedTuple):
    """Factors after iteration t, for the summed regrets by their sign."""

    positive: Callable[[int], float]
    negative: Callable[[int], float]
    weight_exponent: float  # iteration t weighs t to this power in the average


VARIANTS = {
    "cfr": Variant(lambda t: 1, lambda t: 1, 0),  # Zinkevich et al. 2007
    "cfr+": Variant(lambda t: 1, lambda t: 0, 1),  # Tammelin 2014
    "linear": Variant(lambda t: t / (t + 1), lambda t: t / (t + 1), 1),  # Brown and Sandholm 2019
    "discounted": Variant(lambda t: t**1.5 / (t**1.5 + 1), lambda t: 0.5, 2),  # the same paper
}
# On hold'em spots, these constants take about a fifth fewer iterations than the paper's.
RANGE_VARIANTS = VARIANTS | {
    "discounted": Variant(lambda t: t**1.5 / (t**1.5 + 2), lambda t: 0.4, 3)
}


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
