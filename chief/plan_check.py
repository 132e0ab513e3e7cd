"""The checks on a plan that need its game at hand."""

from chief.memory_estimate import require_memory, sampler_footprint
from chief.placement import local_layout
from chief.settings import Plan
from games.errors import UsageError
from games.game import Game, Report
from games.size import EXPLOSIVE, MAX_BRANCHING_DEPTH


def check_plan(plan: Plan, report: Report) -> None:
    """Also builds the game's tables, once for this machine. A cluster is checked on joining."""
    layout = local_layout(plan.run) if plan.run.address == "local" else None
    game, evaluation = plan.env.build(), plan.run.eval
    _require_a_sampler_that_suits(plan, game)
    if evaluation.share and evaluation.method != "exact":
        from workers.scorers import SCORERS  # with torch, which otherwise loads while Ray starts

        try:
            SCORERS[evaluation.method](game, evaluation)
        except UsageError as error:
            raise UsageError(f"eval.method={evaluation.method} cannot run: {error}") from None
    game.prepare(report)
    game.for_training()  # it refuses data that leaves nothing to learn from
    if layout:
        require_memory(plan, game, layout)


def _require_a_sampler_that_suits(plan: Plan, game: Game) -> None:
    sampler = plan.algorithm.sampler
    if sampler.name in ("outcome", "range"):
        return
    advice = "Use sampler=outcome, and in a game of many steps also sampler.trace=0.9"
    if not game.can_branch:
        raise UsageError(
            f"sampler={sampler.name} must copy states, and {plan.env} cannot. {advice}"
        )
    if sampler_footprint(game, sampler).explodes:
        raise UsageError(
            f"sampler={sampler.name} would explode on {plan.env}: one traversal has over"
            f" {EXPLOSIVE:,.0f} decisions or {MAX_BRANCHING_DEPTH} levels. {advice}"
        )
