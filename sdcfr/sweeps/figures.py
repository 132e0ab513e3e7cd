"""A sweep's figures: the table of all evaluations, and their means over the seeds."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cfr.evaluators.estimate import student_ci95
from sdcfr.inputs.sweep_file import Trial
from sdcfr.report.curves import Point, read_points

AXES = ("seconds", "iteration", "decisions")
_COLUMNS = ("seed", "run", *AXES, "measure", "policy", "value", "ci95", "unit")
_POINTS = 200  # in a mean curve


class Series(NamedTuple):
    """One policy's scores in one run."""

    trial: Trial
    measure: str
    policy: str
    unit: str
    points: list[Point]


def read_series(trial: Trial, metrics: Path) -> Iterator[Series]:
    for (measure, policy), points in read_points(metrics).items():
        unit = "" if measure == "rating" else trial.plan.env.build().unit.name
        yield Series(trial, measure, policy, unit, points)


def by_case(series: Sequence[Series]) -> list[list[Series]]:
    """Those that differ only in their seeds."""
    groups = defaultdict(list)
    for one in series:
        groups[*one.trial.labels.values(), one.measure, one.policy].append(one)
    return list(groups.values())


def as_csv(columns: Sequence[str], series: Sequence[Series]) -> bytes:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    # A key such as `policy` would have the name of one of ours.
    writer.writerow(
        [*(f"grid.{one}" if one in _COLUMNS else _as_text(one) for one in columns), *_COLUMNS]
    )
    for trial, measure, policy, unit, points in series:
        run = [*map(_as_text, trial.labels.values()), trial.plan.run.seed, trial.name]
        for point in points:
            place = [getattr(point, axis) for axis in AXES]
            writer.writerow(
                [*run, *place, measure, _as_text(policy), point.value, point.ci95, _as_text(unit)]
            )
    return text.getvalue().encode()


def mean_curve(seeds: Sequence[Series], axis: str) -> list[Point]:
    """Over the stretch that all seeds cover. A point's place stands in for all of its axes."""
    places = [[getattr(point, axis) for point in one.points] for one in seeds]
    first, last = max(one[0] for one in places), min(one[-1] for one in places)
    known = sorted({place for one in places for place in one if first <= place <= last} or {last})
    grid = known[:: -math.ceil(len(known) / _POINTS)][::-1]
    values = np.array(
        [
            np.interp(grid, own, [point.value for point in one.points])
            for own, one in zip(places, seeds, strict=True)
        ]
    )
    return [
        Point(place, place, float(column.mean()), student_ci95(column) or 0.0, place)
        for place, column in zip(grid, values.T, strict=True)
    ]


def _as_text(cell: str) -> str:
    """A spreadsheet would run these as formulas."""
    is_number = re.fullmatch(r"[+-]?[0-9.]+(e[+-]?[0-9]+)?", cell)
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") and not is_number else cell
