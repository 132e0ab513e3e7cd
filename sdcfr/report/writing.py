"""From runs to the page."""

import os
from collections.abc import Sequence
from pathlib import Path

from arena.llm.settings import ModelSettings
from cfr.policies.stored_policy import StoredPolicy
from chief.run_folder import RunFolder
from games.common.errors import UntrustedError, UsageError
from games.game import Report
from games.poker.table import PokerTable
from sdcfr.inputs.config import stored_plan
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import find_player, split_player
from sdcfr.outputs import require_new_file, write_output
from sdcfr.report import sections
from sdcfr.report.curves import read_points
from sdcfr.report.page import as_page
from sdcfr.terminal.task_display import show_tasks

_MARK = b'<meta name="generator" content="sdcfr report">'


def write_report(
    players: Sequence[str],
    out: str,
    game: str | None,
    board: str | None,
    overwrite: bool,
    networks: Sequence[str] = (),
) -> Path:
    """An earlier report is replaced without asking."""
    path = require_new_file(out, overwrite or _is_a_report(out))
    with show_tasks() as report:
        subjects = [_subject(player, game, networks, report) for player in dict.fromkeys(players)]
        games = [subject.policy.game for subject in subjects if subject.policy]
        if board and not any(isinstance(one, PokerTable) for one in games):
            raise UsageError("--board is for poker such as fhp, holdem or a solved spot")
        named = ["--game", game] if game else []
        named += [word for network in networks for word in ("--network", network)]
        charts = "".join(sections.strategies(subjects, named, board, report))  # it checks the board
        parts = {
            "Learning curves": "".join(sections.curves(subjects)),
            "Evaluations": "".join(sections.evaluations(subjects, report)),
            "Strategy": charts,
        }
    games_named = ", ".join(dict.fromkeys(subject.game for subject in subjects))
    body = "".join(f"<h2>{title}</h2>{part}" for title, part in parts.items() if part)
    write_output(path, as_page(games_named, body))
    return path


def _subject(name: str, game: str | None, network: Networks, report: Report) -> sections.Subject:
    try:
        player = find_player(name, game, network)
        if isinstance(player.source, ModelSettings):
            raise UsageError("a report would ask a language model far too much: use `sdcfr eval`")
        policy = player.load(player.env.build(), report)
    except UntrustedError:
        if not (path := split_player(name)[0]).is_dir():
            raise
        folder = RunFolder.open(path)
        env = stored_plan(folder.config).env
        unit = "payoff" if env.is_users_code else env.build().unit.name
        return sections.Subject(name, str(env), unit, read_points(folder.metrics), None)
    store = player.source.store if isinstance(player.source, StoredPolicy) else None
    points = read_points(store.metrics) if isinstance(store, RunFolder) else {}
    if (last := split_player(name)[1] if store else None) is not None:
        earlier = ((key, [p for p in line if p.iteration <= last]) for key, line in points.items())
        points = {key: line for key, line in earlier if line}
    return sections.Subject(name, str(player.env), policy.game.unit.name, points, policy)


def _is_a_report(out: str) -> bool:
    try:
        with open(os.path.expanduser(out), "rb") as file:
            return _MARK in file.read(1000)
    except OSError:
        return False
