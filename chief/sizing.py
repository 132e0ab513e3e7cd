"""A preset's sizes for the cores and minutes at hand. docs/config.md has the rules."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

from cfr.algorithms.settings import AlgorithmSettings
from cfr.samplers.registry import make_sampler
from chief.estimates import tightest
from chief.placement import Layout, local_layout
from chief.settings import Plan
from games.game import Report

_USUAL_LEARNERS = 2  # that the presets are written for
_MOST_WIDENING = 4
_MOST_MEMORY = 0.7  # of a node's


def sized(plan: Plan, report: Report) -> Plan:
    """What the user set stays as it is."""
    if not (origin := plan.origin):
        return plan
    run = plan.run
    if run.address == "local" and "learners" not in origin.given:
        learners = len(local_layout(run).places)
        if run.backend == "inline":  # more threads would only wait for the interpreter
            learners = min(learners, _USUAL_LEARNERS)
        plan = replace(plan, run=(run := run.model_copy(update={"learners": learners})))
    minutes = max(1, run.minutes / origin.minutes if run.minutes and origin.minutes else 1)
    if not run.grow or (minutes == 1 and run.learners in range(_USUAL_LEARNERS + 1)):
        return plan
    layout = _layout(plan, report)
    cores, game = max(1, len(layout.places) / _USUAL_LEARNERS), plan.env.build()
    game.prepare(report)
    sampler = make_sampler(game, plan.algorithm.sampler)
    while cores * minutes > 1:
        larger = replace(plan, algorithm=grown(plan.algorithm, cores, minutes, origin.given))
        if tightest(larger, sampler, layout).share <= _MOST_MEMORY:
            return larger
        cores, minutes = (cores, max(1, minutes / 2)) if minutes > 1 else (max(1, cores / 2), 1)
    return plan


def grown(
    settings: AlgorithmSettings, cores: float, minutes: float, kept: frozenset[str]
) -> AlgorithmSettings:
    """For so many times the preset's cores and minutes."""
    # With ridge, the networks already hold the whole game.
    if settings.advantage.ridge is not None or not settings.is_deep_cfr:
        factors = {"sampler.traversals": cores}
    else:
        width = min(_MOST_WIDENING, (cores * minutes) ** (1 / 6))
        factors = {"advantage.hidden": width, "average.hidden": width}
        factors |= settings.sampler.growth(cores, minutes, kept)
        factors["regret.memory"] = (cores * minutes) ** (1 / 2)
    growing = (factors.keys() - kept).intersection(settings.keys_read())
    sizes = {key: _times(attrgetter(key)(settings), factors[key]) for key in growing}
    return settings.with_values(sizes)


def _times(size: Any, factor: float) -> Any:
    """Widths go in steps of 16, which matrix products like."""
    if isinstance(size, float):
        return float(f"{size * factor:.3g}")
    if isinstance(size, tuple):
        return tuple(width + 16 * round(width * (factor - 1) / 16) for width in size)
    return round(size * factor)


def _layout(plan: Plan, report: Report) -> Layout:
    if plan.run.address == "local":
        return local_layout(plan.run)
    from chief.backends.cluster import survey

    return survey(plan.run, lambda message: report(message, 0))
