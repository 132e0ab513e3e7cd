"""Checking a user's own parts before a run starts, and against those that it began with."""

from typing import Any

from cfr.algorithms.algorithm import algorithm_for
from cfr.algorithms.own_regret import UsersRule
from cfr.networks.building import choose_spec, is_for_game
from cfr.networks.own import ROUNDING
from cfr.policies.policy_file import Kind
from chief.run_folder import RunFolder
from chief.settings import Plan
from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.fingerprint import is_same
from games.game import Report

_CRITIC = "sampler.baseline.network"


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
