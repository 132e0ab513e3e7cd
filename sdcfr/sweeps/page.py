"""A sweep's plots, as one HTML page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from html import escape

from games.registry import EnvBuilder
from sdcfr.report.curves import MEASURES, Curve, plot
from sdcfr.report.page import as_page
from sdcfr.sweeps.figures import AXES, Series, by_case, mean_curve
from sdcfr.terminal.result_text import case_name

_ABOUT = "<p>Each line is the mean over the seeds, and its band is that mean's 95% interval.</p>"


def plots_page(title: str, series: Sequence[Series]) -> bytes:
    """Cases share a plot if they have the same game and measure."""
    together = defaultdict(list)
    for seeds in by_case(series):
        together[_rules(seeds[0].trial.plan.env), seeds[0].measure, seeds[0].unit].append(seeds)
    parts = [_ABOUT]
    for (game, measure, unit), cases in together.items():
        parts.append(f"<h2>{escape(game)}</h2>")
        names = [case_name(seeds[0].trial.labels) for seeds in cases]
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        for axis in AXES:
            curves = [
                Curve(name, places[name], seeds[0].policy, mean_curve(seeds, axis))
                for name, seeds in zip(names, cases, strict=True)
            ]
            label = MEASURES[measure] + (f", {unit}" if unit else "")
            parts.append(plot(curves, label, measure == "exploitability", axis))
    return as_page(title, "".join(parts))


def _rules(env: EnvBuilder) -> str:
    """An encoder changes what the networks see, and not the game that is measured."""
    if field := type(env.parameters).model_fields.get("encoder"):
        env = replace(env, parameters=env.parameters.model_copy(update={"encoder": field.default}))
    return str(env)
