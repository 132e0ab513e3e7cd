"""`acpc` and `review`, and the stacks at a real table."""

import os
import re
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from arena.poker import Competitor, connect
from cfr.evaluators.estimate import Estimate
from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from games.game import Game
from games.poker.game import Poker
from games.poker.parameters import MAX_CHIPS, Amounts
from sdcfr.api.querying import SampleOptions
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import AnyPlayer, Named, report_notes, require_no_model, rules_of
from sdcfr.inputs.validation import checked_options
from sdcfr.poker.histories.results import ReviewResult
from sdcfr.poker.results import AcpcResult
from sdcfr.terminal.task_display import show_tasks

Stacks = Sequence[float] | float | str | None  # as `--stacks 37,112` gives them
_STACK = re.compile(r"([^\s,;\[\]]+?)(?:\s*bb)?(?=[\s,;\]]|$)")


class _AcpcOptions(Settings):
    host: str
    port: Whole = Field(ge=1, le=65_535)
    hands: Whole | None = Field(default=None, ge=1)
    big_blind: Whole | None = Field(default=None, ge=1, le=MAX_CHIPS)
    seed: Whole | None = Field(default=None, ge=0)


def acpc(
    player: AnyPlayer,
    host: str,
    port: int | str,
    *,
    hands: int | str | None = None,
    big_blind: int | str | None = None,
    stacks: Stacks = None,
    seed: int | str | None = None,
    game: str | None = None,
    network: Networks = None,
    quiet: bool = False,
) -> AcpcResult:
    """Play until the dealer hangs up. A failure, or fewer than `hands`, is a `ConnectionError`."""
    options = checked_options(
        _AcpcOptions, host=host, port=port, hands=hands, big_blind=big_blind, seed=seed
    )

    rules, load = rules_of(player, game, network)
    if not isinstance(rules, Poker):
        raise UsageError("acpc plays poker with blinds, such as acpc_holdem or limit_holdem")
    if (table := rules.parameters).rake or table.big_blind_ante or table.payouts:
        raise UsageError("the dealer's games have no rake, big-blind ante or payouts")
    chips = chips_by_seat(rules, stacks)
    with show_tasks(quiet) as report:
        policy = report_notes(load(report), report)
        competitor = Competitor(
            policy, chips, np.random.default_rng(options.seed), options.big_blind
        )
        with connect(options.host, options.port) as dealer:
            report(f"Playing at {options.host}, port {options.port}.", 0)
            competitor.play(dealer, options.hands)
    won = np.array(competitor.winnings)
    rate = Estimate.of(won * rules.unit.per_payoff)
    return AcpcResult(
        policy=policy.name,
        iteration=policy.iteration,
        unit=rules.unit.name,
        hands=len(won),
        expected_hands=options.hands,
        chips=competitor.score,
        big_blind=competitor.big_blind,
        mean=rate.mean,
        ci95=rate.known_ci95,
        invalid_actions=competitor.invalid_actions,
    )


def review(
    player: AnyPlayer,
    files: Sequence[Named] | Named,
    *,
    hero: str | None = None,
    deals: int | str | None = None,
    game: str | None = None,
    network: Networks = None,
    quiet: bool = False,
) -> ReviewResult:
    """Each of the hero's decisions in PHH files or poker rooms' histories, and the EV that it lost.

    Without a `hero`, it is whoever has their cards shown at the deal.
    """
    options = checked_options(SampleOptions, deals=deals)
    from sdcfr.poker.histories.files import history_files  # PokerKit is slow to load
    from sdcfr.poker.histories.hand_review import HandReview

    paths = history_files([files] if isinstance(files, str | os.PathLike) else files)
    rules, load = rules_of(player, game, network)
    if not isinstance(rules, Poker) or len(rules.holdings) != 52 * 51 // 2:
        raise UsageError("review needs a player of hold'em with 52 cards, such as search")
    with show_tasks(quiet) as report:
        reviewed = HandReview(require_no_model(load(report), "a review"), hero, options.deals)
        reviewed.add(paths, report)
    return reviewed.result()


class _StackOptions(Settings):
    stacks: Amounts


def chips_by_seat(game: Game, stacks: Stacks) -> list[int] | None:
    """From big blinds, as one number or one for each seat."""

    if stacks is None:
        return None
    if not isinstance(game, Poker):
        raise UsageError("stacks are for poker with blinds, such as holdem")
    given = _STACK.findall(stacks.lower()) if isinstance(stacks, str) else stacks
    rules, blinds = game.parameters, checked_options(_StackOptions, stacks=given).stacks
    if len(blinds) not in (1, game.players):
        raise UsageError(
            f"give one stack for all, or {game.players}, one for each seat, not {len(blinds)}"
        )
    chips = [round(one * rules.big_blind) for one in blinds] * (game.players // len(blinds))
    if min(chips) <= rules.ante or max(chips) > MAX_CHIPS:
        raise UsageError(
            f"stacks count big blinds of {rules.big_blind} chips, and must come to between"
            f" {rules.ante + 1} and {MAX_CHIPS:,} chips"
        )
    return chips
