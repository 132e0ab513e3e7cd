"""What the Learners of a team send each other. They really run, as threads over gloo."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from cfr.algorithms.algorithm import algorithm_for
from chief.chief import Chief
from chief.machine import LOOPBACK
from chief.run_folder import RunFolder
from chief.settings import Plan
from chief.sizing import grown
from workers.teams import GlooTeam, Rendezvous

Result = TypeVar("Result")
_ITERATIONS = 2


class Traffic(NamedTuple):
    """Of the mean Learner in one iteration."""

    messages: float  # that it sends
    sent: float  # bytes
    sums: list[int]  # the bytes of each sum or broadcast
    exchanges: float  # of rows, or of their counts
    row_bytes: float
    work: float  # seconds of its own
    spread: float  # their deviation over the Learners, summed over the stretches between meetings


class CountingGroup:
    """Gloo's own operations count by their textbook messages."""

    def __init__(self, group: Any) -> None:
        self._group, self._others = group, group.size() - 1
        self.recv = group.recv
        self.messages = self.sent = self.exchanges = self.row_bytes = 0.0

    def send(self, tensors: list[torch.Tensor], *to: int) -> Any:
        self._count(1, tensors[0].nbytes)
        return self._group.send(tensors, *to)

    def allreduce(self, tensors: list[torch.Tensor]) -> Any:
        self._count(2 * self._others, 2 * tensors[0].nbytes * self._others / (self._others + 1))
        return self._group.allreduce(tensors)

    def broadcast(self, tensors: list[torch.Tensor]) -> Any:
        share = self._others / (self._others + 1)  # everyone but the first gets it once
        self._count(share, share * tensors[0].nbytes)
        return self._group.broadcast(tensors)

    def alltoall_base(self, into: torch.Tensor, rows: torch.Tensor, *counts: list[int]) -> Any:
        leaving = rows.nbytes * (1 - counts[1][self._group.rank()] / max(1, len(rows)))
        self._count(self._others, leaving)
        self.exchanges, self.row_bytes = self.exchanges + 1, self.row_bytes + leaving
        return self._group.alltoall_base(into, rows, *counts)

    def _count(self, messages: float, sent: float) -> None:
        self.messages, self.sent = self.messages + messages, self.sent + sent


class TimedTeam(GlooTeam):
    """It notes its thread's processor time between meetings, which other threads do not add to."""

    def __init__(self, rank: int, size: int, rendezvous: Rendezvous) -> None:
        super().__init__(rank, size, LOOPBACK, rendezvous)
        self._group = self.counts = CountingGroup(self._group)
        self.sums, self.stretches, self.resumed = list[int](), list[float](), 0.0

    def sum_(self, tensor: torch.Tensor) -> None:
        self.sums.append(tensor.nbytes)
        self._meet(super().sum_, tensor)

    def broadcast_(self, tensor: torch.Tensor) -> None:
        self.sums.append(tensor.nbytes)
        self._meet(super().broadcast_, tensor)

    def _all_to_all(self, rows: Any, sent: Any, received: Any) -> Any:
        return self._meet(super()._all_to_all, rows, sent, received)

    def _meet(self, operation: Callable[..., Result], *arguments: Any) -> Result:
        self.stretches.append(time.thread_time() - self.resumed)
        result = operation(*arguments)
        self.resumed = time.thread_time()
        return result


def on_a_team(size: int, work: Callable[[TimedTeam], Result]) -> list[Result]:
    rendezvous = Chief(RunFolder(Path()))
    with ThreadPoolExecutor(size, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        return list(pool.map(lambda rank: work(TimedTeam(rank, size, rendezvous)), range(size)))


def measure_traffic(plan: Plan, size: int) -> Traffic:
    """The work grows with the team as the preset's does, but the widths stay."""
    widths = frozenset({"advantage.hidden", "average.hidden"})
    settings, game = grown(plan.algorithm, size / 2, 1, widths), plan.env.build()

    def member(team: TimedTeam) -> TimedTeam:
        algorithm = algorithm_for(settings)(game, settings, 0, team=team)
        team.resumed = time.thread_time()
        for iteration in range(1, _ITERATIONS + 1):
            for player in range(game.players):
                algorithm.update(player, iteration)
        return team

    teams = on_a_team(size, member)
    stretches = np.array([team.stretches for team in teams]) / _ITERATIONS

    def mean(name: str) -> float:
        return float(np.mean([getattr(team.counts, name) for team in teams])) / _ITERATIONS

    return Traffic(
        mean("messages"),
        mean("sent"),
        teams[0].sums[-len(teams[0].sums) // _ITERATIONS :],
        mean("exchanges"),
        mean("row_bytes"),
        work=float(stretches.mean(axis=0).sum()),
        spread=float(stretches.std(axis=0, ddof=1).sum()),
    )
