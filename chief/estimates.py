"""How much memory a run will need at its peak, and how much disk it will take."""

import math
from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from numpy.typing import NDArray

from cfr.algorithms.settings import NfspSettings, ValueSettings
from cfr.algorithms.snapshot import Snapshot
from cfr.fitting.settings import FitSettings
from cfr.networks.building import architecture_named, choose_spec
from cfr.networks.spec import NetworkSpec
from cfr.samplers.sampler import BaseSampler
from cfr.samplers.settings import SamplerSettings
from cfr.samples import Samples
from chief.machine import PROCESS_BYTES
from chief.placement import ComputeNode, Layout
from chief.progress import Progress
from chief.settings import Plan
from games.capabilities import Enumerable, Markov
from games.common.cgroups import machine_memory
from games.common.errors import UsageError
from games.tree import build_tree, estimate_nodes

Rows = dict[str, float]  # by config key
_RAY = 3 * PROCESS_BYTES  # the Chief, the EvalMaster and Ray's own processes
_TINY_TREE = 20_000  # nodes
_COPIES = 5  # of one player's rows, while they are merged and exchanged for a fit
_SOAP_COPIES = 9  # of a network's size, for its moments, axes and buffers
_FORECAST_SHARE, _FORECAST_SECONDS = 0.05, 30  # of a run that pass first, whichever is less
_LOG_BYTES = 2000  # an iteration
_VALUE_NETWORKS, _BYTES_A_HAND = 5, 150  # in a training spot, for both seats
_SNAPSHOT_COPIES = 2  # of those spots, as few of the networks' memories fill up


class Load(NamedTuple):
    node: ComputeNode
    parts: Counter[str]  # for all nodes
    part: float  # of those, that falls to this node

    @property
    def available(self) -> int:
        return self.node.memory or machine_memory()

    @property
    def share(self) -> float:
        return self.part * self.parts.total() / self.available


def tightest(plan: Plan, sampler: BaseSampler[Any], layout: Layout) -> Load:
    """The node whose memory is fullest."""
    learners = len(layout.places)
    parts = estimate_memory(plan, sampler, learners)
    loads = (Load(node, parts, count / learners) for node, count in layout.by_node.items())
    return max(loads, key=attrgetter("share"))


def require_memory(plan: Plan, sampler: BaseSampler[Any], layout: Layout) -> int:
    """Returns the estimate in bytes, or refuses a run that one of its nodes cannot hold."""
    node, parts, part = load = tightest(plan, sampler, layout)
    if load.share > 1:
        key, largest = parts.most_common(1)[0]
        where = f"on the node {node.host}, which" if node.id else "and this machine"
        when = " at the top of sampler.schedule" if key == "sampler.traversals" else ""
        raise UsageError(
            f"this run needs about {_gibibytes(part * parts.total())} of memory, {where} has"
            f" {_gibibytes(load.available)}. Lower {key}, which accounts for"
            f" {_gibibytes(part * largest)}{when}"
        )
    return parts.total()


def _kept_rows(plan: Plan, sampler: BaseSampler[Any], iterations: float) -> tuple[float, Rows]:
    """For one player: the most rows of an iteration, and those that each memory comes to hold."""
    algorithm, game, size = plan.algorithm, sampler.game, sampler.footprint
    if not size.rows:
        return 0, {}
    traversals = _most_traversals(algorithm.sampler, iterations)
    fresh, recorded = traversals * size.rows, traversals * size.others / max(1, game.players - 1)
    if isinstance(game, Enumerable) and sampler.merges_rows and not isinstance(game, Markov):
        distinct = _distinct_rows(game, max(fresh, recorded))
        fresh, recorded = min(fresh, distinct), min(recorded, distinct)
    rows = {}
    if algorithm.method.is_reading("average.memory"):
        rows["average.memory"] = min(algorithm.average.memory, (recorded or fresh) * iterations)
    if isinstance(algorithm.algorithm, NfspSettings):  # a transition has two keys
        rows["algorithm.replay"] = 2 * min(algorithm.algorithm.replay, fresh * iterations)
    if algorithm.regret.name == "linear":
        rows["regret.memory"] = min(algorithm.regret.memory, fresh * iterations)
    return fresh, rows


def _parameters_of(spec: NetworkSpec) -> int:
    return sum(map(math.prod, architecture_named(spec.architecture).shapes(spec).values()))


def estimate_memory(plan: Plan, sampler: BaseSampler[Any], learners: int) -> Counter[str]:
    """In bytes, by the config key that each part depends on."""
    algorithm, run, game, view = plan.algorithm, plan.run, sampler.game, sampler.rows
    sampling, iterations = algorithm.sampler, run.iterations or math.inf
    processes = PROCESS_BYTES + (run.backend == "ray") * (_RAY + learners * PROCESS_BYTES)
    if isinstance(values := algorithm.algorithm, ValueSettings):
        spot = _VALUE_NETWORKS * values.hands * _BYTES_A_HAND
        fitting = learners * values.batch * spot * sum(values.hidden) // 5
        kept = _SNAPSHOT_COPIES * values.memory * spot
        return Counter(
            {"learners": processes, "algorithm.memory": kept, "algorithm.batch": fitting}
        )
    row = (8 * view.key_words + 4 * view.actions + 4) / view.decisions_a_row
    traversals = _most_traversals(sampling, iterations)
    fresh, rows = _kept_rows(plan, sampler, iterations)
    trained = sum(map(run.matchmaker.trains, range(game.players)))
    parts = {key: row * trained * count for key, count in rows.items()}
    rows["sampler.traversals"] = fresh
    fitted = max(rows, key=rows.__getitem__)  # one fit runs at a time
    merged = fitted == "sampler.traversals" or sampling.merge_rows
    parts[fitted] = parts.get(fitted, 0) + row * (_COPIES if merged else 2) * rows[fitted]
    parts["learners"] = processes
    parts[sampling.working_key] = learners * sampler.working_bytes(traversals / learners, row)
    advantage = algorithm.advantage.for_rows(int(fresh / view.decisions_a_row))
    fits: dict[str, FitSettings] = {"advantage": advantage}
    if algorithm.method.is_reading("average.hidden"):
        fits["average"] = algorithm.average
    for name, fit in fits.items():
        spec = choose_spec(view, fit.network, fit.hidden)
        architecture = architecture_named(spec.architecture)
        numbers = 2 * view.feature_size + architecture.activations(spec) + 4 * view.actions
        parts[f"{name}.batch"] = min(fit.batch, fresh and fresh * iterations) * 4 * numbers
        copies = game.players + 5  # gradients, Adam's moments, messages
        copies += _SOAP_COPIES * game.players * (fit.optimizer == "soap")
        parts[f"{name}.hidden"] = 4 * _parameters_of(spec) * copies * learners
    return Counter({key: int(part) for key, part in parts.items()})


def _distinct_rows(game: Enumerable, enough: float) -> float:
    """Equal rows merge. Counting the information sets is cheap only in a tiny game."""
    nodes = estimate_nodes(game, stop_at=max(enough, _TINY_TREE))
    if nodes >= _TINY_TREE:
        return nodes
    return len(build_tree(game, remembering=True).keys) / game.players


def _most_traversals(sampling: SamplerSettings, iterations: float) -> int:
    """The schedule is straight between its points, so its peak is at one of them or at an end."""
    corners = [1, *(min(at + 1, iterations) for at, _ in sampling.schedule)]
    return max(sampling.traversals_in(int(number)) for number in corners)


def _gibibytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB"


class DiskForecast:
    """It goes by the run's first iterations, as no model foresees their pace or their rows."""

    def __init__(self, plan: Plan, sampler: BaseSampler[Any], learners: int) -> None:
        self._run, self._algorithm = plan.run, plan.algorithm
        self._sampler, self._learners, self._is_made = sampler, learners, False

    def is_due(self, progress: Progress) -> bool:
        """Once, and not after the first of several iterations, which records no strategy."""
        soon = min(_FORECAST_SECONDS, _FORECAST_SHARE * (progress.seconds + progress.seconds_left))
        has_begun = progress.iterations > 1 or self._run.iterations == 1
        return not self._is_made and has_begun and progress.seconds >= soon

    def make(self, progress: Progress, snapshots: Iterable[bytes]) -> int:
        """The bytes that the run folder will come to, from one Learner's snapshots by player."""
        self._is_made, run, average = True, self._run, self._algorithm.average
        stored = last = self._last_iteration(progress)
        between = math.ceil(60 * run.checkpoint.minutes / progress.pace)
        between = min(between, run.checkpoint.every or last)  # iterations, from one to the next
        checkpoints = {last, (last - 1) // between * between} - {0}  # the newest two are kept
        if run.single.memory:  # it thins the networks at each checkpoint
            stored = min(last, run.single.memory + between)
        averages = 1 + sum(mark < (run.minutes or 0) for mark in average.at_minutes)
        averages += (last - 1) // (average.every or last)
        total = float(last * _LOG_BYTES)
        for snapshot in map(Snapshot.decode, snapshots):
            network = _bytes_of(snapshot.network.values())
            total += stored * network + averages * (self._average_bytes() or network)
            for iteration in checkpoints:
                memories = self._memories(snapshot, progress.iterations, iteration)
                total += self._learners * (network + _bytes_of(snapshot.other.values()) + memories)
        return int(total)

    def _last_iteration(self, progress: Progress) -> int:
        """Traversing follows the schedule. The strides grow, as there may be millions to count."""
        traversals_in, done = self._algorithm.sampler.traversals_in, progress.iterations
        traversing = progress.pace * progress.traverse_seconds / progress.seconds
        a_traversal, most = traversing / traversals_in(done), self._run.iterations or math.inf
        left = 60 * (self._run.minutes or math.inf) - progress.seconds
        while left > 0 and done < most:
            each = progress.pace - traversing + a_traversal * traversals_in(done + 1)
            stride = math.ceil(min(1 + done / 50, left / each, most - done))
            done, left = done + stride, left - stride * each
        return done

    def _memories(self, snapshot: Snapshot, done: int, then: int) -> float:
        """They go on growing as they have, until they are full."""
        algorithm, view = self._algorithm, self._sampler.rows
        regret_room = algorithm.regret.rehearsal
        if isinstance(algorithm.algorithm, NfspSettings):
            regret_room = algorithm.algorithm.replay
        elif isinstance(algorithm.algorithm, ValueSettings):
            regret_room = _VALUE_NETWORKS * algorithm.algorithm.memory
        elif algorithm.regret.name == "linear":
            regret_room = algorithm.regret.memory

        def grown(rows: Samples, growth: float, room: int) -> float:
            own_room = room / view.decisions_a_row / self._learners
            # A replay keeps all of the latest iteration, whatever its room.
            return rows.size and _bytes_of(rows) * min(growth, max(1, own_room / rows.size))

        regrets = grown(snapshot.regrets.rows, then / done, regret_room)
        growth = (then - 1) / max(1, done - 1)
        return regrets + grown(snapshot.strategies.rows, growth, algorithm.average.memory)

    def _average_bytes(self) -> int | None:
        """None if the average is a mean of the advantage network's own parameters."""
        if not self._algorithm.method.is_reading("average.hidden"):
            return None
        average = self._algorithm.average
        return 4 * _parameters_of(choose_spec(self._sampler.rows, average.network, average.hidden))


def _bytes_of(arrays: Iterable[NDArray[Any]]) -> int:
    return sum(array.nbytes for array in arrays)
