"""The stacks at a real table, as `--stacks 37,112` gives them."""

import re
from collections.abc import Sequence

from games.common.errors import UsageError
from games.common.settings import Settings
from games.game import Game
from games.poker.game import Poker
from games.poker.parameters import MAX_CHIPS, Amounts
from sdcfr.inputs.validation import checked_options


class _Options(Settings):
    stacks: Amounts


def chips_by_seat(game: Game, stacks: Sequence[float] | float | str | None) -> list[int] | None:
    """From big blinds, as one number or one for each seat."""
    if stacks is None:
        return None
    if not isinstance(game, Poker):
        raise UsageError("stacks are for poker with blinds, such as holdem")
    given = (
        re.findall(r"([^\s,;\[\]]+?)(?:\s*bb)?(?=[\s,;\]]|$)", stacks.lower())
        if isinstance(stacks, str)
        else stacks
    )
    rules, blinds = game.parameters, checked_options(_Options, stacks=given).stacks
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
