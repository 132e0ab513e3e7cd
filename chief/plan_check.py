"""Checking a plan before it runs: against its game, this system, and the run that it resumes."""

import sys
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

from cfr.algorithms.algorithm import algorithm_for
from cfr.algorithms.own_parts import UsersRule
from cfr.evaluators.evaluator import evaluator_named, judge_for
from cfr.evaluators.own import OwnEvaluator
from cfr.networks.building import choose_spec, is_for_game
from cfr.networks.own import ROUNDING
from cfr.policies.policy_file import Kind
from cfr.samplers.registry import make_sampler
from cfr.samplers.sampler import BaseSampler
from chief.estimates import require_memory
from chief.placement import Layout, local_layout
from chief.run_folder import RunFolder
from chief.settings import Plan
from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.common.files import is_windows
from games.fingerprint import is_same
from games.game import Report

_CRITIC = "sampler.baseline.network"


class Placed(NamedTuple):
    layout: Layout
    memory: int  # the estimate for all nodes, in bytes


class CheckedPlan(NamedTuple):
    plan: Plan
    sampler: BaseSampler[Any]
    local: Placed | None  # a cluster is checked on joining it


def check_plan(plan: Plan, report: Report) -> CheckedPlan:
    """Also builds the game's tables, once for this machine."""
    layout = local_layout(plan.run) if plan.run.address == "local" else None
    game, algorithm, evaluation = plan.env.build(), plan.algorithm, plan.run.eval
    if not judge_for(game, algorithm) and evaluation.share:
        try:
            if isinstance(evaluation.method, CodeFile):
                OwnEvaluator(evaluation.method)
            else:
                evaluator_named(evaluation.method)(game, evaluation, plan.responder)
        except UsageError as error:
            raise UsageError(f"eval.method={evaluation.method} cannot run: {error}") from None
    game.prepare(report)
    game.for_training()  # it refuses data that leaves nothing to learn from
    sampler = make_sampler(game, algorithm.sampler)
    sampler.require_suitable()
    for fitting in (algorithm.advantage, algorithm.average):
        choose_spec(sampler.rows, fitting.network, fitting.hidden)
    local = Placed(layout, require_memory(plan, sampler, layout)) if layout else None
    return CheckedPlan(plan, sampler, local)


def for_this_system(plan: Plan, report: Report) -> Plan:
    """So that it trains where Ray or gloo cannot run, as on Windows."""
    run, changes = plan.run, dict[str, object]()
    # On Windows our Ray could not be kept private, as that rests on process groups.
    if run.backend == "ray" and (is_windows() or not find_spec("ray")):
        if run.address != "local":
            raise UsageError("a cluster needs Ray on Linux, and this machine cannot be its node")
        changes["backend"] = "inline"
    if run.learners != 1 and run.address == "local" and (is_windows() or not _has_gloo()):
        changes["learners"] = 1
    if changes:
        settings = " and ".join(f"{key}={value}" for key, value in changes.items())
        report(f"Using {settings}, as this system lacks what Ray or several Learners need.", 0)
    return replace(plan, run=run.with_values(changes))


def _has_gloo() -> bool:
    """Every build of torch for Linux has it, and asking would delay Ray's start."""
    if sys.platform.startswith("linux"):
        return True
    import torch.distributed as dist

    return dist.is_available() and dist.is_gloo_available()


def fingerprint_of_parts(plan: Plan) -> dict[str, Any]:
    """Raises `UsageError` for one that breaks its contract. Stored networks hold their own."""
    settings, parts = plan.algorithm, dict[str, Any]()
    if isinstance(rule := settings.regret.name, CodeFile):
        parts["regret"] = UsersRule(rule).fingerprint(plan.env.build().actions)
    if critic := settings.own_code().get(_CRITIC):
        parts["critic"] = choose_spec(plan.env.build(), critic, ()).fingerprint
    if isinstance(settings.name, CodeFile):
        algorithm_for(settings)
        parts["algorithm"] = settings.name.digest()
    return parts


def require_same_parts(plan: Plan, run: RunFolder, report: Report) -> None:
    """A user's own parts must be those that the run began with."""
    settings, stored, now = plan.algorithm, run.parts, fingerprint_of_parts(plan)
    kinds: list[Kind] = ["advantage", "average"] if settings.own_networks else []
    for kind in kinds:
        for first in run.stored(kind)[:1]:
            network = run.read(kind, first).with_code(settings.own_networks).networks[0]
            is_for_game(plan.env.build(), network, str(run.path))
    changed = {name for name, part in stored.items() if not is_same(part, now.get(name))}
    if "regret" in changed:
        raise UsageError(
            f"the regret rule {settings.regret.name} gives other regrets than when {run.path}"
            " began. Go back to the rule as it was, or train again"
        )
    if "critic" in stored and not is_same(stored["critic"], now.get("critic"), ROUNDING):
        raise UsageError(
            f"the network {settings.own_code()[_CRITIC]} has changed since {run.path} began. Go"
            " back to the network as it was, or train again"
        )
    if "algorithm" in changed:  # no test of its behaviour would hold on every machine
        report(f"The file of {settings.name} has changed. The run goes on with its new code.", 0)
