"""`review`: what a player makes of the decisions in hand histories."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from games.common.errors import UsageError
from sdcfr.api.querying import SampleOptions
from sdcfr.inputs.validation import checked_options
from sdcfr.results import ReviewResult

if TYPE_CHECKING:
    from sdcfr.inputs.own_code import Networks
    from sdcfr.inputs.players import AnyPlayer

Named = str | os.PathLike[str]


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
    """Each of the hero's decisions in PHH or PokerStars files, and the EV that it lost.

    Without a `hero`, it is whoever has their cards shown at the deal.
    """
    options = checked_options(SampleOptions, deals=deals)
    from games.poker.game import Poker
    from sdcfr.inputs.players import require_no_model, rules_of
    from sdcfr.poker.histories.files import history_files
    from sdcfr.poker.histories.hand_review import HandReview
    from sdcfr.terminal.task_display import show_tasks

    paths = history_files([files] if isinstance(files, str | os.PathLike) else files)
    rules, load = rules_of(player, game, network)
    if not isinstance(rules, Poker) or len(rules.holdings) != 52 * 51 // 2:
        raise UsageError("review needs a player of hold'em with 52 cards, such as holdem_6max")
    with show_tasks(quiet) as report:
        reviewed = HandReview(require_no_model(load(report), "a review"), hero, options.deals)
        reviewed.add(paths, report)
    return reviewed.result()
