"""The checks on a plan that need its game at hand."""

from chief.memory_estimate import require_memory
from chief.placement import local_layout
from chief.settings import Plan
from games.errors import UsageError
from games.game import Report
from workers.scorers import SCORERS


def check_plan(plan: Plan, report: Report) -> None:
    """Also builds the game's tables, once for this machine. A cluster is checked on joining."""
    layout = local_layout(plan.run) if plan.run.address == "local" else None
    game, evaluation = plan.env.build(), plan.run.eval
    if not game.can_branch:
        sampler = plan.algorithm.sampler.name
        raise UsageError(f"sampler={sampler} must copy states, and {plan.env} cannot")
    if evaluation.share and evaluation.method != "exact":
        try:
            SCORERS[evaluation.method](game, evaluation)
        except UsageError as error:
            raise UsageError(f"eval.method={evaluation.method} cannot run: {error}") from None
    game.prepare(report)
    if layout:
        require_memory(plan, game, layout)
