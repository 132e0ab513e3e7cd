"""`query`: the strategy at one spot."""

from collections.abc import Sequence

from pydantic import Field

from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from games.registry import for_family
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import AnyPlayer, rules_of
from sdcfr.inputs.spots import decision_at
from sdcfr.inputs.validation import checked_options
from sdcfr.results import QueryResult
from sdcfr.terminal.task_display import show_tasks

_QUERY_BY_FAMILY = dict.fromkeys(("poker", "small_poker"), "sdcfr.poker.queries:query")


class SampleOptions(Settings):
    deals: Whole | None = Field(default=None, ge=100, le=500_000)


def query(
    player: AnyPlayer,
    spot: str = "",
    *,
    game: str | None = None,
    network: Networks = None,
    stacks: Sequence[float] | float | str | None = None,
    ev: bool = False,
    range: str | None = None,
    deals: int | str | None = None,
) -> QueryResult:
    """What a player does at a spot. In poker, a spot without hole cards asks about every hand.

    `stacks` are in big blinds at the start of the hand, by seat. `ev` adds what each move is worth,
    from so many `deals` if it cannot be exact. `range` names a move, whose hands are added as text.
    """
    options = checked_options(SampleOptions, deals=deals)

    if not isinstance(spot, str):
        raise UsageError("a spot is one string, such as 'AsKd raise 3bb'")
    if not isinstance(range, str | None):
        raise UsageError("range names one move, such as 'call' or 'bet 50%'")
    if options.deals and not ev:
        raise UsageError("deals is for values, so it needs ev too")
    rules, load = rules_of(player, game, network)
    with show_tasks() as report:
        if ask := for_family(_QUERY_BY_FAMILY, rules):
            return ask(rules, load, report, spot, stacks, ev, range, options.deals)
        if stacks is not None:
            raise UsageError("stacks are for poker with blinds, such as holdem")
        if ev or range is not None:
            raise UsageError("values and ranges are for poker")
        text, key, path, labels, notes = decision_at(rules, spot)
        policy = load(report)
        strategy = policy.at_last(path) if path else policy.at_keys(key)[0]
    facts = policy.name, policy.iteration, text, int(rules.seats(key)[0])
    return QueryResult(*facts, list(labels.values()), strategy[list(labels)].tolist(), [], notes)
