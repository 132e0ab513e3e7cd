"""`match` and `play`: players against each other, on duplicate deals or on any."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from sdcfr.inputs.validation import checked_options
from sdcfr.results import MatchResult, with_fields

if TYPE_CHECKING:
    from cfr.policies.policy import Policy
    from games.game import Doubles
    from sdcfr.inputs.own_code import Networks
    from sdcfr.inputs.players import AnyPlayer

PathLike = str | os.PathLike[str]
_GROUP_SIZE = 4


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
    out: PathLike | None = None,
    tokenizer: str | None = None,
    logs: PathLike | None = None,
    overwrite: bool = False,
    address: str | None = None,
    ranges: bool = False,
    quiet: bool = False,
) -> MatchResult:
    """A duplicate match. The last player also takes the seats that are left."""
    options = checked_options(
        _MatchOptions, hands=hands, seed=seed, group_size=group_size, ranges=ranges, address=address
    )
    from arena.episodes import EpisodeByEpisode, Reader
    from cfr.evaluators.match import Kind, Mapper, kind_for, on_threads, play_match, usual_hands
    from cfr.parallel import Threads, usable_cores
    from chief.settings import RunSettings
    from chief.spread_match import on_ray
    from games.capabilities import Chronicled
    from sdcfr.api.match_mappers import EpisodeFiles, portable, schedule_on_a_node
    from sdcfr.inputs.players import load_players
    from sdcfr.terminal.task_display import show_tasks

    if isinstance(players, str | os.PathLike) or callable(players) or not players:
        raise UsageError("a match needs a list of at least two players")
    size = options.group_size or (_GROUP_SIZE if out or tokenizer else None)
    where = {"address": address, "seed": seed, "learners": "auto", "iterations": 1}
    cluster = None if address is None else checked_options(RunSettings, **where)
    with show_tasks(quiet) as report:
        policies = load_players(players, game, report, network, any_menus=True)
        rules, before = policies[0].game, [policy.invalid_answers for policy in policies]
        reads = any(isinstance(policy, Reader) for policy in policies)
        by_episode = bool(size or logs) or reads or isinstance(rules, Chronicled)
        _require_playable(policies, options, by_episode, grouped=bool(size))
        count = options.hands or usual_hands(rules, *policies, ranges=options.ranges)
        kind: Kind = kind_for(policies, options.ranges)
        mapper: Mapper = on_threads(Threads(usable_cores(), report))
        if by_episode:
            kind = partial(EpisodeByEpisode, group_size=size)
            mapper = partial(
                EpisodeFiles(size, out, tokenizer, logs, overwrite).play, report=report
            )
        elif cluster:
            sent = list(portable(players, policies, network))
            scheduler = partial(schedule_on_a_node, kind, sent, count, options.seed)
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
    import numpy as np

    from cfr.evaluators.duplicate import play_episodes
    from sdcfr.inputs.players import load_players
    from sdcfr.terminal.task_display import show_tasks

    with show_tasks() as report:
        seated = load_players(players, game, report, network)
    if not seated or len(seated) != seated[0].game.players:
        raise UsageError(f"play needs one player for each seat of the game, not {len(seated)}")
    rng = np.random.default_rng(options.seed)
    return play_episodes(seated[0].game, seated, options.episodes, rng)
