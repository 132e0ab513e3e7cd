"""Loading and exporting players, and making and checking games."""

import json
import os
import pkgutil
from collections.abc import Mapping
from typing import Any

from cfr.policies.policy import Policy
from cfr.policies.policy_file import PolicyFile, StoredPolicy
from games import conformance
from games.adapters.parameters import FreeParameters
from games.adapters.waiting import briefly
from games.common.errors import UsageError
from games.fingerprint import require_unchanged
from games.game import Game
from sdcfr.inputs.game_spec import game_section, parse_game
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import (
    AnyPlayer,
    Player,
    files_behind,
    find_player,
    holds_values,
    load_players,
)
from sdcfr.outputs import reserved_file, write_output
from sdcfr.results import ExportResult
from sdcfr.terminal.task_display import show_tasks

_EXPORT_VALUES = "sdcfr.poker.values:export_values"


def load(player: AnyPlayer, *, game: str | None = None, network: Networks = None) -> Policy:
    """The policy of `RUN[@N][:single|average|current]`, a file, a bot or a function."""

    with show_tasks() as report:
        return load_players([player], game, report, network)[0]


def make_game(spec: str | Mapping[str, Any]) -> Game:
    """A batched game from a string such as `leduc` or `kuhn(players=3)`, or from a spot's keys."""
    return parse_game(spec).build()


def check_game(
    game: str | type | Game, *, episodes: int = 1000, max_moves: int = 10_000, seed: int = 0
) -> None:
    """Raise `UsageError` with the rule that a game breaks, and the moves that lead there.

    It takes a GAME string, a class of any of the three kinds, or a batched game.
    """

    if isinstance(game, str):
        game = make_game(game)
    elif isinstance(game, type):
        from games.adapters.user_class import make_from_class  # which starts to watch files

        game = make_from_class(game, FreeParameters())
    conformance.check_game(game, episodes=episodes, max_moves=max_moves, seed=seed)


@briefly()
def export(
    player: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    game: str | None = None,
    network: Networks = None,
    overwrite: bool = False,
) -> ExportResult:
    """A name that ends in .onnx gets an ONNX model. Any other file is a PLAYER."""

    if not isinstance(player, str | os.PathLike):
        raise UsageError("export takes a run or a file, as a string or a path")
    if holds_values(player):
        return pkgutil.resolve_name(_EXPORT_VALUES)(os.fspath(player), out, overwrite)
    as_onnx = os.fspath(out).lower().endswith(".onnx")
    found = find_player(player, game, network)
    is_single = isinstance(found.source, StoredPolicy) and found.source.policy == "single"
    if as_onnx and is_single and found.env.build().players <= 2:
        # One network stands in well for all of them, which it does not with more players.
        found = find_player(player, game, network, default="average")
    if not isinstance(source := found.source, StoredPolicy):
        raise UsageError("that player is not stored, so there is nothing to export")
    with reserved_file(out, overwrite, files_behind([player], game, network)) as path:
        if as_onnx:
            content, policies = _onnx(found), [source.policy]
        else:
            require_unchanged(found.env.build(), source.store.fingerprint, source.name)
            content = source.encode(game_section(found.env), with_the_others=not found.chose_policy)
            policies = PolicyFile(content, str(path)).policies
        write_output(path, content)
    return ExportResult(str(path), policies, source.iteration, len(content))


def _onnx(player: Player) -> bytes:
    from cfr.policies.network_policies import NetworkPolicy, SinglePolicy  # they load torch
    from cfr.policies.onnx_file import encode_onnx

    with show_tasks() as report:
        policy = player.load(player.env.build(), report)
    if not isinstance(policy, NetworkPolicy | SinglePolicy):
        raise UsageError(f"an ONNX file holds networks, and {policy.name} has none")
    if isinstance(policy, SinglePolicy) and policy.game.players == 1:
        raise UsageError("with one player, an ONNX file holds `current` or `average`, not single")
    facts = {"game": str(player.env), "policy": policy.name, "iteration": str(policy.iteration)}
    return encode_onnx(policy, facts | {"actions": json.dumps(policy.game.action_names)})
