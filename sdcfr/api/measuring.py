"""`evaluate`: how exploitable a player is."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, overload

from pydantic import Field

from games.errors import UsageError
from games.settings import AnyCase, Real, Settings, Whole
from sdcfr.inputs.validation import checked_options
from sdcfr.results import BoundResult, EvalResult, ModelResult, PredictionResult
from workers.settings import Bets, Hands, Round

if TYPE_CHECKING:
    from cfr.parallel import Threads
    from cfr.policies.policy import Policy
    from games.game import Game, Prediction, Report

    Player = str | os.PathLike[str] | Policy


_OPTIONS = {
    "exact": (),
    "lbr": ("hands", "seed", "bets", "first_round"),
    "learned": ("hands", "seed", "minutes", "iterations"),
}


class _Sampling(Settings):
    method: Annotated[Literal["exact", "lbr", "learned"], AnyCase] = "exact"
    hands: Hands | None = None
    bets: Bets = None
    first_round: Round = 1
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    iterations: Whole | None = Field(default=None, ge=1, le=10**7)
    seed: Whole = Field(default=0, ge=0)

    def hands_in(self, game: Game) -> int:
        from cfr.evaluators.match import usual_hands

        return self.hands or usual_hands(game)


@overload
def evaluate(
    player: Player, *, game: str | None = None, method: Literal["exact"] = ..., quiet: bool = False
) -> EvalResult: ...


@overload
def evaluate(player: Player, *, method: str, **options: Any) -> EvalResult | BoundResult: ...


def evaluate(  # type: ignore[misc]
    player: Player,
    *,
    game: str | None = None,
    method: str = "exact",
    hands: int | str | None = None,
    bets: Sequence[str] | str | None = None,
    first_round: int | str | None = None,
    minutes: float | str | None = None,
    iterations: int | str | None = None,
    seed: int | str | None = None,
    quiet: bool = False,
) -> EvalResult | BoundResult:
    """What a best response gains against a player: exactly, or as a lower bound."""
    options = checked_options(
        _Sampling,
        method=method,
        hands=hands,
        bets=bets,
        first_round=first_round,
        minutes=minutes,
        iterations=iterations,
        seed=seed,
    )
    for name in sorted(options.model_fields_set - {"method", *_OPTIONS[options.method]}):
        methods = " and ".join(method for method, names in _OPTIONS.items() if name in names)
        raise UsageError(
            f"{name} is an option of the method {methods}, and this one is {options.method}"
        )
    from arena.reader import Reader
    from games.game import Prediction
    from sdcfr.inputs.players import rules_of
    from sdcfr.terminal.task_display import show_tasks

    rules, load = rules_of(player, game)  # first: a game is refused before any loading
    with show_tasks(quiet) as report:
        if options.method == "learned":
            return _learned(_not_a_reader(load(report)), options, report)
        if options.method == "lbr":
            from cfr.evaluators.local_best_response import LocalBestResponse

            responder = LocalBestResponse(rules, options.bets, options.first_round)
            policy = _not_a_reader(load(report))
            bound = responder.lower_bound(
                policy, options.hands_in(rules), options.seed, _all_cores(report)
            )
            facts = policy.name, policy.iteration, rules.unit.name
            return BoundResult(*facts, _own_values(policy, options), *bound.winnings, bound.hands)
        from cfr.evaluators.exact import exact_evaluator
        from cfr.evaluators.range_best_response import RangeBestResponse

        evaluator, policy = exact_evaluator(rules), load(report)
        if isinstance(evaluator, RangeBestResponse):
            _not_a_reader(policy)
        before = (policy.answers if isinstance(policy, Reader) else 0), policy.invalid_answers
        result = evaluator.exploitability(policy, _all_cores(report))
    figures = list(result.value), result.nash_conv, result.exploitability
    exact = EvalResult(policy.name, policy.iteration, rules.unit.name, *figures)
    if isinstance(policy, Reader):
        answers, invalid = policy.answers - before[0], policy.invalid_answers - before[1]
        exact = ModelResult(**vars(exact), answers=answers, invalid_answers=invalid)
    return _as_prediction(exact, rules) if isinstance(rules, Prediction) else exact


def _not_a_reader(policy: Policy) -> Policy:
    from arena.reader import Reader

    if isinstance(policy, Reader):
        raise UsageError(
            "a language model is evaluated only on a small game's whole tree. Elsewhere, use"
            " `sdcfr match`"
        )
    return policy


def _as_prediction(result: EvalResult, game: Prediction) -> PredictionResult:
    import numpy as np

    cases, _ = game.start_outcomes()
    baseline = game.step_outcomes(cases, np.zeros(len(cases), np.int64)).transition.rewards.mean()
    accuracy = (1 + result.value[0]) / 2
    counts: dict[str, Any] = {"answers": 0, "invalid_answers": 0}
    return PredictionResult(
        **(counts | vars(result)),
        accuracy=accuracy,
        ci95=1.96 * max(0, accuracy * (1 - accuracy) / len(cases)) ** 0.5,
        always_red=(1 + float(baseline)) / 2,
        bouts=len(cases),
    )


def _learned(policy: Policy, options: _Sampling, report: Report) -> BoundResult:
    from sdcfr.inputs.config import response_algorithm
    from workers.learned_response import Effort, learn_response, measure_gain

    if not (env := policy.env):
        raise UsageError("a learned best response needs a policy from sdcfr.load")
    minutes = options.minutes or (math.inf if options.iterations else 1)
    effort, hands = (
        Effort(options.iterations or math.inf, 60 * minutes),
        options.hands_in(policy.game),
    )
    response = learn_response(env, response_algorithm(env), policy, effort, options.seed, report)
    value, gain, played = measure_gain(policy, response, hands, options.seed, _all_cores(report))
    return BoundResult(policy.name, policy.iteration, policy.game.unit.name, value, *gain, played)


def _all_cores(report: Report) -> Threads:
    from cfr.parallel import Threads, usable_cores

    return Threads(usable_cores(), report)


def _own_values(policy: Policy, options: _Sampling) -> list[float]:
    """By seat, sampled from the policy's play against itself."""
    import numpy as np

    from cfr.evaluators.match import RUNOUTS
    from cfr.policies.play import play_episodes

    game, rng = policy.game.with_runouts(RUNOUTS), np.random.default_rng(options.seed)
    returns = play_episodes(game, [policy] * game.players, min(options.hands_in(game), 10**6), rng)
    return (returns.mean(axis=0) * game.unit.per_payoff).tolist()
