"""`export`: a player as one file."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from games.common.errors import UsageError
from sdcfr.inputs.game_spec import game_section
from sdcfr.outputs import require_new_file, write_output
from sdcfr.results import ExportResult

if TYPE_CHECKING:
    from sdcfr.inputs.own_code import Networks
    from sdcfr.inputs.players import Player


def export(
    player: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    game: str | None = None,
    network: Networks = None,
    overwrite: bool = False,
) -> ExportResult:
    """A name that ends in .onnx gets the average network. Any other file is a PLAYER."""
    from cfr.policies.policy_file import PolicyFile
    from cfr.policies.stored_policy import StoredPolicy
    from games.fingerprint import require_unchanged
    from sdcfr.inputs.players import find_player

    if not isinstance(player, str | os.PathLike):
        raise UsageError("export takes a run or a file, as a string or a path")
    as_onnx = os.fspath(out).lower().endswith(".onnx")
    found = find_player(player, game, network, default="average" if as_onnx else None)
    if not isinstance(source := found.source, StoredPolicy):
        raise UsageError("that player is not stored, so there is nothing to export")
    path = require_new_file(out, overwrite)
    if as_onnx:
        content, policies = _onnx(found), [source.policy]
    else:
        require_unchanged(found.env.build(), source.store.fingerprint, source.name)
        content = source.encode(game_section(found.env), with_the_others=not found.chose_policy)
        policies = PolicyFile(content, str(path)).policies
    write_output(path, content)
    return ExportResult(str(path), policies, source.iteration, len(content))


def _onnx(player: Player) -> bytes:
    from cfr.policies.network_policies import NetworkPolicy
    from cfr.policies.onnx_file import encode_onnx
    from sdcfr.terminal.task_display import show_tasks

    with show_tasks() as report:
        policy = player.load(player.env.build(), report)
    if not isinstance(policy, NetworkPolicy):
        raise UsageError(
            f"an ONNX file holds one network a seat, as `average` has, not {policy.name}"
        )
    facts = {"game": str(player.env), "policy": policy.name, "iteration": str(policy.iteration)}
    return encode_onnx(policy, facts | {"actions": json.dumps(policy.game.action_names)})
