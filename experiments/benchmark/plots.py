"""The picture of exploitability against time."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

_PAPER_NASH_CONV = 37  # Brown et al. 2019, on flop hold'em


def write(results: dict[str, Any], folder: Path) -> None:
    panels = [name for name in _PANELS if name in results]
    if not panels:
        return
    figure = Figure(figsize=(5 * len(panels), 3.7), layout="constrained")
    for name, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        _PANELS[name](axes, results[name])
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(folder / "benchmark.png", dpi=100)


def _leduc(axes: Axes, result: dict[str, Any]) -> None:
    for name, label, style in (
        ("openspiel_deep_cfr", "OpenSpiel's Deep CFR, one thread", "s:"),
        ("openspiel_mccfr", "OpenSpiel's C++ MCCFR, one thread", "o--"),
    ):
        axes.plot(*zip(*result[name], strict=True), style, color="gray", markersize=4, label=label)
    for index, run in enumerate([result["ten_minutes"], *result["one_minute"]]):
        label = "" if index else "sdcfr, single, two Learners (4 runs)"
        axes.plot(*zip(*run["curve"], strict=True), color="tab:blue", linewidth=1.2, label=label)
    axes.set(title="Leduc", xscale="log", yscale="log", xlim=(1, None))
    axes.set(xlabel="seconds of training", ylabel="exploitability (mA/g)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter("{x:g}")


def _flop_holdem(axes: Axes, result: dict[str, Any]) -> None:
    seconds, nash_convs = zip(*result["curve"], strict=True)
    label = "Deep CFR paper's best (raw cards)"
    axes.axhline(_PAPER_NASH_CONV, color="gray", linestyle="--", label=label)
    label = "sdcfr, average (hand-strength features)"
    axes.plot([one / 60 for one in seconds], nash_convs, "o-", color="tab:blue", label=label)
    axes.set(
        title="Flop hold'em", xlim=(0, None), ylim=(0, 1.35 * max(_PAPER_NASH_CONV, *nash_convs))
    )
    axes.set(xlabel="minutes of training", ylabel="NashConv (mbb/g)")


_PANELS = {"fhp": _flop_holdem, "leduc": _leduc}
