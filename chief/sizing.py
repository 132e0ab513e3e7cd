"""A preset's sizes for the cores and minutes at hand. docs/config.md has the rules."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

from cfr.algorithms.settings import AlgorithmSettings
from cfr.poker.blueprint.settings import MAX_HANDS, BlockSettings
from cfr.samplers.registry import make_sampler
from cfr.samplers.settings import OutcomeSettings
from chief.estimates import tightest
from chief.placement import Layout, local_layout
from chief.settings import Plan
from games.game import Report

_USUAL_LEARNERS = 2  # that the presets are written for
_MOST_WIDENING = 4
_MOST_SLOWING = 4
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
        # With blocks, every Learner takes all the traversals.
        factors["sampler.traversals"] = minutes ** (1 / 3)
        if not isinstance(settings.sampler, BlockSettings):
            factors["sampler.traversals"] *= cores
            factors |= dict.fromkeys(("advantage.batch", "average.batch"), cores)
            factors["average.steps"] = minutes ** (1 / 2)
            factors["average.memory"] = (cores * minutes) ** (1 / 2)
        elif settings.sampler.temperature > 0:
            factors |= _less_noise(settings.sampler, cores * minutes, minutes, kept)
        if settings.regret.name == "linear":
            factors["regret.memory"] = (cores * minutes) ** (1 / 2)
        if isinstance(settings.sampler, OutcomeSettings):
            factors["sampler.baseline.batch"] = cores
    sizes = {key: _times(attrgetter(key)(settings), factors[key]) for key in factors.keys() - kept}
    return settings.with_values(sizes)


def _less_noise(
    sampler: BlockSettings, work: float, minutes: float, kept: frozenset[str]
) -> dict[str, float]:
    """Hedge levels off where the response answers the luck of the hands that were drawn."""
    hands = 1 if "sampler.hands" in kept else min(MAX_HANDS / sampler.hands, work ** (1 / 2))
    return {
        "sampler.hands": hands,
        "sampler.response": hands ** (2 / 3),
        "advantage.learning_rate": 1 / min(_MOST_SLOWING, minutes ** (1 / 2)),
    }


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
