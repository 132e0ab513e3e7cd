"""The Chief: keeps every iteration's strategy, and is the only writer of the run folder."""

import hashlib
import time
from collections.abc import Sequence
from functools import partial

import psutil

from cfr.network_file import StoredNetworks
from cfr.strategy_buffer import IterationStrategy, StrategyBuffer, Weights
from chief.metrics import Metrics
from chief.run_folder import RunFolder
from workers.reports import EvalReport, FitReport, Iteration

_MEBIBYTE = 2**20


class Chief:
    def __init__(self, folder: RunFolder, players: int) -> None:
        self._folder = folder
        self._buffers = [StrategyBuffer() for _ in range(players)]
        self._metrics = Metrics(folder)
        self._hashes = {"advantage": hashlib.sha256(), "average": hashlib.sha256()}
        self._reached_at = {0: 0.0}  # seconds of training, by iteration
        self._board: dict[str, bytes] = {}  # where Learners find each other

    def append(self, iteration: Iteration, weight: float, seconds: float) -> None:
        started, number = time.perf_counter(), iteration.number
        networks = [reports[0].fit.network for reports in iteration.updates]
        content = self._folder.write("advantage", StoredNetworks(networks, number, weight))
        self._hashes["advantage"].update(content)
        for seat, buffer in enumerate(self._buffers):
            buffer.append(IterationStrategy(number, weight, networks[seat]))
            buffer.offload(partial(self._read_back, seat))  # or memory would grow with the run
        self._reached_at[number] = seconds

        scalars = _iteration_scalars(iteration)
        scalars["resident_mib/chief"] = psutil.Process().memory_info().rss / _MEBIBYTE
        scalars["seconds/store"] = time.perf_counter() - started
        self._metrics.write(number, seconds, scalars)

    def store_average(self, iteration: int, fits: Sequence[FitReport], fit_seconds: float) -> None:
        stored = StoredNetworks([fit.network for fit in fits], iteration, 1.0)
        self._hashes["average"].update(self._folder.write("average", stored))
        scalars = {f"loss/average_player_{seat}": fit.loss for seat, fit in enumerate(fits)}
        scalars["seconds/fit_average"] = fit_seconds
        self._metrics.write(iteration, self._reached_at[iteration], scalars)

    def record(self, report: EvalReport) -> None:
        for score in report.scores:
            seconds, name = self._reached_at[score.iteration], score.policy
            scalars = {f"{score.measure}/{name}": score.value}
            scalars |= {f"ci95/{name}": score.ci95} if score.ci95 else {}
            self._metrics.write(score.iteration, seconds, scalars)
            self._metrics.plot(round(seconds), {f"{score.measure}_by_second/{name}": score.value})
        now = len(self._buffers[0])
        cost = {
            "seconds/evaluate": report.seconds,
            "resident_mib/eval_master": report.resident_bytes / _MEBIBYTE,
        }
        self._metrics.write(now, self._reached_at[now], cost)

    def strategies(self, first: int, last: int) -> list[list[IterationStrategy]]:
        return [[buffer.at(t) for buffer in self._buffers] for t in range(first, last + 1)]

    def average(self, iteration: int) -> Sequence[Weights]:
        return self._folder.read("average", iteration).networks

    def post(self, key: str, value: bytes) -> None:
        self._board[key] = value

    def posted(self) -> dict[str, bytes]:
        return self._board.copy()

    def close(self) -> str:
        """Flush the metrics, and return the digest of all stored networks."""
        self._metrics.close()
        return hashlib.sha256(b"".join(part.digest() for part in self._hashes.values())).hexdigest()

    def _read_back(self, seat: int, iteration: int) -> IterationStrategy:
        return self._folder.strategies(iteration)[seat]


def _iteration_scalars(iteration: Iteration) -> dict[str, float]:
    scalars = {
        "schedule/traversals_per_player": iteration.traversals / len(iteration.updates),
        "throughput/decisions_per_second": iteration.decisions / iteration.traverse_seconds,
        "throughput/traversals_per_second": iteration.traversals / iteration.traverse_seconds,
        "seconds/traverse": iteration.traverse_seconds,
        "seconds/fit": iteration.fit_seconds,
    }
    for seat, reports in enumerate(iteration.updates):
        scalars[f"loss/advantage_player_{seat}"] = reports[0].fit.loss
        scalars[f"memory_rows/advantage_player_{seat}"] = sum(r.advantage_rows for r in reports)
        scalars[f"memory_rows/strategy_player_{seat}"] = sum(r.strategy_rows for r in reports)
    for rank, report in enumerate(iteration.updates[-1]):
        scalars[f"resident_mib/learner_{rank}"] = report.resident_bytes / _MEBIBYTE
    return scalars
