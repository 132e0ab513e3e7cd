"""`query`: the strategy at a SPOT, which is a list of moves or the game's own text for it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from pydantic import Field

from cfr.policies.policy import Policy
from games.adapters.episode import next_move, read_moves, ruled_scene
from games.adapters.rules import Ruled
from games.adapters.waiting import briefly
from games.capabilities import Textual
from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from games.episode import Episode
from games.game import Game, InfosetTree, Keys
from games.registry import for_family
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import AnyPlayer, rules_of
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
    with briefly(not isinstance(player, Policy)):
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
    notes += policy.notes
    facts = policy.name, policy.iteration, text, int(rules.seats(key)[0])
    return QueryResult(*facts, list(labels.values()), strategy[list(labels)].tolist(), [], notes)


class AskedDecision(NamedTuple):
    """One information set."""

    spot: str
    key: Keys
    path: InfosetTree | None  # if it was reached by moves
    labels: dict[int, str]
    notes: list[str]


def decision_at(game: Game, spot: str) -> AskedDecision:
    """If neither reading fits, the error is that of the game's usual one."""
    if not isinstance(game, Ruled) and not (isinstance(game, Textual) and spot.strip()):
        return _after_actions(game, spot)
    try:
        return _after_moves(game, spot) if isinstance(game, Ruled) else _from_text(game, spot)
    except UsageError:
        with suppress(UsageError):
            return (_from_text if isinstance(game, Ruled) else _after_actions)(game, spot)
        raise


def _from_text(game: Game, spot: str) -> AskedDecision:
    if not isinstance(game, Textual):
        raise UsageError("this game has no spots in text")
    key = game.parse([spot])
    legal = zip(game.action_names, game.legal(key)[0], strict=True)
    labels = {action: name for action, (name, one) in enumerate(legal) if one}
    return AskedDecision(game.describe(key)[0], key, None, labels, [])


def _after_moves(game: Ruled, text: str) -> AskedDecision:
    rules = game.rules
    moves, state = read_moves(rules, text)
    labels, path = ruled_scene(rules, state).options, game.infoset_path(moves)
    return AskedDecision(rules.view(state), game.key_of(state), path, labels, [])


def _after_actions(game: Game, text: str) -> AskedDecision:
    episode, taken = Episode(game, np.random.default_rng(0)), 0
    while text := text.strip(" ,;"):
        taken += 1
        action, text = next_move(text, episode.options(), f"move {taken} is seat {episode.seat}'s")
        episode.take(action)
        if episode.done:
            raise UsageError(f"the game is over after {taken} moves")
    notes = ["This game's chance has no names, so any of it was drawn with seed 0."]
    path = episode.infoset_path()
    return AskedDecision(episode.view(), episode.key, path, episode.options(), notes)
