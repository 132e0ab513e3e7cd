"""The Chief: keeps every iteration's strategy, and writes the run's networks and metrics."""

import math
import textwrap
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import psutil
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from cfr.algorithms.reports import FitReport
from cfr.networks.network_file import StoredNetworks
from cfr.networks.spec import IterationStrategy, SavedNetwork
from cfr.policies.policy_file import Kind
from chief.checkpoints import Checkpoint, Ledger
from chief.run_folder import RunFolder, read_metrics
from games.common.code_file import CodeFile
from games.common.files import flush_to_disk, to_json
from workers.reports import EvalReport, Iteration

_BY_SECOND = ("exploitability", "lower_bound", "winnings", "error", "locked_loss", "eval")
_MEBIBYTE = 2**20
_LEARNERS_A_LINE = 8  # more take turns, or they would fill the metrics


class Chief:
    def __init__(self, folder: RunFolder, own_networks: Sequence[CodeFile] = ()) -> None:
        self._folder, self._own_networks = folder, own_networks
        self._rendezvous: list[tuple[str, bytes]] = []  # where Learners find each other
        self._unflushed: list[tuple[Kind, int]] = []
        self._opened = ExitStack()

    def open(self, start: Checkpoint) -> None:
        """Take the run up at a checkpoint."""
        self._newest, self._decisions = start.iteration, start.progress.decisions
        self._ledger = start.ledger
        self._reached_at = {start.iteration: start.progress.training_seconds}
        self._averaged_at: dict[int, float] = {}  # with the fit that made that average
        earlier = list(read_metrics(self._folder.metrics))
        for line in (line for line in earlier if "seconds/fit_average" in line):
            self._averaged_at[int(line["iteration"])] = line["seconds"]
        self._metrics = self._opened.enter_context(closing(Metrics(self._folder, earlier)))

    def append(self, iteration: Iteration, weight: float, seconds: float) -> None:
        started, number = time.perf_counter(), iteration.number
        networks = [reports[0].fit.network for reports in iteration.updates]
        self._store("advantage", StoredNetworks(networks, number, weight))
        self._newest, self._reached_at[number] = number, seconds

        self._decisions += iteration.decisions
        scalars = iteration_scalars(iteration, self._decisions)
        scalars["resident_mib/chief"] = psutil.Process().memory_info().rss / _MEBIBYTE
        scalars["seconds/store"] = time.perf_counter() - started
        self._metrics.write(number, seconds, scalars)

    def store_average(self, iteration: int, fits: Sequence[FitReport], fit_seconds: float) -> None:
        self._store("average", StoredNetworks([fit.network for fit in fits], iteration, 1.0))
        scalars = {f"loss/average_player_{seat}": fit.loss for seat, fit in enumerate(fits)}
        scalars["seconds/fit_average"] = fit_seconds
        self._averaged_at[iteration] = self._reached_at[iteration] + fit_seconds
        self._metrics.write(iteration, self._averaged_at[iteration], scalars)

    def record(self, report: EvalReport) -> None:
        for score in report.scores:
            scalars = {score.tag: score.value}
            scalars |= {f"ci95/{score.policy}": score.ci95} if score.ci95 else {}
            self._write_score(score.policy, score.iteration, scalars)
        if standing := report.standing:
            scalars = {f"rating/{name}": value for name, value in standing.rating._asdict().items()}
            for key, won in standing.winnings.items():
                scalars[f"winnings_against/{key}"] = won.mean
                scalars |= {f"ci95_against/{key}": won.ci95} if won.known_ci95 else {}
            self._write_score(standing.ladder.policy, standing.iteration, scalars)
            self._ledger = replace(self._ledger, ladder=standing.ladder)
        cost = {
            "seconds/evaluate": report.seconds,
            "resident_mib/eval_master": report.resident_bytes / _MEBIBYTE,
        }
        self._metrics.write(self._newest, self._reached_at[self._newest], cost)

    def strategies(self, first: int, last: int) -> list[list[IterationStrategy]]:
        mixture = self._folder.mixture(last, first)
        return [networks.with_code(self._own_networks).strategies() for networks in mixture]

    def average(self, iteration: int) -> Sequence[SavedNetwork]:
        return self._folder.read("average", iteration).with_code(self._own_networks).networks

    def post(self, key: str, value: bytes) -> None:
        self._rendezvous.append((key, value))

    def posted(self, seen: int) -> list[tuple[str, bytes]]:
        return self._rendezvous[seen:]

    def ledger(self) -> Ledger:
        """For a checkpoint: all that it covers is safely on disk."""
        self._folder.flush(self._unflushed)
        self._unflushed.clear()
        return replace(self._ledger, metrics_bytes=self._metrics.flush())

    def close(self) -> None:
        self._opened.close()

    def _write_score(self, policy: str, iteration: int, scalars: Mapping[str, float]) -> None:
        """At the seconds that it took to get that policy. A resume may score one again."""
        if not self._metrics.has(iteration, scalars):
            fitted = self._averaged_at.get(iteration) if policy == "average" else None
            self._metrics.write(iteration, fitted or self._reached_at[iteration], scalars)

    def _store(self, kind: Kind, networks: StoredNetworks) -> None:
        self._folder.write(kind, networks)
        self._ledger = self._ledger.extended(kind, networks.digest())
        self._unflushed.append((kind, networks.iteration))


def iteration_scalars(iteration: Iteration, decisions: int) -> dict[str, float]:
    """`decisions` are those of the whole run so far."""
    updates = enumerate(iteration.updates)
    trained = {seat: reports for seat, reports in updates if reports[0].learned}
    scalars = {
        "schedule/traversals_per_player": iteration.traversals / len(trained),
        "schedule/decisions_so_far": decisions,
        "throughput/decisions_per_second": iteration.decisions / iteration.traverse_seconds,
        "throughput/traversals_per_second": iteration.traversals / iteration.traverse_seconds,
        "seconds/traverse": iteration.traverse_seconds,
        "seconds/fit": iteration.fit_seconds,
    }
    for seat, reports in trained.items():
        if reports[0].scalars:
            scalars |= {tag: float(value) for tag, value in reports[0].scalars.items()}
            continue
        scalars[f"loss/advantage_player_{seat}"] = reports[0].fit.loss
        scalars[f"memory_rows/advantage_player_{seat}"] = sum(r.advantage_rows for r in reports)
        scalars[f"memory_rows/strategy_player_{seat}"] = sum(r.strategy_rows for r in reports)
    learners = trained[max(trained)]
    turns = math.ceil(len(learners) / _LEARNERS_A_LINE)
    for rank in range(iteration.number % turns, len(learners), turns):
        scalars[f"resident_mib/learner_{rank}"] = learners[rank].resident_bytes / _MEBIBYTE
    return scalars


class Metrics:
    """TensorBoard's file is made anew from the `earlier` lines, which a resume has cut back."""

    def __init__(self, folder: RunFolder, earlier: Sequence[Mapping[str, float]]) -> None:
        self._file = folder.metrics
        self._lines = folder.metrics.open("a", buffering=1, encoding="utf-8")
        self._newest: dict[str, int] = {}  # iteration, by tag
        for file in filter(_is_ours, list(folder.tensorboard.glob("events.out.tfevents.*"))):
            file.unlink()
        self._events = EventFileWriter(str(folder.tensorboard), flush_secs=5)
        config = textwrap.indent(folder.config.read_text(encoding="utf-8"), "    ")
        began = time.time() - (earlier[-1]["seconds"] if earlier else 0)
        self._add(text_pb("config", config), 0, began)  # indented, Markdown shows it as it is
        for line in earlier:
            self._plot(line, began + line["seconds"])

    def has(self, iteration: int, tags: Iterable[str]) -> bool:
        return all(self._newest.get(tag) == iteration for tag in tags)

    def write(self, iteration: int, seconds: float, scalars: Mapping[str, float]) -> None:
        line = {"iteration": iteration, "seconds": round(seconds, 3), **scalars}
        self._lines.write(to_json(line) + "\n")
        self._plot(line, time.time())

    def flush(self) -> int:
        """Returns the size of the JSON lines, which are then safely on disk."""
        flush_to_disk(self._file)
        return self._file.stat().st_size

    def close(self) -> None:
        self._lines.close()
        self._events.close()

    def _plot(self, line: Mapping[str, float], when: float) -> None:
        by_iteration, by_second = summary_pb2.Summary(), summary_pb2.Summary()
        for tag in (tag for tag in line if "/" in tag):
            self._newest[tag] = int(line["iteration"])
            by_iteration.value.add(tag=tag, simple_value=line[tag])
            if tag.partition("/")[0] in _BY_SECOND:
                by_second.value.add(tag=tag.replace("/", "_by_second/", 1), simple_value=line[tag])
        self._add(by_iteration, int(line["iteration"]), when)
        if by_second.value:
            self._add(by_second, round(line["seconds"]), when)

    def _add(self, summary: summary_pb2.Summary, step: int, when: float) -> None:
        self._events.add_event(event_pb2.Event(wall_time=when, step=step, summary=summary))


def _is_ours(events: Path) -> bool:
    """A callback may keep a file of its own there. Ours start with the config."""
    first = islice(LegacyEventFileLoader(str(events)).Load(), 2)
    return any(value.tag == "config" for event in first for value in event.summary.value)
