"""The actor that plays parts of a match."""

from collections.abc import Callable
from functools import cached_property

import torch

from cfr.evaluators.duplicate import Schedule
from games.game import Doubles

Scheduler = Callable[[], Schedule]  # that loads the players, on any node


class MatchWorker:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler

    @cached_property
    def _schedule(self) -> Schedule:
        torch.set_num_threads(1)
        return self._scheduler()

    def play(self, part: int) -> Doubles:
        return self._schedule.play(part)
