"""From runs to the page."""

import os
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from arena.llm.settings import ModelSettings
from chief.run_folder import RunFolder
from games.errors import UntrustedError, UsageError
from games.game import Report
from games.poker.table import PokerTable
from sdcfr.charts.layout import GRID_FILES
from sdcfr.inputs.config import stored_plan
from sdcfr.inputs.players import find_player, split_player
from sdcfr.outputs import require_new_file, write_output
from sdcfr.report import sections
from sdcfr.report.curves import read_points
from sdcfr.terminal.task_display import show_tasks

_MARK = b'<meta name="generator" content="sdcfr report">'
_PAGE = Path(__file__).with_name("page.html")


def write_report(
    players: Sequence[str], out: str, game: str | None, board: str | None, overwrite: bool
) -> Path:
    """An earlier report is replaced without asking."""
    path = require_new_file(out, overwrite or _is_a_report(out))
    with show_tasks() as report:
        subjects = [_subject(player, game, report) for player in dict.fromkeys(players)]
        games = [subject.policy.game for subject in subjects if subject.policy]
        if board and not any(isinstance(one, PokerTable) for one in games):
            raise UsageError("--board is for poker such as fhp, holdem or a solved spot")
        charts = "".join(sections.strategies(subjects, game, board, report))  # it checks the board
        parts = {
            "Learning curves": "".join(sections.curves(subjects)),
            "Evaluations": "".join(sections.evaluations(subjects, report)),
            "Strategy": charts,
        }
    page = Template(_PAGE.read_text(encoding="utf-8")).substitute(
        title=escape(", ".join(dict.fromkeys(subject.game for subject in subjects))),
        body="".join(f"<h2>{title}</h2>{part}" for title, part in parts.items() if part),
        style=_with_the_grid(".css"),
        script=_with_the_grid(".js"),
    )
    write_output(path, page.encode(errors="replace"))
    return path


def _with_the_grid(kind: str) -> str:
    files = GRID_FILES[kind], _PAGE.with_suffix(kind)
    return "".join(file.read_text(encoding="utf-8") for file in files)


def _subject(name: str, game: str | None, report: Report) -> sections.Subject:
    try:
        player = find_player(name, game)
    except UntrustedError:
        if not (path := split_player(name)[0]).is_dir():
            raise
        folder = RunFolder.open(path)
        named = str(stored_plan(folder.config).env)
        return sections.Subject(name, named, "payoff", read_points(folder.metrics), None)
    if isinstance(player.source, ModelSettings):
        raise UsageError("a report would ask a language model far too much: use `sdcfr eval`")
    store = None if isinstance(player.source, str) else player.source.store
    points = read_points(store.metrics) if isinstance(store, RunFolder) else {}
    policy = player.load(player.env.build(), report)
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
