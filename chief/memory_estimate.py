"""How much memory a run will need at its peak, by the config key that each part depends on."""

import math
from collections import Counter
from typing import Any

from cfr.networks.building import architecture_named, choose_spec
from cfr.samplers.sampler import BaseSampler
from chief.machine import machine_memory
from chief.placement import Layout
from chief.settings import Plan
from games.errors import UsageError
from games.game import Enumerable, Markov
from games.tree import estimate_nodes

_MEBIBYTE = 2**20
_A_PROCESS = 330 * _MEBIBYTE  # Python with torch and numba
_RAY = 3 * _A_PROCESS  # the Chief, the EvalMaster and Ray's own processes
_COPIES = 5  # of one player's rows, while they are merged and exchanged for a fit


def require_memory(plan: Plan, sampler: BaseSampler[Any], layout: Layout) -> int:
    """Returns the estimate in bytes, or refuses a run that one of its nodes cannot hold."""
    parts = estimate_memory(plan, sampler, len(layout.places))
    total, (key, largest) = parts.total(), parts.most_common(1)[0]
    for node, learners in layout.by_node.items():
        share, available = learners / len(layout.places), node.memory or machine_memory()
        if share * total > available:
            where = f"on the node {node.host}, which" if node.id else "and this machine"
            raise UsageError(
                f"this run needs about {gibibytes(share * total)} of memory, {where} has"
                f" {gibibytes(available)}. Lower {key}, which accounts for"
                f" {gibibytes(share * largest)}"
                + " at the top of sampler.schedule"
                * (key == "sampler.traversals")
            )
    return total


def estimate_memory(plan: Plan, sampler: BaseSampler[Any], learners: int) -> Counter[str]:
    algorithm, run, game, view = plan.algorithm, plan.run, sampler.game, sampler.rows
    sampling = algorithm.sampler
    row = (8 * view.key_words + 4 * view.actions + 4) / view.decisions_a_row
    iterations = run.iterations or math.inf
    # The schedule is straight between its points, so its peak is at one of them or at an end.
    corners = [1, *(min(at + 1, iterations) for at, _ in sampling.schedule)]
    traversals = max(sampling.traversals_in(int(number)) for number in corners)
    size = sampler.footprint
    fresh, recorded = traversals * size.rows, traversals * size.others
    if isinstance(game, Enumerable) and sampling.merge_rows and not isinstance(game, Markov):
        fresh = min(fresh, estimate_nodes(game, stop_at=fresh))

    if not fresh:  # it keeps no rows
        iterations = 0
    rows = {"average.memory": min(algorithm.average.memory, (recorded or fresh) * iterations)}
    if algorithm.regret.name == "linear":
        rows["regret.memory"] = min(algorithm.regret.memory, fresh * iterations)
    parts = {key: row * game.players * count for key, count in rows.items()}
    rows["sampler.traversals"] = fresh
    fitted = max(rows, key=rows.__getitem__)  # one fit runs at a time
    merged = sampling.merge_rows or fitted == "sampler.traversals"
    parts[fitted] = parts.get(fitted, 0) + row * (_COPIES if merged else 2) * rows[fitted]
    on_ray = run.backend == "ray"
    parts["learners"] = _A_PROCESS + on_ray * (_RAY + learners * _A_PROCESS)
    parts[sampling.working_key] = learners * sampler.working_bytes(traversals / learners, row)
    advantage = algorithm.advantage.for_rows(int(fresh / view.decisions_a_row))
    for name, fit in (("advantage", advantage), ("average", algorithm.average)):
        spec = choose_spec(view, fit.network, fit.hidden)
        architecture = architecture_named(spec.architecture)
        numbers = 2 * view.feature_size + architecture.activations(spec) + 4 * view.actions
        parts[f"{name}.batch"] = min(fit.batch, fresh * iterations) * 4 * numbers
        parameters = sum(map(math.prod, architecture.shapes(spec).values()))
        copies = learners * (game.players + 5)  # gradients, Adam's moments, messages
        parts[f"{name}.hidden"] = 4 * parameters * copies
    return Counter({key: int(part) for key, part in parts.items()})


def gibibytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB"
