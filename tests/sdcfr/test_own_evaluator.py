"""A user's own evaluator, and a sweep's plots as files."""

import csv
import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sdcfr
from sdcfr.report.page import Curve, CurvePoint, plot
from tests.support.own_parts import EVALUATOR
from tests.support.runs import QUICK, as_arguments, metric, train_inline

ODD = """
def odd(policy, scale=1):
    print("chatter")
    return {"=a/$b^$<i>": scale * policy.iteration}
"""
OFTEN = QUICK | {"eval.every": 1, "eval.share": 1, "eval.policies": "single"}


@pytest.fixture(autouse=True)
def idea(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("idea.py").write_text(EVALUATOR + ODD)


def test_the_manuals_figures_reach_the_metrics_tensorboard_and_the_callback():
    seen, own = [], {"eval.method": "idea.py:habits(spot=K)"}
    run = train_inline("r", callback=seen.append, **OFTEN, **own)
    policy = sdcfr.load(run)
    bets = policy.probabilities(["K"])[0, 2]
    assert metric(run, "eval/bets/single")[4] == pytest.approx(bets)
    exact = sdcfr.evaluate(run).exploitability
    assert metric(run, "eval/exploitability/single")[4] == pytest.approx(exact)
    assert seen[-1]["eval/bets/single"] in metric(run, "eval/bets/single").values()
    events = EventAccumulator("r/tensorboard").Reload()
    for tag in ("eval/bets/single", "eval_by_second/bets/single"):
        assert events.Scalars(tag)[-1].value == pytest.approx(bets)
    assert run.digest == train_inline("usual", **OFTEN).digest


def test_the_commands_show_the_figures_and_run_the_file_only_if_it_is_named(run):
    own = as_arguments(QUICK | {"eval.method": "idea.py:odd(scale=10)", "backend": "inline"})
    _, output, _ = run("train", "kuhn", "iterations=2", "learners=1", "--out", "r", *own)
    assert "average =a/$b^$<i>: 20.00" in output
    (suggested,) = (shlex.split(line)[1:] for line in output.splitlines() if " eval " in line)
    assert run(*suggested)[1].splitlines()[-1].split() == ["=a/$b^$<i>", "20"]
    expected = {"policy": "single", "iteration": 2, "figures": {"=a/$b^$<i>": 20}}
    assert json.loads(run(*suggested, "--json")[1]) == expected

    Path("idea.py").write_text(ODD + "open('ran', 'w').close()")
    for command in (["resume", "r", "iterations=3"], ["train", "r/config.yaml"]):
        status, _, error = run(*command)
        assert (status, "eval.method=idea.py:odd" in error) == (2, True)
    assert run("eval", "r")[0] == run("report", "r", "--out", "r.html")[0] == 0
    assert "=a/$b^$&lt;i&gt;" in Path("r.html").read_text()
    assert run("resume", "r", "iterations=3", "eval.share=0")[0] == 0
    assert not Path("ran").exists()
    again = ("iterations=4", "eval.share=1", "eval.method=idea.py:odd", "--json")
    assert json.loads(run("resume", "r", *again)[1])["iterations"] == 4
    assert metric("r", "eval/=a/$b^$<i>/single") == {2: 20, 4: 40}
    assert run("resume", "r", "iterations=5", "eval.method=exact")[0] == 0


def test_numbers_of_numpy_and_torch_become_floats():
    given = {"a": np.float32(0.5), "b": torch.tensor(2), "c": np.True_}
    figures = sdcfr.evaluate("uniform", game="kuhn", method=lambda _: given).figures
    assert json.dumps(figures) == '{"a": 0.5, "b": 2.0, "c": 1.0}'


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda _: 1.0, "must return a dict from names to numbers, not float"),
        (lambda _: {1: 1}, "must name each figure with text .* not 1"),
        (lambda _: {"\x1b[2J": 1}, r"printable characters, not '\\x1b"),
        (lambda _: {"a": np.nan}, "finite number .* for a, and it gave nan"),
        (lambda _: {"a": 10**400}, "finite number"),
        (lambda _: {"a": "1"}, "it gave '1'"),
        (lambda _: {"a": np.ones(2)}, r"it gave shape \[2\]"),
        (lambda _: 1 / 0, "given uniform, raised ZeroDivisionError in .*line"),
        (lambda: {}, "cannot be called with a policy"),
        ("idea.py:missing", "has no function missing"),
        ("idea.py:sdcfr", r"must be a function f\(policy\)"),
        ("idea.py:odd(scal=1)", "odd has no parameter scal. It has scale"),
        ("idea.py", "your own as FILE.py:function"),
    ],
)
def test_an_evaluator_that_breaks_its_contract_is_told_how(method, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.evaluate("uniform", game="kuhn", method=method)


def test_a_broken_evaluator_stops_training_with_its_message():
    with pytest.raises(sdcfr.UsageError, match="has no function missing"):
        train_inline("r", **{"eval.method": "idea.py:missing"})
    assert not Path("r").exists()
    with pytest.raises(sdcfr.UsageError, match=r"idea\.py, line .* set eval\.share=0"):
        train_inline("r", **QUICK, **{"eval.method": "idea.py:odd(scale=null)"})


@pytest.mark.parametrize("values", [(0.1 + 0.2, 0.3), (0.0, 0.0), (0.0, 5e-324)])
def test_a_constant_figure_can_be_plotted(values):
    points = [CurvePoint(step, step, value, None) for step, value in enumerate(values)]
    assert "<polyline" in plot([Curve("run", 0, "single", points)], "eval/flat", "")


def test_a_sweep_has_the_figures_in_its_table_and_draws_them(run):
    pytest.importorskip("matplotlib")
    settings = "config: kuhn\niterations: 2\neval.policies: single\n"
    cases = "cases: [{name: _mine, eval.method: 'idea.py:odd(scale=3)'}, {name: usual}]"
    Path("sweep.yaml").write_text(settings + cases)
    sweep = ("sweep", "sweep.yaml", "--out", "out")
    status, _, error = run(*sweep, "--plots", "png")
    assert (status, "pdf or svg" in error, Path("out").exists()) == (2, True, False)
    result = json.loads(run(*sweep, "--plots", "svg", "--json")[1])
    with open("out/results.csv", newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["measure"], row["value"], row["unit"]) == ("'=a/$b^$<i>", "6.0", "")
    assert (result["scores"][0]["measure"], len(result["plot_files"])) == ("=a/$b^$<i>", 6)
    assert "<i>" not in Path(result["plots"]).read_text()
    texts = set(ElementTree.parse(result["plot_files"][0]).getroot().itertext())
    assert {"=a/$b^$<i>", "_mine: single", "seconds of training"} <= texts

    status, _, error = run(*sweep, "--plots", "PDF")
    assert (status, "and 2 are done" in error) == (0, True)
    assert Path("out/plots/kuhn-exploitability-seconds.pdf").read_bytes().startswith(b"%PDF")
    Path("sweep.yaml").write_text(settings + cases.replace("(scale=3)", ""))
    status, _, error = run(*sweep)
    assert (status, "eval.method=odd(scale=3)" in error) == (2, True)


@pytest.mark.slow
def test_an_evaluators_text_travels_to_rays_workers():
    settings = OFTEN | {"eval.method": "idea.py:habits(spot=K)", "backend": "ray"}
    run = train_inline("r", callback=lambda _: Path("idea.py").write_text(""), **settings)
    exact = sdcfr.evaluate(run).exploitability
    assert metric(run, "eval/exploitability/single")[4] == pytest.approx(exact)
