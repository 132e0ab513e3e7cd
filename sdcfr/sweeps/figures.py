"""A sweep's figures: the table of all evaluations, their means over the seeds, and the plots."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cfr.evaluators.estimate import student_ci95
from cfr.evaluators.registry import OWN_FIGURE
from chief.run_folder import RunFolder
from games.registry import EnvBuilder
from sdcfr.inputs.sweep_file import Trial
from sdcfr.outputs import write_output
from sdcfr.report.page import Curve, CurvePoint, as_page, has_unit, plot, read_points
from sdcfr.results import SweepScore
from sdcfr.sweeps.folder import SweepFolder
from sdcfr.sweeps.plot_files import Plot, write_plot_files
from sdcfr.terminal.result_text import case_name, printable

AXES = ("seconds", "iteration", "decisions")
_COLUMNS = ("seed", "run", *AXES, "measure", "policy", "value", "ci95", "unit")
_POINTS = 200  # in a mean curve
_ABOUT = "<p>Each line is the mean over the seeds, and its band is that mean's 95% interval.</p>"


class Series(NamedTuple):
    """One policy's scores in one run."""

    trial: Trial
    measure: str
    policy: str
    unit: str
    points: list[CurvePoint]


def write_figures(
    title: str,
    trials: Sequence[Trial],
    folder: SweepFolder,
    errors: dict[str, str],
    file_format: str | None = None,
) -> tuple[list[SweepScore], list[Path]]:
    """The table has all that was measured. The means leave out the runs that failed."""
    series = [one for trial in trials for one in _series(trial, RunFolder(folder.run(trial)))]
    write_output(folder.table, _as_csv(list(trials[0].labels), series))
    sound = [one for one in series if one.trial.name not in errors]
    write_output(folder.plots, plots_page(title, sound))
    files = write_plot_files(_plots(sound), folder.plot_files, file_format) if file_format else []
    return [_last_score(seeds) for seeds in _by_case(sound)], files


def _series(trial: Trial, run: RunFolder) -> Iterator[Series]:
    for (measure, policy), points in read_points(run.metrics).items():
        unit = trial.plan.env.build().unit.name if has_unit(measure) else ""
        unit = "% of the pot" if trial.plan.algorithm.method.judge else unit
        yield Series(trial, measure, policy, unit, points)


def _last_score(seeds: Sequence[Series]) -> SweepScore:
    trial, measure, policy, unit, _ = seeds[0]
    last = np.array([one.points[-1].value for one in seeds])
    mean, ci95 = float(last.mean()), student_ci95(last)
    name = measure.removeprefix(OWN_FIGURE)
    return SweepScore(trial.labels, name, policy, unit, len(seeds), mean, ci95)


def _by_case(series: Sequence[Series]) -> list[list[Series]]:
    """Those that differ only in their seeds."""
    groups = defaultdict(list)
    for one in series:
        groups[one.trial.case, one.measure, one.policy].append(one)
    return list(groups.values())


def _as_csv(columns: Sequence[str], series: Sequence[Series]) -> bytes:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    # A key such as `policy` would have the name of one of ours.
    grid = [f"grid.{one}" if one in _COLUMNS else _as_text(one) for one in columns]
    writer.writerow([*grid, *_COLUMNS])
    for trial, measure, policy, unit, points in series:
        run = [*map(_as_text, trial.case), trial.plan.run.seed, trial.name]
        names = _as_text(measure.removeprefix(OWN_FIGURE)), _as_text(policy)
        for point in points:
            place = [getattr(point, axis) for axis in AXES]
            score = [*names, point.value, point.ci95, _as_text(unit)]
            writer.writerow([*run, *place, *score])
    return text.getvalue().encode()


def mean_curve(seeds: Sequence[Series], axis: str) -> list[CurvePoint]:
    """Over the stretch that all seeds cover. A point's place stands in for all of its axes."""
    places = [[getattr(point, axis) for point in one.points] for one in seeds]
    first, last = max(one[0] for one in places), min(one[-1] for one in places)
    known = sorted({place for one in places for place in one if first <= place <= last} or {last})
    grid = known[:: -math.ceil(len(known) / _POINTS)][::-1]
    scores = [[point.value for point in one.points] for one in seeds]
    values = np.array([np.interp(grid, x, y) for x, y in zip(places, scores, strict=True)])
    return [
        CurvePoint(place, place, float(column.mean()), student_ci95(column) or 0.0, place)
        for place, column in zip(grid, values.T, strict=True)
    ]


def _as_text(cell: str) -> str:
    """A spreadsheet would run these as formulas."""
    cell = printable(cell)
    is_number = re.fullmatch(r"[+-]?[0-9.]+(e[+-]?[0-9]+)?", cell)
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") and not is_number else cell


def plots_page(title: str, series: Sequence[Series]) -> bytes:
    parts = [_ABOUT]
    for game, measure, unit, axis, curves in _plots(series):
        parts += [f"<h2>{escape(game)}</h2>"] * (axis == AXES[0])
        parts.append(plot(curves, measure, unit, axis))
    return as_page(title, "".join(parts))


def _plots(series: Sequence[Series]) -> Iterator[Plot]:
    """Cases share a plot if they have the same game and measure."""
    together = defaultdict(list)
    for seeds in _by_case(series):
        together[_rules(seeds[0].trial.plan.env), seeds[0].measure, seeds[0].unit].append(seeds)
    for (game, measure, unit), cases in together.items():
        names = [case_name(seeds[0].trial.labels) for seeds in cases]
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        for axis in AXES:
            curves = [
                Curve(name, places[name], seeds[0].policy, mean_curve(seeds, axis))
                for name, seeds in zip(names, cases, strict=True)
            ]
            yield Plot(game, measure, unit, axis, curves)


def _rules(env: EnvBuilder) -> str:
    """An encoder changes what the networks see, and not the game that is measured."""
    if field := type(env.parameters).model_fields.get("encoder"):
        env = replace(env, parameters=env.parameters.model_copy(update={"encoder": field.default}))
    return str(env)
