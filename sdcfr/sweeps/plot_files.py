"""A sweep's plots as PDF or SVG files, for a paper."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from games.common.errors import UsageError, missing_extra
from sdcfr.outputs import write_output
from sdcfr.report.page import Curve, axis_unit, colour_of, logarithmic_floor, measure_label

_FORMATS = ("pdf", "svg")
_LINES = {"average": "--", "current": ":"}
# Text stays text that an editor can change, and a `$` in a user's name starts no formula.
_STYLE = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False}


class Plot(NamedTuple):
    game: str
    measure: str
    unit: str
    axis: str  # the field of the points that goes across
    curves: list[Curve]


def checked_format(given: object) -> str:
    """Before any training."""
    if (name := str(given).strip().lower()) not in _FORMATS:
        raise UsageError(f"plots must be {' or '.join(_FORMATS)}, not {given!r}")
    if not find_spec("matplotlib"):
        raise missing_extra(f"a plot as {name.upper()}", "matplotlib")
    return name


def write_plot_files(plots: Iterable[Plot], folder: Path, file_format: str) -> list[Path]:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot create the folder {folder}: {error.strerror}") from None
    paths, taken = [], Counter[str]()
    for plot in plots:
        words = (_in_a_file_name(plot.game), _in_a_file_name(plot.measure), plot.axis)
        taken[stem := "-".join(words)] += 1
        number = f"-{taken[stem]}" * (taken[stem] > 1)
        paths.append(folder / f"{stem}{number}.{file_format}")
        write_output(paths[-1], _drawn(plot, file_format))
    return paths


def _in_a_file_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[-60:].strip("_")


def _drawn(plot: Plot, file_format: str) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter

    points = [point for curve in plot.curves for point in curve.points]
    per_unit, caption = axis_unit(plot.axis, max(getattr(one, plot.axis) for one in points))
    with rc_context(_STYLE):
        axes = (figure := Figure(figsize=(6, 3.8))).subplots()
        for curve in plot.curves:
            across = [getattr(point, plot.axis) / per_unit for point in curve.points]
            mean, ci95 = np.array([(point.value, point.ci95) for point in curve.points]).T
            line, colour = _LINES.get(curve.policy, "-"), colour_of(curve)
            axes.plot(across, mean, f"{line}o", color=colour, markersize=3, markevery=[-1])
            axes.fill_between(across, mean - ci95, mean + ci95, color=colour, alpha=0.15, lw=0)
        if floor := logarithmic_floor(plot.measure, points):
            axes.set_yscale("log")
            axes.set_ylim(bottom=floor)
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(LogFormatter())
        axes.set(title=plot.game, xlabel=caption, ylabel=measure_label(plot.measure, plot.unit))
        axes.set_xlim(left=0)
        axes.grid(alpha=0.3)
        names = [f"{curve.run}: {curve.policy}" for curve in plot.curves]
        axes.legend(axes.lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        figure.savefig(content := io.BytesIO(), format=file_format, bbox_inches="tight")
    return content.getvalue()
