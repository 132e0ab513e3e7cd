"""How much memory a run will need at its peak, and how much disk it will take."""

import math
from collections import Counter
from operator import attrgetter
from typing import Any, NamedTuple

from cfr.algorithms.registry import NfspSettings
from cfr.networks.building import architecture_named, choose_spec
from cfr.networks.spec import NetworkSpec
from cfr.poker.blueprint.blocks.sampler import BlockSampler
from cfr.samplers.sampler import BaseSampler
from cfr.samplers.settings import SamplerSettings
from chief.machine import PROCESS_BYTES, machine_memory
from chief.placement import ComputeNode, Layout
from chief.settings import Plan
from games.common.errors import UsageError
from games.game import Enumerable, Markov
from games.tree import build_tree, estimate_nodes

Rows = dict[str, float]  # by config key
_RAY = 3 * PROCESS_BYTES  # the Chief, the EvalMaster and Ray's own processes
_TINY_TREE = 20_000  # nodes
_COPIES = 5  # of one player's rows, while they are merged and exchanged for a fit


# A little faster than today's cores, so that the estimate errs on the high side.
_FLOPS, _STEP_SECONDS, _UPDATE_SECONDS = 6e10, 5e-4, 0.01
_DECISIONS_A_SECOND = {"block": 1.2e7, "range": 6e6}
_USUAL_DECISIONS_A_SECOND = 1.5e6
_OPTIMISER_COPIES = 8  # of the towers' parameters, in a Learner's checkpoint
_LOG_BYTES = 3000  # an iteration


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
        raise UsageError(
            f"this run needs about {gibibytes(part * parts.total())} of memory, {where} has"
            f" {gibibytes(load.available)}. Lower {key}, which accounts for"
            f" {gibibytes(part * largest)}"
            + " at the top of sampler.schedule"
            * (key == "sampler.traversals")
        )
    return parts.total()


def kept_rows(plan: Plan, sampler: BaseSampler[Any], iterations: float) -> tuple[float, Rows]:
    """For one player: the most rows of an iteration, and those that each memory comes to hold."""
    algorithm, game, sampling = plan.algorithm, sampler.game, plan.algorithm.sampler
    traversals, size = _most_traversals(sampling, iterations), sampler.footprint
    fresh, recorded = traversals * size.rows, traversals * size.others
    if isinstance(game, Enumerable) and sampling.merge_rows and not isinstance(game, Markov):
        distinct = _distinct_rows(game, max(fresh, recorded))
        fresh, recorded = min(fresh, distinct), min(recorded, distinct)
    if not fresh:  # it keeps no rows
        iterations = 0
    rows = {"average.memory": min(algorithm.average.memory, (recorded or fresh) * iterations)}
    if isinstance(algorithm.algorithm, NfspSettings):  # a transition has two keys
        rows["algorithm.replay"] = 2 * min(algorithm.algorithm.replay, fresh * iterations)
    elif not algorithm.is_deep_cfr:
        rows = {}
    if algorithm.regret.name == "linear":
        rows["regret.memory"] = min(algorithm.regret.memory, fresh * iterations)
    return fresh, rows


def row_bytes(sampler: BaseSampler[Any]) -> float:
    view = sampler.rows
    return (8 * view.key_words + 4 * view.actions + 4) / view.decisions_a_row


def parameters_of(spec: NetworkSpec) -> int:
    return sum(map(math.prod, architecture_named(spec.architecture).shapes(spec).values()))


def estimate_memory(plan: Plan, sampler: BaseSampler[Any], learners: int) -> Counter[str]:
    algorithm, run, game, view = plan.algorithm, plan.run, sampler.game, sampler.rows
    sampling, row, iterations = algorithm.sampler, row_bytes(sampler), run.iterations or math.inf
    traversals = _most_traversals(sampling, iterations)
    fresh, rows = kept_rows(plan, sampler, iterations)
    parts = {key: row * game.players * count for key, count in rows.items()}
    rows["sampler.traversals"] = fresh
    fitted = max(rows, key=rows.__getitem__)  # one fit runs at a time
    merged = sampling.merge_rows or fitted == "sampler.traversals"
    parts[fitted] = parts.get(fitted, 0) + row * (_COPIES if merged else 2) * rows[fitted]
    on_ray = run.backend == "ray"
    parts["learners"] = PROCESS_BYTES + on_ray * (_RAY + learners * PROCESS_BYTES)
    parts[sampling.working_key] = learners * sampler.working_bytes(traversals / learners, row)
    advantage = algorithm.advantage.for_rows(int(fresh / view.decisions_a_row))
    for name, fit in (("advantage", advantage), ("average", algorithm.average)):
        spec = choose_spec(view, fit.network, fit.hidden)
        architecture = architecture_named(spec.architecture)
        numbers = 2 * view.feature_size + architecture.activations(spec) + 4 * view.actions
        parts[f"{name}.batch"] = min(fit.batch, fresh and fresh * iterations) * 4 * numbers
        copies = learners * (game.players + 5)  # gradients, Adam's moments, messages
        parts[f"{name}.hidden"] = 4 * parameters_of(spec) * copies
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


def gibibytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB"


def estimate_disk(plan: Plan, sampler: BaseSampler[Any], learners: int) -> int:
    run, algorithm, players = plan.run, plan.algorithm, sampler.game.players
    advantage, average = (
        parameters_of(choose_spec(sampler.rows, fit.network, fit.hidden))
        for fit in (algorithm.advantage, algorithm.average)
    )
    iterations = stored = _iterations(plan, sampler, learners, advantage, run.minutes)
    if run.single.memory:  # and those since the last checkpoint
        unthinned = _iterations(plan, sampler, learners, advantage, run.checkpoint.minutes)
        stored = min(stored, run.single.memory + min(unthinned, run.checkpoint.every or unthinned))
    averages = 1 + len(algorithm.average.at_minutes)
    averages += iterations // (algorithm.average.every or iterations + 1)
    rows = sum(kept_rows(plan, sampler, iterations)[1].values())
    copies = learners * (_OPTIMISER_COPIES if isinstance(sampler, BlockSampler) else 1)
    checkpoint = rows * row_bytes(sampler) + 4 * advantage * copies
    networks = 4 * (stored * advantage + averages * average)
    return int(players * (networks + 2 * checkpoint) + iterations * _LOG_BYTES)


def _iterations(
    plan: Plan, sampler: BaseSampler[Any], learners: int, parameters: int, minutes: float | None
) -> int:
    """So many fit in that time. They are counted in growing strides, as there may be millions."""
    done, left, most = 0, 60 * (minutes or math.inf), plan.run.iterations or math.inf
    while left > 0 and done < most:
        each = sampler.game.players * _update_seconds(plan, sampler, learners, parameters, done + 1)
        stride = math.ceil(min(1 + done / 50, left / each, most - done))
        done, left = done + stride, left - stride * each
    return done


def _update_seconds(
    plan: Plan, sampler: BaseSampler[Any], learners: int, parameters: int, iteration: int
) -> float:
    sampling, fit = plan.algorithm.sampler, plan.algorithm.advantage
    traversals, steps = sampling.traversals_in(iteration), float(fit.steps)
    if isinstance(sampler, BlockSampler):
        steps = traversals / sampler.settings.boards
        rows = steps * sampler.hands
        decisions = rows * sampler.lines.chances[sampler.tree.decisions].sum()
    else:
        size = sampler.footprint
        decisions = traversals * (size.rows + size.others) / learners
        grown = fit.for_rows(int(traversals * size.rows / sampler.rows.decisions_a_row))
        rows = grown.steps * grown.batch / learners
    walking = decisions / _DECISIONS_A_SECOND.get(sampling.name, _USUAL_DECISIONS_A_SECOND)
    return _UPDATE_SECONDS + walking + steps * _STEP_SECONDS + 6 * rows * parameters / _FLOPS
