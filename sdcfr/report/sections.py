"""The parts of the report, as HTML. All text that comes from a user or a file is escaped here."""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any, NamedTuple

from cfr.evaluators.match import play_match, usual_hands
from cfr.parallel import Threads, usable_cores
from cfr.policies.bots import make_bot
from cfr.policies.policy import Policy
from cfr.policies.table import tabulated
from games.game import Report
from games.outlaw.game import OutlawGame
from games.outlaw.rules import MAX_POINTS
from games.poker.questions import Ranged
from sdcfr.poker.charts.layout import colours
from sdcfr.poker.charts.tree import range_tree
from sdcfr.report.curves import MEASURES, Curve, Point, plot
from sdcfr.terminal.result_text import figure, interval, policy_text

_MATCH_SHARE = 5  # of a usual match's hands
_ENDGAME = 5  # steps whose rotation is shown besides mid-horizon's


class Subject(NamedTuple):
    name: str
    game: str
    unit: str
    points: dict[tuple[str, str], list[Point]]  # by measure and policy
    policy: Policy | None  # None if its game or network is code that the user did not name


def curves(subjects: Sequence[Subject]) -> Iterator[str]:
    """Runs share a plot if they have the same measure in the same unit."""
    plots: dict[tuple[str, str], list[Curve]] = {}
    for place, subject in enumerate(subjects):
        for (measure, policy), points in subject.points.items():
            unit = "" if measure == "rating" else subject.unit
            lines = plots.setdefault((measure, unit), [])
            colour = (
                len(lines) if measure == "winnings_against" else place
            )  # by opponent, or by run
            lines.append(Curve(subject.name, colour, policy, points))
    for (measure, unit), lines in plots.items():
        label = MEASURES[measure] + (f", {unit}" if unit else "")
        yield plot(lines, label, logarithmic=measure == "exploitability")


def evaluations(subjects: Sequence[Subject], report: Report) -> Iterator[str]:
    rows = []
    for subject in subjects:
        for (measure, policy), (*_, last) in sorted(subject.points.items()):
            rating = measure == "rating"
            value = interval(last.value, last.ci95, "") if last.ci95 else figure(last.value)
            unit = "" if rating else f" {subject.unit}" + " (exact)" * (measure == "exploitability")
            which = policy_text(policy, last.iteration)
            rows.append([subject.name, which, MEASURES[measure], value + unit])
        if subject.policy:
            rows += [[subject.name, *row] for row in _against_bots(subject.policy, report)]
    if rows:
        yield _table(["run", "policy", "measure", "result, with any 95% interval"], rows)


def strategies(
    subjects: Sequence[Subject], options: Sequence[str], board: str | None, report: Report
) -> Iterator[str]:
    for name, game, _, _, policy in subjects:
        if not policy:
            missing = "naming its code with --game or --network"
            yield f"<p>{escape(name)} is a run of {escape(game)}: {missing} would let it play.</p>"
            continue
        heading = f"<h3>{escape(name)} ({escape(policy_text(policy.name, policy.iteration))})</h3>"
        if isinstance(policy.game, Ranged):
            words = ["./" * name.startswith("-") + name, *options]
            tree = range_tree(policy, policy.game, board, shlex.join(words), report)
            yield f'{heading}<div class="ranges">{_data(tree)}</div>'
        elif isinstance(policy.game, OutlawGame):
            yield heading + "".join(_rotations(policy, policy.game))


def _against_bots(policy: Policy, report: Report) -> Iterator[list[str]]:
    game, which = policy.game, policy_text(policy.name, policy.iteration)
    player, hands = tabulated(policy), usual_hands(game) // _MATCH_SHARE
    for bot in ("uniform", "always-call") if isinstance(game, Ranged) else ("uniform",):
        players = [player, make_bot(game, bot)][: game.players]
        (winnings, *_), played = play_match(players, hands, 0, Threads(usable_cores(), report))
        what = f"Winnings against {bot}" if game.players > 1 else "Return"
        yield [which, f"{what}, {played:,} hands", f"{interval(*winnings)} {game.unit.name}"]


def _rotations(policy: Policy, game: OutlawGame) -> Iterator[str]:
    middle, palette = (game.parameters.horizon + 1) // 2, colours(game.action_names)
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

    return f"<table>{line('th', head)}{''.join(line('td', row) for row in rows)}</table>"


def _data(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{text}</script>'
