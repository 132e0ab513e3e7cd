"""`match` on a Ray cluster, whose nodes need not see the players' files."""

import os
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from cfr.evaluators.duplicate import Match, Schedule
from cfr.evaluators.match import schedule_for
from cfr.policies.policy import Policy
from cfr.policies.policy_file import PolicyFile
from cfr.policies.stored_policy import StoredPolicy
from chief.settings import RunSettings
from chief.spread_match import play_parts
from games.common.errors import UsageError
from games.game import Report, unreported
from games.registry import EnvBuilder
from sdcfr.inputs.game_spec import game_section
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import AnyPlayer, Player, find_searching_player
from sdcfr.inputs.validation import checked_options


def cluster_settings(address: str, seed: int) -> RunSettings:
    return checked_options(RunSettings, address=address, seed=seed, learners="auto", iterations=1)


def play_on_cluster(
    players: Sequence[AnyPlayer],
    network: Networks,
    loaded: Sequence[Policy],
    hands: int,
    ranges: bool,
    run: RunSettings,
    report: Report,
) -> Match:
    usual = next((policy.env for policy in loaded if policy.env), None)
    portable = [
        _portable(player, policy.env or usual, network)
        for player, policy in zip(players, loaded, strict=True)
    ]
    schedule = schedule_for(loaded, hands, run.seed, ranges)
    scheduler = partial(_schedule, portable, hands, run.seed, ranges)
    with closing(play_parts(run, scheduler, schedule.parts, report)) as played:
        return schedule.result(played)


def _portable(name: AnyPlayer, env: EnvBuilder | None, network: Networks) -> Player:
    if not isinstance(name, str | os.PathLike):
        raise UsageError("with an address, name the players, in place of loading them")
    player = find_searching_player(name, env, network)
    if isinstance(source := player.source, StoredPolicy):
        file = PolicyFile(source.encode(game_section(player.env)), source.name)
        return player._replace(source=source._replace(store=file))
    return player


def _schedule(players: Sequence[Player], hands: int, seed: int, ranges: bool) -> Schedule:
    loaded = [player.load(player.env.build(), unreported) for player in players]
    return schedule_for(loaded, hands, seed, ranges)
