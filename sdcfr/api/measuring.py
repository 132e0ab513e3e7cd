"""`evaluate`: how exploitable a player is."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, overload

from arena.episodes import Reader
from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.evaluator import Evaluator, Measurement, evaluator_named
from cfr.evaluators.match import opponent_of, self_play
from cfr.evaluators.own import OwnEvaluator
from cfr.evaluators.registry import EVALUATORS, MethodSettings
from cfr.parallel import Threads, usable_cores
from cfr.policies.policy import Policy
from games.adapters.waiting import quietly
from games.common.errors import UsageError
from sdcfr.inputs.own_code import Networks, named_evaluator
from sdcfr.inputs.players import AnyPlayer, report_notes, rules_of
from sdcfr.inputs.presets import response_algorithm
from sdcfr.inputs.validation import checked_options
from sdcfr.results import (
    BoundResult,
    EvalResult,
    ExploitsResult,
    FiguresResult,
    LockedResult,
    TrickResult,
    WinningsResult,
    with_fields,
)
from sdcfr.terminal.task_display import show_tasks

AnyResult = (
    EvalResult | BoundResult | WinningsResult | LockedResult | ExploitsResult | FiguresResult
)
Figures = Callable[[Policy], Mapping[str, Any]]


@overload
def evaluate(
    player: AnyPlayer,
    *,
    game: str | None = None,
    network: Networks = None,
    method: Literal["exact"] = ...,
    quiet: bool = False,
) -> EvalResult: ...


@overload
def evaluate(player: AnyPlayer, *, method: Figures, **options: Any) -> FiguresResult: ...


@overload
def evaluate(player: AnyPlayer, *, method: str, **options: Any) -> AnyResult: ...


def evaluate(  # type: ignore[misc]
    player: AnyPlayer,
    *,
    game: str | None = None,
    network: Networks = None,
    method: str | Figures = "exact",
    hands: int | str | None = None,
    bets: Sequence[str] | str | None = None,
    first_round: int | str | None = None,
    minutes: float | str | None = None,
    iterations: int | str | None = None,
    opponent: str | None = None,
    seed: int | str | None = None,
    quiet: bool = False,
) -> AnyResult:
    """What a best response gains against a player, exactly or at least, or what it wins itself.

    A `method` of your own is a function from a policy to a dict of figures, or `FILE.py:function`.
    """
    own = method if callable(method) else named_evaluator(method)
    settings = checked_options(
        MethodSettings,
        method=None if own else method,
        hands=hands,
        bets=bets,
        first_round=first_round,
        minutes=minutes,
        iterations=iterations,
        opponent=opponent,
        seed=seed,
    )
    _require_own_options(settings, is_users=bool(own))
    with quietly(quiet):
        rules, load = rules_of(player, game, network)
    if own:
        users = OwnEvaluator(own)
        with show_tasks(quiet) as report:
            policy = report_notes(load(report), report)
        return FiguresResult(policy.name, policy.iteration, users.figures(policy))
    evaluator = evaluator_named(str(settings.method))(
        rules, settings, lambda: _training_for(policy)
    )
    with show_tasks(quiet) as report:
        evaluator.prepare()  # first: a game is refused before any loading
        policy = report_notes(load(report), report)
        if isinstance(policy, Reader) and not evaluator.infosets:
            raise UsageError(
                "a language model is evaluated only on a small game's whole tree. Elsewhere, use"
                " `sdcfr match`"
            )
        answers, invalid = policy.answers, policy.invalid_answers
        measured = evaluator.evaluate(policy, Threads(usable_cores(), report))
    result = _result(evaluator, policy, measured)
    if not isinstance(result, EvalResult):
        return result
    facts = rules.evaluation_facts(result.value)
    if not facts and not isinstance(policy, Reader):
        return result
    # A game's facts come with the same keys for any player.
    answers, invalid = policy.answers - answers, policy.invalid_answers - invalid
    counts = {"answers": answers, "invalid_answers": invalid}
    fields, lines = facts or ({}, [])
    return with_fields(result, counts | fields, lines)


def _require_own_options(settings: MethodSettings, is_users: bool) -> None:
    own = () if is_users else evaluator_named(str(settings.method)).options
    chosen = "your own" if is_users else settings.method
    for name in sorted(settings.model_fields_set - {"method", *own}):
        methods = " and ".join(one for one in EVALUATORS if name in evaluator_named(one).options)
        raise UsageError(f"{name} is an option of the method {methods}, and this one is {chosen}")


def _training_for(policy: Policy) -> AlgorithmSettings:

    if not policy.env:
        raise UsageError("a learned best response needs a policy from sdcfr.load")
    return response_algorithm(policy.env)


def _result(evaluator: Evaluator, policy: Policy, measured: Measurement) -> AnyResult:

    game, settings, (estimate, hands, value, facts) = evaluator.game, evaluator.settings, measured
    subject = policy.name, policy.iteration, game.unit.name
    if evaluator.measure == "winnings":
        opponent = opponent_of(game, settings) if game.players > 1 else None
        return WinningsResult(*subject, opponent, estimate.mean, estimate.known_ci95, hands)
    if evaluator.measure == "locked_loss":
        return LockedResult(*subject, estimate.mean, **facts)
    if "tricks" in facts:
        tricks = [
            TrickResult(name, won.mean, won.known_ci95) for name, won in facts["tricks"].items()
        ]
        tricks.sort(key=lambda one: -one.winnings)
        return ExploitsResult(*subject, estimate.mean, estimate.known_ci95, tricks, hands)
    value = value or self_play(policy, settings).mean(axis=0).tolist()
    if evaluator.measure == "lower_bound":
        return BoundResult(*subject, value, estimate.mean, estimate.known_ci95, hands)
    return EvalResult(*subject, value, estimate.mean * game.players, estimate.mean)
