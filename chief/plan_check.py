"""The checks on a plan that need its game at hand."""

from typing import Any, NamedTuple

from cfr.evaluators.evaluator import evaluator_named
from cfr.networks.building import choose_spec
from cfr.samplers.registry import make_sampler
from cfr.samplers.sampler import BaseSampler
from chief.disk_estimate import estimate_disk
from chief.memory_estimate import require_memory
from chief.placement import Layout, local_layout
from chief.settings import Plan
from games.common.errors import UsageError
from games.game import Report


class Placed(NamedTuple):
    layout: Layout
    memory: int  # the estimate for all nodes, in bytes
    disk: int


class CheckedPlan(NamedTuple):
    plan: Plan
    sampler: BaseSampler[Any]
    local: Placed | None  # a cluster is checked on joining it

    def placed(self, layout: Layout) -> Placed:
        if self.local:
            return self.local
        memory = require_memory(self.plan, self.sampler, layout)
        return Placed(layout, memory, estimate_disk(self.plan, self.sampler, len(layout.places)))


def check_plan(plan: Plan, report: Report) -> CheckedPlan:
    """Also builds the game's tables, once for this machine."""
    layout = local_layout(plan.run) if plan.run.address == "local" else None
    game, algorithm, evaluation = plan.env.build(), plan.algorithm, plan.run.eval
    if evaluation.share:
        try:
            evaluator_named(evaluation.method)(game, evaluation, plan.responder)
        except UsageError as error:
            raise UsageError(f"eval.method={evaluation.method} cannot run: {error}") from None
    game.prepare(report)
    game.for_training()  # it refuses data that leaves nothing to learn from
    sampler = make_sampler(game, algorithm.sampler)
    sampler.require_suitable()
    for fitting in (algorithm.advantage, algorithm.average):
        choose_spec(sampler.rows, fitting.network, fitting.hidden)
    checked = CheckedPlan(plan, sampler, local=None)
    return checked._replace(local=checked.placed(layout)) if layout else checked
