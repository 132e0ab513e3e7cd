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
        _PANELS[name](axes, results)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(folder / "benchmark.png", dpi=100)


def _leduc(axes: Axes, results: dict[str, Any]) -> None:
    result = results["leduc"]
    for game, line in (("without_suits", "-"), ("with_suits", "--")):
        for name, label, colour in (
            ("openspiel_mccfr", "OpenSpiel's C++ MCCFR", "gray"),
            ("sdcfr", "sdcfr, single", "tab:blue"),
        ):
            for seed, curve in enumerate(result[game][name]):
                shown = "" if seed else f"{label}, {game.replace('_', ' ')}"
                axes.plot(*zip(*curve, strict=True), line, color=colour, linewidth=1, label=shown)
    axes.set(title="Leduc on one core, three seeds", xscale="log", yscale="log", xlim=(0.3, None))
    axes.set(xlabel="seconds of training", ylabel="exploitability (mA/g)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter("{x:g}")


def _flop_holdem(axes: Axes, results: dict[str, Any]) -> None:
    label = "Deep CFR paper (raw cards, another method)"
    axes.axhline(_PAPER_NASH_CONV, color="gray", linestyle="--", label=label)
    for name, style, seen in (
        ("fhp_raw_cards", "s--", "raw cards"),
        ("fhp", "o-", "hand-strength features"),
    ):
        if name in results:
            seconds, nash_convs = zip(*results[name]["curve"], strict=True)
            minutes, label = [one / 60 for one in seconds], f"sdcfr, Hedge on blocks ({seen})"
            axes.plot(minutes, nash_convs, style, color="tab:blue", label=label)
    axes.set(title="Flop hold'em", xlim=(0, None), ylim=(0, None))
    axes.set(xlabel="minutes of training", ylabel="NashConv (mbb/g)")


_PANELS = {"fhp": _flop_holdem, "leduc": _leduc}
