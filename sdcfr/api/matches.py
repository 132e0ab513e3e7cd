"""`match` and `play`: players against each other, on duplicate deals or on any."""

import json
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from arena.episodes import EpisodeByEpisode, Finished, Reader, on_waiting_threads
from cfr.evaluators.duplicate import Schedule, play_episodes
from cfr.evaluators.match import Kind, Mapper, kind_for, on_threads, play_match, usual_hands
from cfr.parallel import Threads, usable_cores
from cfr.policies.policy import Policy
from cfr.policies.policy_file import PolicyFile, StoredPolicy
from chief.settings import RunSettings
from games.adapters.waiting import briefly
from games.capabilities import Chronicled
from games.common.errors import UsageError
from games.common.files import to_json
from games.common.settings import Settings, Whole
from games.game import Doubles, Report, unreported
from sdcfr.inputs.game_spec import game_section
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import (
    AnyPlayer,
    Named,
    Player,
    files_behind,
    find_searching_player,
    load_players,
    report_notes,
)
from sdcfr.inputs.validation import checked_options
from sdcfr.outputs import require_new_file, reserved_file, write_output
from sdcfr.results import MatchResult, with_fields
from sdcfr.terminal.task_display import show_tasks

_GROUP_SIZE = 4
_BRIEF_HANDS = 100_000  # more are worth enumerating a game for


class _MatchOptions(Settings):
    hands: Whole | None = Field(default=None, ge=1, le=10**8)
    episodes: Whole = Field(default=1, ge=1, le=10**8)
    seed: Whole = Field(default=0, ge=0)
    group_size: Whole | None = Field(default=None, ge=1, le=10**4)
    address: str | None = None
    ranges: bool = False


def match(
    players: Sequence[AnyPlayer],
    *,
    game: str | None = None,
    network: Networks = None,
    hands: int | str | None = None,
    seed: int | str | None = None,
    group_size: int | str | None = None,
    out: Named | None = None,
    tokenizer: str | None = None,
    logs: Named | None = None,
    overwrite: bool = False,
    address: str | None = None,
    ranges: bool = False,
    quiet: bool = False,
) -> MatchResult:
    """A duplicate match. The last player also takes the seats that are left."""
    options = checked_options(
        _MatchOptions, hands=hands, seed=seed, group_size=group_size, ranges=ranges, address=address
    )

    if isinstance(players, str | os.PathLike) or callable(players) or not players:
        raise UsageError("a match needs a list of at least two players")
    size = options.group_size or (_GROUP_SIZE if out or tokenizer else None)
    where = {"address": address, "seed": seed, "learners": "auto", "iterations": 1}
    cluster = None if address is None else checked_options(RunSettings, **where)
    is_brief = not cluster and _is_brief(players, options.hands or 0)
    with show_tasks(quiet) as report, briefly(is_brief):
        loaded = load_players(players, game, report, network, any_menus=True)
        policies = [report_notes(policy, report) for policy in loaded]
        rules, before = policies[0].game, [policy.invalid_answers for policy in policies]
        reads = any(isinstance(policy, Reader) for policy in policies)
        by_episode = bool(size or logs) or reads or isinstance(rules, Chronicled)
        _require_playable(policies, options, by_episode, grouped=bool(size))
        count = options.hands or usual_hands(rules, *policies, ranges=options.ranges)
        kind: Kind = kind_for(policies, options.ranges)
        mapper: Mapper = on_threads(Threads(usable_cores(), report))
        if by_episode:
            kind = partial(EpisodeByEpisode, group_size=size)
            inputs = files_behind(players, game, network)
            files = _EpisodeFiles(size, out, tokenizer, logs, overwrite, inputs)
            mapper = partial(files.play, report=report)
        elif cluster:
            from chief.spread_match import on_ray  # with torch

            sent = list(_portable(players, policies, network))
            scheduler = partial(_schedule_on_a_node, kind, sent, count, options.seed)
            mapper = partial(on_ray, cluster, scheduler, report)
        played = play_match(policies, count, options.seed, mapper, kind)
    result = MatchResult(
        policy=[policy.name for policy in policies],
        iteration=[policy.iteration for policy in policies],
        unit=rules.unit.name,
        hands=played.hands,
        mean=[winnings.mean for winnings in played.winnings],
        ci95=[winnings.known_ci95 for winnings in played.winnings],
        invalid_answers=[one.invalid_answers - n for one, n in zip(policies, before, strict=True)],
    )
    return with_fields(result, *played.facts) if played.facts else result


def _require_playable(
    policies: Sequence[Policy], options: _MatchOptions, by_episode: bool, grouped: bool
) -> None:
    game, count = policies[0].game, len(policies)
    if count < 2 <= game.players:
        raise UsageError("a match needs at least two players")
    if count > game.players > 1:
        raise UsageError(f"this game has {game.players} seats, too few for {count} players")
    if (options.address is not None or options.ranges) and (game.players == 1 or by_episode):
        raise UsageError("address and ranges are for plain matches of two or more policies")
    if by_episode and policies[-1].game != game:
        raise UsageError("scored groups and language models need players with one menu")
    if grouped and count > game.players:
        raise UsageError("scored groups in a game of one player take one PLAYER")


def play(
    players: Sequence[AnyPlayer],
    episodes: int,
    *,
    game: str | None = None,
    network: Networks = None,
    seed: int = 0,
) -> Doubles:
    """[episodes, seats] returns in the game's own payoff, with one player in each seat."""
    options = checked_options(_MatchOptions, episodes=episodes, seed=seed)

    with show_tasks() as report, briefly(_is_brief(players, options.episodes)):
        seated = load_players(players, game, report, network)
    if not seated or len(seated) != seated[0].game.players:
        raise UsageError(f"play needs one player for each seat of the game, not {len(seated)}")
    rng = np.random.default_rng(options.seed)
    return play_episodes(seated[0].game, seated, options.episodes, rng)


def _is_brief(players: Sequence[AnyPlayer], hands: int) -> bool:
    """A loaded policy has its game already, which the others must share."""
    return hands <= _BRIEF_HANDS and not any(isinstance(player, Policy) for player in players)


def _portable(
    names: Sequence[AnyPlayer], loaded: Sequence[Policy], network: Networks
) -> Iterator[Player]:
    """For nodes that need not see the players' files."""
    usual = next((policy.env for policy in loaded if policy.env), None)
    for name, policy in zip(names, loaded, strict=True):
        if not isinstance(name, str | os.PathLike):
            raise UsageError("with an address, name the players, in place of loading them")
        player = find_searching_player(name, policy.env or usual, network)
        if isinstance(source := player.source, StoredPolicy):
            file = PolicyFile(source.encode(game_section(player.env)), source.name)
            player = player._replace(source=source._replace(store=file))
        yield player


def _schedule_on_a_node(
    kind: Kind, players: Sequence[Player], hands: int, seed: int
) -> Schedule[Doubles]:
    return kind([player.load(player.env.build(), unreported) for player in players], hands, seed)


class _EpisodeFiles(NamedTuple):
    group_size: int | None
    out: Named | None
    tokenizer: str | None
    logs: Named | None
    overwrite: bool
    inputs: Sequence[str]

    def play(self, schedule: Schedule[Finished], report: Report) -> Generator[Finished, None, None]:
        """The episodes, each of which is written as soon as it can be."""
        finished: Iterator[Finished] = on_waiting_threads(schedule, report)
        if self.logs:
            finished = self._with_logs(finished, schedule)
        if self.group_size:
            finished = self._with_groups(finished, schedule.players[0])
        yield from finished

    def _with_logs(
        self, finished: Iterator[Finished], schedule: Schedule[Finished]
    ) -> Iterator[Finished]:
        if not isinstance(game := schedule.game, Chronicled):
            raise UsageError(
                "--logs is for a game that keeps a log of each episode, and this one does not"
            )
        names = (f"{part + 1:05d}.json" for part in range(schedule.parts))
        files = [require_new_file(Path(self.logs or "", name), self.overwrite) for name in names]
        with reserved_file(files[0], self.overwrite):  # every match begins with that one
            for file, one in zip(files, finished, strict=True):
                write_output(file, json.dumps(game.log(one.episode.states)).encode())
                yield one

    def _with_groups(self, finished: Iterator[Finished], first: Policy) -> Iterator[Finished]:
        """A line for each group in which the model had a move."""
        if not self.out or not isinstance(first, Reader):
            raise UsageError(
                "scored groups need --out FILE, and a language model as the first player"
            )
        tokens = None
        if self.tokenizer:
            from arena.llm.tokens import Tokens

            tokens = Tokens(self.tokenizer)
        mode = "w"  # only once there is something to write
        with reserved_file(self.out, self.overwrite, self.inputs) as path:
            while group := list(islice(finished, self.group_size)):
                if spoken := [one for one in group if one.conversation]:
                    line: dict[str, Iterable[Any]] = {
                        "messages": [one.conversation for one in spoken],
                        "scores": [float(one.winnings[0]) for one in spoken],
                    }
                    if tokens:
                        encoded = map(tokens.of, line["messages"])
                        line["tokens"], line["masks"] = zip(*encoded, strict=True)
                    with path.open(mode, encoding="utf-8") as file:
                        print(to_json(line), file=file)
                    mode = "a"
                yield from group
