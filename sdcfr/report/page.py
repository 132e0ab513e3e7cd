"""Learning curves, from runs' metrics to SVG, and the one HTML file around them."""

import math
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import NamedTuple

from cfr.evaluators.registry import OWN_FIGURE
from chief.run_folder import read_metrics

_MEASURES = {
    "exploitability": "Exploitability",
    "lower_bound": "Lower bound on exploitability",
    "winnings": "Winnings",
    "winnings_against": "Winnings against",
    "rating": "Rating",
    "locked_loss": "Locked loss",
    "error": "Held-out error",
}
_COLOURS = ("#2563c9", "#d9542f", "#2f8f4e", "#8055a8", "#9a7b1c", "#22858c", "#a8477c", "#666666")
_DASHES = {"average": "7 4", "current": "2 3"}
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 860, 330, 74, 46, 14
_MOST_POINTS = 400
# By axis: past which length a unit is used, its size, and its caption.
_UNITS = {
    "seconds": [(0, 1, "seconds of training"), (300, 60, "minutes of training")],
    "iteration": [(0, 1, "iterations")],
    "decisions": [(0, 1, "decisions visited"), (10**6, 10**6, "millions of decisions visited")],
}
_PAGE = Path(__file__).with_name("page.html")


class CurvePoint(NamedTuple):
    seconds: float
    iteration: int
    value: float
    ci95: float | None  # 0 if it is exact
    decisions: int = 0  # visited so far. Runs from before these were logged have 0


class Curve(NamedTuple):
    run: str
    place: int  # of the run, for its colour
    policy: str
    points: list[CurvePoint]


def read_points(metrics: Path) -> dict[tuple[str, str], list[CurvePoint]]:
    """By measure and policy."""
    points: dict[tuple[str, str], list[CurvePoint]] = {}
    decisions: dict[int, float] = {}  # by iteration
    for line in read_metrics(metrics):
        iteration = int(line["iteration"])
        visited = decisions.setdefault(iteration, line.get("schedule/decisions_so_far", 0))
        for tag, value in line.items():
            is_own = tag.startswith(OWN_FIGURE)  # its name may have a slash, as an opponent's may
            measure, _, policy = tag.rpartition("/") if is_own else tag.partition("/")
            is_score = measure.startswith(OWN_FIGURE) or measure in _MEASURES
            if is_score and tag != "rating/deviation" and math.isfinite(value):
                width = f"ci95{'_against' * measure.endswith('against')}/{policy}"
                implied = dict.fromkeys(("exploitability", "locked_loss", "error"), 0.0)
                implied["rating"] = 1.96 * line.get("rating/deviation", 0)
                ci95 = implied.get(measure, line.get(width))
                point = CurvePoint(line["seconds"], iteration, value, ci95, int(visited))
                name = "rated" if tag == "rating/mean" else policy
                points.setdefault((measure, name), []).append(point)
    return points


def measure_label(measure: str, unit: str = "") -> str:
    name = _MEASURES.get(measure) or measure.removeprefix(OWN_FIGURE)
    return f"{name}, {unit}" if unit else name


def has_unit(measure: str) -> bool:
    return measure != "rating" and not measure.startswith(OWN_FIGURE)


def axis_unit(axis: str, longest: float) -> tuple[int, str]:
    """Its size and its caption."""
    return max(one for one in _UNITS[axis] if one[0] < (longest or 1))[1:]


def logarithmic_floor(measure: str, points: Sequence[CurvePoint]) -> float | None:
    """Where such an axis starts, as a band may reach below zero. None for an even axis."""
    highest = max(point.value + (point.ci95 or 0) for point in points)
    if measure != "exploitability" or highest <= 0:
        return None
    return max(min(point.value for point in points) / 2, 1e-7 * highest)


def colour_of(curve: Curve) -> str:
    return _COLOURS[curve.place % len(_COLOURS)]


def plot(curves: Sequence[Curve], measure: str, unit: str, axis: str = "seconds") -> str:
    """`axis` is the field of the points that goes across."""
    label = measure_label(measure, unit)
    points = [point for curve in curves for point in curve.points]
    values = [point.value + side * (point.ci95 or 0) for point in points for side in (-1, 1)]
    if floor := logarithmic_floor(measure, points):
        values = [max(value, floor) for value in values]
    longest = max(getattr(point, axis) for point in points) or 1
    per_unit, caption = axis_unit(axis, longest)
    across = _even_ticks(0, longest / per_unit)
    upwards = (_decades if floor else _even_ticks)(min(values), max(values))
    x = _scale(0, across[-1], _LEFT, _WIDTH - _MARGIN, False)
    y = _scale(upwards[0], upwards[-1], _HEIGHT - _BOTTOM, _MARGIN, bool(floor))

    parts = [f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(label)}">']
    for tick in upwards:
        parts.append(f'<path class="rule" d="M{_LEFT} {y(tick)}H{_WIDTH - _MARGIN}"/>')
        parts.append(_text(_LEFT - 8, y(tick) + 4, f"{tick:,.10g}", 'text-anchor="end"'))
    parts += [_text(x(tick), _HEIGHT - _BOTTOM + 18, f"{tick:,.10g}") for tick in across]
    parts.append(_text(_WIDTH / 2, _HEIGHT - 6, caption))
    parts += [_line(curve, lambda one: x(getattr(one, axis) / per_unit), y) for curve in curves]
    legend = "".join(
        f'<span><svg width="28" height="8"><path d="M0 4H28" {_stroke(curve)}/></svg>'
        f" {escape(curve.run)}: {escape(curve.policy)}</span>"
        for curve in curves
    )
    caption = f"<figcaption>{escape(label)}</figcaption>"
    return f'<figure>{caption}{"".join(parts)}</svg><p class="legend">{legend}</p></figure>'


def _line(curve: Curve, x: Callable[[CurvePoint], float], y: Callable[[float], float]) -> str:
    points = curve.points[:: -math.ceil(len(curve.points) / _MOST_POINTS)]
    colour = colour_of(curve)

    def path(side: int) -> list[str]:
        return [f"{x(one)},{y(one.value + side * (one.ci95 or 0))}" for one in points]

    band = f'<polygon points="{" ".join(path(1) + path(-1)[::-1])}" fill="{colour}" opacity=".15"/>'
    last = f'<circle cx="{x(points[0])}" cy="{y(points[0].value)}" r="3" fill="{colour}"/>'
    return f'{band}<polyline points="{" ".join(path(0))}" fill="none" {_stroke(curve)}/>{last}'


def _stroke(curve: Curve) -> str:
    colour, dashes = colour_of(curve), _DASHES.get(curve.policy, "none")
    width = 1 if curve.policy == "current" else 2
    return f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'


def _text(x: float, y: float, text: str, anchor: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x}" y="{y}" {anchor}>{text}</text>'


def _scale(
    low: float, high: float, start: float, end: float, logarithmic: bool
) -> Callable[[float], float]:
    def bent(value: float) -> float:
        return math.log(max(value, low)) if logarithmic else value

    slope = (end - start) / (bent(high) - bent(low))
    return lambda value: round(start + slope * (bent(value) - bent(low)), 1)


def _even_ticks(low: float, high: float) -> list[float]:
    is_flat = math.isclose(low, high, abs_tol=1e-40)  # a constant, but for rounding
    span = (round(abs(high), 40) or 1) if is_flat else high - low
    unit = 10.0 ** math.floor(math.log10(span / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span <= 6 * unit * factor * 1.0001)
    first = math.floor(low / step)
    return [step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _decades(low: float, high: float) -> list[float]:
    first = math.floor(math.log10(low))
    last = max(math.ceil(math.log10(high)), first + 1)
    return [10.0**power for power in range(first, last + 1)]


def as_page(title: str, body: str, files: Sequence[Path] = ()) -> bytes:
    """`body` is HTML, and `title` is text. The files are the styles and scripts that it needs."""
    used = _PAGE.with_suffix(".css"), *dict.fromkeys(files)
    style, script = (
        "".join(file.read_text(encoding="utf-8") for file in used if file.suffix == kind)
        for kind in (".css", ".js")
    )
    page = Template(_PAGE.read_text(encoding="utf-8"))
    text = page.substitute(title=escape(title), body=body, style=style, script=script)
    return text.encode(errors="replace")
