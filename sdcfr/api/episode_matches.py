"""`match`, episode by episode: with a language model, with scored groups, or with game logs."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.episodes import Finished, Start, in_batches, play_each
from arena.reader import Reader
from cfr.evaluators.duplicate import turns_of
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.match import usual_hands
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.common.files import to_json
from games.game import Chronicled, Facts, Report
from sdcfr.outputs import require_new_file, write_output

_HANDS_WITH_A_READER = 100
_GAMES_WITH_A_READER = 10  # if each is long


class Request(NamedTuple):
    hands: int | None
    seed: int
    group_size: int | None
    out: str | os.PathLike[str] | None
    tokenizer: str | None
    logs: str | os.PathLike[str] | None
    overwrite: bool


class Played(NamedTuple):
    winnings: list[tuple[float, float | None]]  # by player. One deal has no interval
    hands: int
    facts: Facts | None = None  # of a `Chronicled` game, for the first player


def is_needed(players: Sequence[Policy], request: Request) -> bool:
    asked = request.group_size or request.out or request.tokenizer or request.logs
    reads = any(isinstance(player, Reader) for player in players)
    return bool(asked) or reads or isinstance(players[0].game, Chronicled)


def play_by_episode(players: Sequence[Policy], request: Request, report: Report) -> Played:
    game = players[0].game
    if request.logs and not isinstance(game, Chronicled):
        raise UsageError(
            "--logs is for a game that keeps a log of each episode, and this one does not"
        )
    turns, grouped = turns_of(game), bool(request.group_size or request.out or request.tokenizer)
    if game.players == 1 < len(players):
        if grouped:
            raise UsageError("scored groups in a game of one player take one PLAYER")
        alone = [play_by_episode([player], request, report) for player in players]
        return Played([one.winnings[0] for one in alone], alone[0].hands)
    if grouped:
        game = game.for_practice()  # a model that trains on the groups must not see its test
    size = (request.group_size or 4) if grouped else 1
    deals = -(-_hands(players, request) // (turns * size))
    starts = [
        Start(deal, turn) for deal in range(deals) for turn in range(turns) for _ in range(size)
    ]
    finished = play_each(game, players, starts, request.seed, grouped, report)
    if grouped:
        finished = _writing_groups(finished, players[0], size, request)
    logs = [_log_file(request, number) for number in range(len(starts) if request.logs else 0)]
    winnings, episodes = [], list[dict[str, float]]()
    for number, one in enumerate(finished):
        winnings.append(one.winnings * game.unit.per_payoff)
        if isinstance(game, Chronicled):
            episodes.append({"score": round(one.winnings[0], 4), **game.facts(one.episode.states)})
            if logs:
                write_output(logs[number], json.dumps(game.log(one.episode.states)).encode())
    by_deal = np.reshape(winnings, (deals, turns * size, -1)).mean(axis=1).T
    estimates = [Estimate.of(one) if deals > 1 else (float(one[0]), None) for one in by_deal]
    facts = game.summary(episodes) if isinstance(game, Chronicled) else None
    return Played(list(estimates), len(starts), facts)


def _hands(players: Sequence[Policy], request: Request) -> int:
    game = players[0].game
    if not any(isinstance(player, Reader) for player in players):
        return request.hands or usual_hands(game)
    long = isinstance(game, Chronicled)
    return request.hands or (_GAMES_WITH_A_READER if long else _HANDS_WITH_A_READER)


def _log_file(request: Request, number: int) -> Path:
    return require_new_file(Path(request.logs or "", f"{number + 1:05d}.json"), request.overwrite)


def _writing_groups(
    finished: Iterator[Finished], first: Policy, size: int, request: Request
) -> Iterator[Finished]:
    """A line for each group in which the model had a move, as soon as the group is over."""
    if not request.out or not isinstance(first, Reader):
        raise UsageError("scored groups need --out FILE, and a language model as the first player")
    path, tokens = require_new_file(request.out, request.overwrite), None
    if request.tokenizer:
        from arena.llm.tokens import Tokens

        tokens = Tokens(request.tokenizer)
    mode = "w"  # only once there is something to write
    for group in in_batches(finished, size):
        if spoken := [one for one in group if one.conversation]:
            line: dict[str, Iterable[Any]] = {
                "messages": [one.conversation for one in spoken],
                "scores": [float(one.winnings[0]) for one in spoken],
            }
            if tokens:
                line["tokens"], line["masks"] = zip(*map(tokens.of, line["messages"]), strict=True)
            with path.open(mode, encoding="utf-8") as file:
                print(to_json(line), file=file)
            mode = "a"
        yield from group
