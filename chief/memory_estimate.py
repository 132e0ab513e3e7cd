"""How much memory a run will need at its peak, by the config key that each part depends on."""

import math
from collections import Counter

import numpy as np

from cfr.networks.shapes import parameter_count
from cfr.samplers.ranges.by_decision import BettingTree
from cfr.samplers.ranges.by_hand import rows_of
from cfr.schedule import scheduled_traversals
from cfr.settings import FitSettings, SamplerSettings
from chief.machine import machine_memory
from chief.placement import Layout
from chief.settings import Plan
from games.errors import UsageError
from games.game import Doubles, Enumerable, Game, Indices, Markov, Rows
from games.size import Footprint, footprint
from games.tree import estimate_nodes

_MEBIBYTE = 2**20
_A_PROCESS = 330 * _MEBIBYTE  # Python with torch and numba
_RAY = 3 * _A_PROCESS  # the Chief, the EvalMaster and Ray's own processes
_COPIES = 5  # of one player's rows, while they are merged and exchanged for a fit
_ARRAYS_A_WALK = 6  # with heads: both strategies, the regrets, the plans, and their copies
_A_CHILD = 60  # bytes of indices, draws and values that a level keeps for each child


def require_memory(plan: Plan, game: Game, layout: Layout) -> int:
    """Returns the estimate in bytes, or refuses a run that one of its nodes cannot hold."""
    parts = estimate_memory(plan, game, len(layout.places))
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


def estimate_memory(plan: Plan, game: Game, learners: int) -> Counter[str]:
    algorithm, run, sampler = plan.algorithm, plan.run, plan.algorithm.sampler
    view = rows_of(game, sampler)
    row = (8 * view.key_words + 4 * view.actions + 4) / view.decisions_a_row
    iterations = run.iterations or math.inf
    # The schedule is straight between its points, so its peak is at one of them or at an end.
    corners = [1, *(min(at + 1, iterations) for at, _ in sampler.schedule)]
    traversals = max(scheduled_traversals(sampler, int(number)) for number in corners)
    size = sampler_footprint(game, sampler)
    fresh, recorded = traversals * size.rows, traversals * size.others
    if isinstance(game, Enumerable) and sampler.merge_rows and not isinstance(game, Markov):
        fresh = min(fresh, estimate_nodes(game, stop_at=fresh))

    rows = {"average.memory": min(algorithm.average.memory, (recorded or fresh) * iterations)}
    if algorithm.regret.name == "linear":
        rows["regret.memory"] = min(algorithm.regret.memory, fresh * iterations)
    parts = {key: row * game.players * count for key, count in rows.items()}
    rows["sampler.traversals"] = fresh
    fitted = max(rows, key=rows.__getitem__)  # one fit runs at a time
    merged = sampler.merge_rows or fitted == "sampler.traversals"
    parts[fitted] = parts.get(fitted, 0) + row * (_COPIES if merged else 2) * rows[fitted]
    on_ray = run.backend == "ray"
    parts["learners"] = _A_PROCESS + on_ray * (_RAY + learners * _A_PROCESS)
    state = game.start(np.zeros(1)).nbytes + 2 * row + _A_CHILD
    share = min(sampler.frontier, traversals / learners)
    waiting = sum(min(share * level, sampler.frontier * game.actions) for level in size.levels)
    parts["sampler.frontier"] = learners * waiting * state
    if sampler.heads:
        hands = min(sampler.frontier, traversals * sampler.hands / learners)
        parts["sampler.frontier"] = learners * hands * _ARRAYS_A_WALK * 4 * view.actions
    advantage = algorithm.advantage.for_rows(int(fresh / view.decisions_a_row))
    for name, fit in (("advantage", advantage), ("average", algorithm.average)):
        parts[f"{name}.batch"] = min(fit.batch, fresh * iterations) * _activations(view, fit)
        copies = learners * (game.players + 5)  # gradients, Adam's moments, messages
        parts[f"{name}.hidden"] = 4 * parameter_count(view, fit.hidden) * copies
    return Counter({key: int(part) for key, part in parts.items()})


def gibibytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB"


def _activations(rows: Rows, fit: FitSettings) -> int:
    hidden = (10 if rows.card_groups else 3) * sum(fit.hidden)
    return 4 * (2 * rows.feature_size + hidden + 4 * rows.actions)


def sampler_footprint(game: Game, sampler: SamplerSettings) -> Footprint:
    if sampler.name == "range":
        tree = BettingTree(game)
        rows = len(tree.decisions) / 2 * min(sampler.hands, tree.holdings)
        if sampler.heads:  # each round after the first has a row of the whole width
            rows *= max(1, tree.game.parameters.rounds - 1)
        return Footprint(rows, rows, [])

    def branches(depth: int, legal: Indices) -> Doubles:
        width = np.minimum(legal, sampler.width(depth, game.actions))
        return np.minimum(width, 1 + sampler.explore * width)  # focus ends the other branches

    return footprint(game, branches)
