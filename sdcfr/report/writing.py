"""From runs to the page. All text that comes from a user or a file is escaped here."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from arena.llm.settings import ModelSettings
from cfr.evaluators.match import on_threads, play_match, usual_hands
from cfr.evaluators.registry import OWN_FIGURE
from cfr.parallel import Threads, usable_cores
from cfr.policies.bots import make_bot
from cfr.policies.policy import Policy
from cfr.policies.policy_file import StoredPolicy
from cfr.policies.table import tabulated
from chief.run_folder import RunFolder
from games.common.errors import UntrustedError, UsageError
from games.game import Report
from games.outlaw.game import OutlawGame
from games.outlaw.rules import MAX_POINTS
from games.registry import for_family
from sdcfr.inputs.config import stored_plan
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import files_behind, find_player, split_player
from sdcfr.outputs import reserved_file, write_output
from sdcfr.report.page import Curve, CurvePoint, as_page, has_unit, measure_label, plot, read_points
from sdcfr.terminal.result_text import action_colours, figure, interval, policy_text
from sdcfr.terminal.task_display import show_tasks

# A module with `as_html`, `takes_a_board`, the page's `FILES` and the `BOTS` to play against.
_CHARTS_BY_FAMILY = dict.fromkeys(("poker", "small_poker"), "sdcfr.poker.charts.tree")
_MATCH_SHARE = 5  # of a usual match's hands
_ENDGAME = 5  # steps whose rotation is shown besides mid-horizon's
_MARK = b'<meta name="generator" content="sdcfr report">'


class _Subject(NamedTuple):
    name: str
    game: str
    unit: str
    points: dict[tuple[str, str], list[CurvePoint]]  # by measure and policy
    policy: Policy | None  # None if its game or network is code that the user did not name


def write_report(
    players: Sequence[str],
    out: str,
    game: str | None,
    board: str | None,
    overwrite: bool,
    networks: Sequence[str] = (),
) -> Path:
    """An earlier report is replaced without asking."""
    inputs = files_behind(players, game, networks)
    with reserved_file(out, overwrite or _is_a_report(out), inputs) as path:
        write_output(path, _page(players, game, board, networks))
    return path


def _page(
    players: Sequence[str], game: str | None, board: str | None, networks: Sequence[str]
) -> bytes:
    with show_tasks() as report:
        subjects = [_subject(player, game, networks, report) for player in dict.fromkeys(players)]
        games = [subject.policy.game for subject in subjects if subject.policy]
        charted = [(one, own) for one in games if (own := for_family(_CHARTS_BY_FAMILY, one))]
        if board and not any(own.takes_a_board(one) for one, own in charted):
            raise UsageError("--board is for poker such as fhp, holdem or a solved spot")
        named = ["--game", game] if game else []
        named += [word for network in networks for word in ("--network", network)]
        charts = "".join(_strategies(subjects, named, board, report))  # it checks the board
        parts = {
            "Learning curves": "".join(_curves(subjects)),
            "Evaluations": "".join(_evaluations(subjects, report)),
            "Strategy": charts,
        }
    games_named = ", ".join(dict.fromkeys(subject.game for subject in subjects))
    body = "".join(f"<h2>{title}</h2>{part}" for title, part in parts.items() if part)
    files = [file for _, own in charted for file in own.FILES]
    return as_page(games_named, body, files)


def _subject(name: str, game: str | None, network: Networks, report: Report) -> _Subject:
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
        return _Subject(name, str(env), unit, read_points(folder.metrics), None)
    store = player.source.store if isinstance(player.source, StoredPolicy) else None
    points = read_points(store.metrics) if isinstance(store, RunFolder) else {}
    if (last := split_player(name)[1] if store else None) is not None:
        earlier = ((key, [p for p in line if p.iteration <= last]) for key, line in points.items())
        points = {key: line for key, line in earlier if line}
    return _Subject(name, str(player.env), policy.game.unit.name, points, policy)


def _is_a_report(out: str) -> bool:
    if not os.path.isfile(path := os.path.expanduser(out)):  # reading a pipe would wait for ever
        return False
    try:
        with open(path, "rb") as file:
            return _MARK in file.read(1000)
    except OSError:
        return False


def _curves(subjects: Sequence[_Subject]) -> Iterator[str]:
    """Runs share a plot if they have the same measure in the same unit."""
    plots: dict[tuple[str, str], list[Curve]] = {}
    for place, subject in enumerate(subjects):
        for (measure, policy), points in subject.points.items():
            unit = subject.unit if has_unit(measure) else ""
            lines = plots.setdefault((measure, unit), [])
            by_opponent = measure == "winnings_against"
            lines.append(Curve(subject.name, len(lines) if by_opponent else place, policy, points))
    for (measure, unit), lines in plots.items():
        yield plot(lines, measure, unit)


def _evaluations(subjects: Sequence[_Subject], report: Report) -> Iterator[str]:
    rows = []
    for subject in subjects:
        for (measure, policy), (*_, last) in sorted(subject.points.items()):
            is_plain = last.ci95 == 0 or measure.startswith(OWN_FIGURE)
            value = figure(last.value) if is_plain else interval(last.value, last.ci95, "")
            unit = f" {subject.unit}" * has_unit(measure) + " (exact)" * (
                measure == "exploitability"
            )
            which = policy_text(policy, last.iteration)
            rows.append([subject.name, which, measure_label(measure), value + unit])
        if subject.policy and not subject.policy.usual_hands:  # or a match would take too long
            rows += [[subject.name, *row] for row in _against_bots(subject.policy, report)]
    if rows:
        yield _table(["run", "policy", "measure", "result, with any 95% interval"], rows)


def _strategies(
    subjects: Sequence[_Subject], options: Sequence[str], board: str | None, report: Report
) -> Iterator[str]:
    for name, game, _, _, policy in subjects:
        if not policy:
            missing = "naming its code with --game or --network"
            yield f"<p>{escape(name)} is a run of {escape(game)}: {missing} would let it play.</p>"
            continue
        which = f" ({policy_text(policy.name, policy.iteration)})" * (policy.iteration is not None)
        heading = f"<h3>{escape(name + which)}</h3>"
        heading += "".join(f"<p>{escape(note)}</p>" for note in policy.notes)
        if charts := for_family(_CHARTS_BY_FAMILY, policy.game):
            words = ["./" * name.startswith("-") + name, *options]
            yield heading + charts.as_html(policy, board, shlex.join(words), report)
        elif isinstance(policy.game, OutlawGame):
            yield heading + "".join(_rotations(policy, policy.game))


def _against_bots(policy: Policy, report: Report) -> Iterator[list[str]]:
    game, which = policy.game, policy_text(policy.name, policy.iteration)
    player, hands = tabulated(policy), usual_hands(game) // _MATCH_SHARE
    charts = for_family(_CHARTS_BY_FAMILY, game)
    for bot in ("uniform", *(charts.BOTS if charts else ())):
        players = [player, make_bot(game, bot)][: game.players]
        match = play_match(players, hands, 0, on_threads(Threads(usable_cores(), report)))
        own = match.winnings[0]
        won = f"{interval(own.mean, own.known_ci95)} {game.unit.name}"
        what = f"Winnings against {bot}" if game.players > 1 else "Return"
        yield [which, f"{what}, {match.hands:,} hands", won]


def _rotations(policy: Policy, game: OutlawGame) -> Iterator[str]:
    middle, palette = (game.parameters.horizon + 1) // 2, action_colours(game.actions)
    cells = [
        f'<td style="background:{colour}">{name.replace("_", " ")}</td>'
        for name, colour in zip(game.action_names, palette, strict=True)
    ]
    head = "".join(f"<th>{points}</th>" for points in range(MAX_POINTS + 1))
    for left in (middle, *range(min(_ENDGAME, middle - 1), 0, -1)):
        best = policy.at_keys(game.rotation_keys(left)).argmax(axis=1).reshape(-1, MAX_POINTS + 1)
        rows = "".join(
            f"<tr><th>{stacks}</th>{''.join(cells[action] for action in row)}</tr>"
            for stacks, row in enumerate(best)
        )
        yield (
            f"<details{' open' * (left == middle)}><summary>The rotation with steps left: {left}"
            f'</summary><table class="rotation"><tr><th>stacks \\ points</th>{head}</tr>{rows}'
            "</table></details>"
        )


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<table class="scores">{line("th", head)}{body}</table>'
