"""How much disk a run will take. If minutes limit it, that rests on a rough model of its speed."""

import math
from typing import Any

from cfr.networks.building import choose_spec
from cfr.poker.blueprint.blocks.sampler import BlockSampler
from cfr.samplers.sampler import BaseSampler
from chief.memory_estimate import kept_rows, parameters_of, row_bytes
from chief.settings import Plan

# A little faster than today's cores, so that the estimate errs on the high side.
_FLOPS, _STEP_SECONDS, _UPDATE_SECONDS = 6e10, 5e-4, 0.01
_DECISIONS_A_SECOND = {"block": 1.2e7, "range": 6e6}
_USUAL_DECISIONS_A_SECOND = 1.5e6
_OPTIMISER_COPIES = 8  # of the towers' parameters, in a Learner's checkpoint
_LOG_BYTES = 3000  # an iteration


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
