"""`match` and `play`: players against each other, on duplicate deals or on any."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import Field

from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from sdcfr.inputs.validation import checked_options
from sdcfr.results import MatchResult, with_fields

if TYPE_CHECKING:
    from games.game import Doubles
    from sdcfr.inputs.own_code import Networks
    from sdcfr.inputs.players import AnyPlayer

PathLike = str | os.PathLike[str]


class _Options(Settings):
    hands: Whole | None = Field(default=None, ge=1, le=10**8)
    episodes: Whole = Field(default=1, ge=1, le=10**8)
    seed: Whole = Field(default=0, ge=0)
    group_size: Whole | None = Field(default=None, ge=1, le=10**4)
    address: str | None = None
    ranges: bool = False


class Outputs(NamedTuple):
    out: PathLike | None
    tokenizer: str | None
    logs: PathLike | None
    overwrite: bool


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
    options = {
        "hands": hands,
        "seed": seed,
        "group_size": group_size,
        "ranges": ranges,
        "address": address,
    }
    return run_match(
        players, game, network, options, Outputs(out, tokenizer, logs, overwrite), quiet
    )[0]


def run_match(
    players: Sequence[AnyPlayer],
    game: str | None,
    network: Networks,
    given: Mapping[str, Any],
    outputs: Outputs,
    quiet: bool = False,
) -> tuple[MatchResult, list[tuple[str, str]]]:
    """The result, and the lines in which the game itself describes it, if it does."""
    options = checked_options(_Options, **given)
    from cfr.evaluators.match import play_match, usual_hands
    from cfr.parallel import Threads, usable_cores
    from sdcfr.api.cluster_matches import cluster_settings, play_on_cluster
    from sdcfr.api.episode_matches import Played, Request, is_needed, play_by_episode
    from sdcfr.inputs.players import load_players
    from sdcfr.terminal.task_display import show_tasks

    if isinstance(players, str | os.PathLike) or callable(players) or not players:
        raise UsageError("a match needs a list of at least two players")
    request = Request(options.hands, options.seed, options.group_size, *outputs)
    cluster = None if options.address is None else cluster_settings(options.address, options.seed)
    with show_tasks(quiet) as report:
        policies = load_players(players, game, report, network, any_menus=True)
        rules, before = policies[0].game, [policy.invalid_answers for policy in policies]
        if len(policies) < 2 <= rules.players:
            raise UsageError("a match needs at least two players")
        if len(policies) > rules.players > 1:
            raise UsageError(
                f"this game has {rules.players} seats, too few for {len(policies)} players"
            )
        ranges, threads = options.ranges, Threads(usable_cores(), report)
        hands = options.hands or usual_hands(rules, *policies, ranges=ranges)
        by_episode = is_needed(policies, request)
        if (cluster or ranges) and (rules.players == 1 or by_episode):
            raise UsageError("address and ranges are for plain matches of two or more policies")
        if by_episode:
            if policies[-1].game != rules:
                raise UsageError("scored groups and language models need players with one menu")
            played = play_by_episode(policies, request, report)
        else:
            winnings, count = (
                play_on_cluster(players, network, policies, hands, ranges, cluster, report)
                if cluster
                else play_match(policies, hands, options.seed, threads, ranges)
            )
            played = Played(list(winnings), count)
    result = MatchResult(
        policy=[policy.name for policy in policies],
        iteration=[policy.iteration for policy in policies],
        unit=rules.unit.name,
        hands=played.hands,
        mean=[mean for mean, _ in played.winnings],
        ci95=[ci95 for _, ci95 in played.winnings],
        invalid_answers=[one.invalid_answers - n for one, n in zip(policies, before, strict=True)],
    )
    fields, lines = played.facts or ({}, [])
    return with_fields(result, fields), lines


def play(
    players: Sequence[AnyPlayer],
    episodes: int,
    *,
    game: str | None = None,
    network: Networks = None,
    seed: int = 0,
) -> Doubles:
    """[episodes, seats] returns in the game's own payoff, with one player in each seat."""
    options = checked_options(_Options, episodes=episodes, seed=seed)
    import numpy as np

    from cfr.policies.play import play_episodes
    from sdcfr.inputs.players import load_players
    from sdcfr.terminal.task_display import show_tasks

    with show_tasks() as report:
        seated = load_players(players, game, report, network)
    if not seated or len(seated) != seated[0].game.players:
        raise UsageError(f"play needs one player for each seat of the game, not {len(seated)}")
    rng = np.random.default_rng(options.seed)
    return play_episodes(seated[0].game, seated, options.episodes, rng)
