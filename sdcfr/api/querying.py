"""`query`: the strategy at one spot."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from games.errors import UsageError
from sdcfr.results import HandResult, MoveResult, PokerQueryResult, QueryResult

if TYPE_CHECKING:
    from cfr.policies.answers import RangeAnswer
    from cfr.policies.policy import Policy
    from games.adapters.ruled import Ruled
    from games.game import Game, InfosetTree, Keys
    from games.poker.text.spots import Situation
    from games.questions import Question


class _Position(NamedTuple):
    """One information set."""

    spot: str
    key: Keys
    path: InfosetTree | None  # if it was reached by moves
    labels: dict[int, str]
    notes: list[str]


def query(
    player: str | os.PathLike[str] | Policy,
    spot: str = "",
    *,
    game: str | None = None,
    stacks: Sequence[float] | float | str | None = None,
) -> QueryResult:
    """What a player does at a spot. In poker, a spot without hole cards asks about every hand.

    `stacks` are in big blinds at the start of the hand, by seat.
    """
    from games.poker.table import PokerTable
    from games.questions import Ranged
    from sdcfr.inputs.players import rules_of
    from sdcfr.inputs.stacks import chips_by_seat
    from sdcfr.terminal.task_display import show_tasks

    if not isinstance(spot, str):
        raise UsageError("a spot is one string, such as 'AsKd raise 3bb'")
    rules, load = rules_of(player, game)
    chips = chips_by_seat(rules, stacks)
    ask: Callable[[Policy], QueryResult]
    if isinstance(rules, PokerTable):
        ask = partial(at_table, situation=rules.spots.situation(spot, chips))
    elif isinstance(rules, Ranged):
        ask = partial(in_range, question=rules.ask(spot))
    else:
        ask = partial(_at_position, position=_position(rules, spot))
    with show_tasks() as report:
        return ask(load(report))


def in_range(policy: Policy, question: Question) -> QueryResult:
    from cfr.policies.answers import answer

    return _result(policy, question, answer(policy, question))


def at_table(policy: Policy, situation: Situation) -> PokerQueryResult:
    from cfr.search.answers import answer_at_table

    real, (answered, notes) = situation.real, answer_at_table(policy, situation)
    result = _result(policy, situation.question._replace(notes=notes), answered)
    moves = [
        MoveResult(real.kind_of(total), total - real.floor if total > real.level else None, chance)
        for total, chance in zip(real.offers.values(), result.probabilities, strict=True)
    ]
    left = [stack - chips for stack, chips in zip(real.stacks, real.committed, strict=True)]
    return PokerQueryResult(
        **vars(result), pot=real.pot, to_call=real.to_call, stacks=left, moves=moves
    )


def _result(policy: Policy, question: Question, answered: RangeAnswer) -> QueryResult:
    legal, overall, by_hand, reach = answered
    names = [name for name, one in zip(policy.game.action_names, legal, strict=True) if one]
    rows = zip(question.hands, by_hand[:, legal].tolist(), reach.tolist(), strict=True)
    notes = question.notes + ["The player's own strategy never leads here."] * (not reach.any())
    facts = policy.name, policy.iteration, question.spot, question.seat, names
    return QueryResult(*facts, overall[legal].tolist(), [HandResult(*row) for row in rows], notes)


def _at_position(policy: Policy, position: _Position) -> QueryResult:
    spot, key, path, labels, notes = position
    strategy = policy.at_last(path) if path else policy.at_keys(key)[0]
    facts = policy.name, policy.iteration, spot, int(policy.game.seats(key)[0])
    return QueryResult(*facts, list(labels.values()), strategy[list(labels)].tolist(), [], notes)


def _position(game: Game, spot: str) -> _Position:
    """From a list of moves, or from the game's own text for an information set."""
    from games.adapters.ruled import Ruled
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
    from games.adapters.episode import ruled_scene
    from games.adapters.move_list import read_moves

    rules = game.rules
    moves, state = read_moves(rules, text)
    labels = ruled_scene(rules, state).options
    return _Position(rules.view(state), game.key_of(state), game.infoset_path(moves), labels, [])


def _after_actions(game: Game, text: str) -> _Position:
    import numpy as np

    from games.adapters.move_list import next_move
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
