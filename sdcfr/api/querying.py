"""`query`: the strategy at one spot."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from sdcfr.inputs.validation import checked_options
from sdcfr.results import QueryResult, with_fields

if TYPE_CHECKING:
    from cfr.policies.policy import Policy
    from games.adapters.rules import Ruled
    from games.game import Game, InfosetTree, Keys
    from sdcfr.inputs.own_code import Networks
    from sdcfr.inputs.players import AnyPlayer


class SampleOptions(Settings):
    deals: Whole | None = Field(default=None, ge=100, le=500_000)


class _Position(NamedTuple):
    """One information set."""

    spot: str
    key: Keys
    path: InfosetTree | None  # if it was reached by moves
    labels: dict[int, str]
    notes: list[str]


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
    from cfr.parallel import Threads, usable_cores
    from cfr.poker.study.analyst import Analyst, Effort
    from games.poker.questions import Ranged
    from games.poker.table import PokerTable
    from sdcfr.inputs.players import require_no_model, rules_of
    from sdcfr.poker.queries import PokerQuery, SmallQuery, TableQuery
    from sdcfr.poker.stacks import chips_by_seat
    from sdcfr.terminal.task_display import show_tasks

    if not isinstance(spot, str):
        raise UsageError("a spot is one string, such as 'AsKd raise 3bb'")
    if not isinstance(range, str | None):
        raise UsageError("range names one move, such as 'call' or 'bet 50%'")
    if options.deals and not ev:
        raise UsageError("deals is for values, so it needs ev too")
    rules, load = rules_of(player, game, network)
    chips = chips_by_seat(rules, stacks)
    with show_tasks() as report:
        asked: PokerQuery
        if isinstance(rules, PokerTable):
            situation, policy = rules.spots.situation(spot, chips), load(report)
            policy = require_no_model(policy, "ev") if ev else policy
            analyst = Analyst(policy, Effort(deals=options.deals), Threads(usable_cores(), report))
            asked = TableQuery(policy, analyst, situation)
        elif isinstance(rules, Ranged):
            question = rules.ask(spot)
            asked = SmallQuery(load(report), question)
        elif ev or range is not None:
            raise UsageError("values and ranges are for poker")
        else:
            position = _position(rules, spot)
            return _at_position(load(report), position)
        text = {} if range is None else {"range": asked.range_of(range)}
        return with_fields(asked.with_values(asked.result) if ev else asked.result, text)


def _at_position(policy: Policy, position: _Position) -> QueryResult:
    spot, key, path, labels, notes = position
    strategy = policy.at_last(path) if path else policy.at_keys(key)[0]
    facts = policy.name, policy.iteration, spot, int(policy.game.seats(key)[0])
    return QueryResult(*facts, list(labels.values()), strategy[list(labels)].tolist(), [], notes)


def _position(game: Game, spot: str) -> _Position:
    """From a list of moves, or from the game's own text for an information set."""
    from games.adapters.rules import Ruled
    from games.game import Textual

    if isinstance(game, Ruled):
        try:
            return _after_moves(game, spot)
        except UsageError:
            with suppress(UsageError):
                return _from_text(game, spot)
            raise
    if isinstance(game, Textual) and spot.strip():
        try:
            return _from_text(game, spot)
        except UsageError:
            with suppress(UsageError):
                return _after_actions(game, spot)
            raise
    return _after_actions(game, spot)


def _from_text(game: Game, spot: str) -> _Position:
    from games.game import Textual

    if not isinstance(game, Textual):
        raise UsageError("this game has no spots in text")
    key = game.parse([spot])
    legal = zip(game.action_names, game.legal(key)[0], strict=True)
    labels = {action: name for action, (name, one) in enumerate(legal) if one}
    return _Position(game.describe(key)[0], key, None, labels, [])


def _after_moves(game: Ruled, text: str) -> _Position:
    from games.adapters.episode import read_moves, ruled_scene

    rules = game.rules
    moves, state = read_moves(rules, text)
    labels = ruled_scene(rules, state).options
    return _Position(rules.view(state), game.key_of(state), game.infoset_path(moves), labels, [])


def _after_actions(game: Game, text: str) -> _Position:
    import numpy as np

    from games.adapters.episode import next_move
    from games.episode import Episode

    episode, taken = Episode(game, np.random.default_rng(0)), 0
    while text := text.strip(" ,;"):
        taken += 1
        action, text = next_move(text, episode.options(), f"move {taken} is seat {episode.seat}'s")
        episode.take(action)
        if episode.done:
            raise UsageError(f"the game is over after {taken} moves")
    notes = ["This game's chance has no names, so any of it was drawn with seed 0."]
    return _Position(episode.view(), episode.key, episode.infoset_path(), episode.options(), notes)
