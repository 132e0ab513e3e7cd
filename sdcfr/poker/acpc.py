"""`acpc`: a match at a dealer of the Annual Computer Poker Competition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from sdcfr.inputs.validation import checked_options
from sdcfr.results import AcpcResult

if TYPE_CHECKING:
    from sdcfr.inputs.own_code import Networks
    from sdcfr.inputs.players import AnyPlayer


class _Options(Settings):
    host: str
    port: Whole = Field(ge=1, le=65_535)
    seed: Whole | None = Field(default=None, ge=0)


def acpc(
    player: AnyPlayer,
    host: str,
    port: int | str,
    *,
    stacks: Sequence[float] | float | str | None = None,
    seed: int | str | None = None,
    game: str | None = None,
    network: Networks = None,
    quiet: bool = False,
) -> AcpcResult:
    """Play until the dealer ends the match. If that fails, it raises a `ConnectionError`."""
    options = checked_options(_Options, host=host, port=port, seed=seed)
    import numpy as np

    from arena.poker.competitor import Competitor
    from arena.poker.dealer import connect
    from cfr.evaluators.estimate import Estimate
    from games.poker.game import Poker
    from sdcfr.inputs.players import rules_of
    from sdcfr.poker.stacks import chips_by_seat
    from sdcfr.terminal.task_display import show_tasks

    rules, load = rules_of(player, game, network)
    if not isinstance(rules, Poker):
        raise UsageError("acpc plays poker with blinds, such as acpc_holdem or limit_holdem")
    if (table := rules.parameters).rake or table.big_blind_ante or table.payouts:
        raise UsageError("the dealer's games have no rake, big-blind ante or payouts")
    chips = chips_by_seat(rules, stacks)
    with show_tasks(quiet) as report:
        policy = load(report)
        competitor = Competitor(policy, chips, np.random.default_rng(options.seed))
        with connect(options.host, options.port) as dealer:
            report(f"Playing at {options.host}, port {options.port}.", 0)
            competitor.play(dealer)
    won = np.array(competitor.winnings)
    rates = won * rules.unit.per_payoff
    return AcpcResult(
        policy=policy.name,
        iteration=policy.iteration,
        unit=rules.unit.name,
        hands=len(won),
        chips=float(won.sum()),
        mean=float(rates.mean()),
        ci95=Estimate.of(rates).ci95 if len(won) > 1 else None,
        invalid_actions=competitor.invalid_actions,
    )
