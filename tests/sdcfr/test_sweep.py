"""`sdcfr sweep`."""

import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import sdcfr
from cfr.evaluators.estimate import student_ci95
from chief.sizing import sized
from sdcfr.inputs.sweep_file import read_sweep
from sdcfr.report.page import CurvePoint
from sdcfr.sweeps import running
from sdcfr.sweeps.figures import Series, mean_curve, plots_page
from sdcfr.sweeps.folder import SweepFolder
from tests.games.test_fingerprint import COINS
from tests.support.files import ROOT, manual_blocks
from tests.support.runs import train_inline

RULES = """
import os

class Rule:
    def accumulate(self, regrets, new, iteration):
        if iteration == 4 and os.path.exists("broken"):
            raise RuntimeError("a bug of mine")
        return regrets.clip(min=0) + new
"""
SWEEP = """
config: kuhn
iterations: 6
checkpoint.every: 1
eval: {every: 1, share: 1, policies: [single]}
cases:
  - {name: "=usual<b>"}
  - {name: mine, regret: rules.py:Rule}
"""


def trials(tmp_path, text):
    (tmp_path / "sweep.yaml").write_text(text)
    return read_sweep(tmp_path / "sweep.yaml")


def test_a_failed_run_spares_the_others_and_the_same_command_finishes_it(run):
    Path("rules.py").write_text(RULES)
    Path("sweep.yaml").write_text(SWEEP)
    Path("broken").touch()
    status, output, _ = run("sweep", "sweep.yaml", "--out", "out", "--json")
    usual, mine = json.loads(output)["runs"]
    assert (status, usual["error"], len(json.loads(output)["scores"])) == (1, None, 1)
    assert "a bug of mine" in mine["error"]

    Path("broken").unlink()
    logged = Path(usual["log"]).stat().st_mtime_ns
    status, output, _ = run("sweep", "sweep.yaml", "--out", "out")
    assert (status, Path(usual["log"]).stat().st_mtime_ns) == (0, logged)
    assert "Resuming after iteration 3" in Path(mine["log"]).read_text()

    alone = train_inline("alone", iterations=6, regret="rules.py:Rule")
    with open("out/results.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["case"] for row in rows} == {"'=usual<b>", "mine"}
    assert (rows[-1]["iteration"], rows[-1]["decisions"]) == ("6", str(alone.decisions))
    assert float(rows[-1]["value"]) == pytest.approx(sdcfr.evaluate(alone).exploitability)
    page = Path("out/plots.html").read_text()
    assert (page.count("<figure>"), "<b>" in page, "decisions visited" in page) == (3, False, True)

    Path("rules.py").write_text(RULES + "# a remark")
    assert run("sweep", "sweep.yaml", "--out", "out")[0] == 0
    Path("rules.py").write_text(RULES.replace("+ new", "+ 2 * new"))
    status, _, error = run("sweep", "sweep.yaml", "--out", "out")
    assert (status, "before the file of its regret changed" in error) == (2, True)

    Path("sweep.yaml").write_text(SWEEP + "advantage.steps: 9")
    status, _, error = run("sweep", "sweep.yaml", "--out", "out")
    assert (status, "advantage.steps=2" in error) == (2, True)
    for lowered in ("iterations: 5", "iterations: 6\nminutes: 1e-5"):
        Path("sweep.yaml").write_text(SWEEP.replace("iterations: 6", lowered))
        Path("rules.py").write_text(RULES)
        status, _, error = run("sweep", "sweep.yaml", "--out", "out")
        assert (status, "was trained for longer than" in error) == (2, True)
    assert "is not a sweep" in run("sweep", "sweep.yaml", "--out", "alone")[2]


@pytest.mark.parametrize(("before", "after"), [("", "(players=3)"), ("(players=3)", "")])
def test_a_games_parameter_cannot_come_or_go_once_a_run_has_begun(before, after, tmp_path):
    folder = SweepFolder(tmp_path / "out")
    first = trials(tmp_path, f"seeds: 1\nconfig: openspiel:kuhn_poker{before}")
    with folder.opened(first):
        folder.run(first[0]).mkdir(parents=True)
        (folder.run(first[0]) / "run.json").touch()
    second = trials(tmp_path, f"seeds: 2\nconfig: openspiel:kuhn_poker{after}")
    with pytest.raises(sdcfr.UsageError, match="with game=kuhn_poker"), folder.opened(second):
        pass


@pytest.mark.parametrize(
    ("name", "message"), [("BET", "in its payoffs"), ("KEPT", "other regrets")]
)
def test_own_code_cannot_change_through_what_it_reads(name, message, tmp_path, monkeypatch):
    rule = RULES.replace("+ new", "* int(os.environ['KEPT']) + new")
    (tmp_path / "own.py").write_text(rule + COINS.replace("* 2 **", "* int(os.environ['BET']) **"))
    text = "seeds: 1\nconfig: own.py:Coins\nregret: own.py:Rule"
    monkeypatch.setenv("BET", "2")
    monkeypatch.setenv("KEPT", "1")
    folder, (trial,) = SweepFolder(tmp_path / "out"), trials(tmp_path, text)
    with folder.opened([trial]):
        own = tmp_path / "own.py"
        train_inline(folder.run(trial), f"{own}:Coins", iterations=1, regret=f"{own}:Rule")
    with folder.opened([trial]):
        monkeypatch.setenv(name, "3")
    with pytest.raises(sdcfr.UsageError, match=message), folder.opened([trial]):
        pass


@pytest.mark.slow
def test_names_stay_text_in_the_terminal_and_in_the_table(run):
    Path("sweep.yaml").write_text(
        'config: kuhn\niterations: 1\ncases: [{name: "\\e[31mGröße\\r=2+2\\n@x\\x9b"}]', "utf-8"
    )
    spelled = r"\x1b[31mGröße\r=2+2\n@x\x9b"
    status, output, error = run("sweep", "sweep.yaml", "--out", "out")
    assert (status, spelled in output) == (0, True)
    assert (output + error).replace("\n", "").isprintable()
    rows = Path("out/results.csv").read_text("utf-8").splitlines()[1:]
    assert {row.split(",")[0] for row in rows} == {spelled}
    Path("sweep.yaml").write_text('config: kuhn\ncases: [{name: "\\e[31m", seats: 0}]')
    assert run("sweep", "sweep.yaml", "--out", "out")[2].strip().isprintable()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_goes_on_to_the_same_runs(stop, tmp_path):
    (file := tmp_path / "sweep.yaml").write_text("config: kuhn\niterations: 300\nseeds: 3")
    command = [sys.executable, "-m", "sdcfr", "sweep", file, "--out", tmp_path / "out"]
    with subprocess.Popen(command) as sweep:
        while sweep.poll() is None and not list(tmp_path.glob("out/runs/*/advantage/000020.*")):
            time.sleep(0.05)
        sweep.send_signal(stop)
    time.sleep(10 * (stop == signal.SIGKILL))  # its runs stop by themselves
    assert not list(tmp_path.glob("out/runs/*/advantage/000300.*"))
    result = sdcfr.sweep(file, out=tmp_path / "out")
    assert "Resuming" in Path(result.runs[0].log).read_text()
    assert (
        sdcfr.resume(result.runs[0]).digest == train_inline(tmp_path / "r", iterations=300).digest
    )
    assert {score.seeds for score in result.scores} == {3}


def test_the_grid_is_crossed_with_the_seeds(tmp_path):
    (text,) = manual_blocks("sweeps.md", "yaml")
    found = trials(tmp_path, text)
    plans = {
        (one.plan.algorithm.name, one.plan.algorithm.sampler.traversals, one.plan.run.seed)
        for one in found
    }
    assert len(plans) == len({one.name for one in found}) == 3 * 2 * 3
    assert {(one.plan.run.learners, one.plan.run.backend) for one in found} == {(1, "inline")}


def test_a_case_that_leaves_its_games_method_says_so_once_before_training(
    tmp_path, monkeypatch, capsys
):
    said = []

    def train_all(*_):
        said.extend(capsys.readouterr().err.splitlines())
        return {}

    monkeypatch.setattr(running, "train_all", train_all)
    cases = "[{name: own}, {name: sampled, sampler: external}]"
    (tmp_path / "sweep.yaml").write_text(f"config: nl_leduc\nseeds: 3\ncases: {cases}")
    sdcfr.sweep(tmp_path / "sweep.yaml", out=tmp_path / "out")
    count, notice = said
    assert count == "The sweep has 6 runs, and 0 are done."
    assert notice.startswith("sampled: sampler=external rules out regret matching on blocks")


def test_more_minutes_leave_the_sizes_alone(tmp_path):
    (long,) = trials(tmp_path, "config: fhp\nseeds: 1\nminutes: 600")
    assert sized(long.plan, print).algorithm == long.plan.algorithm


@pytest.mark.slow
def test_runs_that_would_not_fit_together_take_turns(tmp_path, monkeypatch):
    large, need = (
        running._bytes_here(trials(tmp_path, f"config: {config}\niterations: 1\nseeds: 2")[0].plan)
        for config in ("fhp_paper", "kuhn")
    )
    assert large > need
    monkeypatch.setattr(running, "machine_memory", lambda: int(1.5 * need))
    start, started = running._start, []

    def alone(*arguments):
        assert all(job.process.returncode == 0 for job in started)
        started.append(start(*arguments))
        return started[-1]

    monkeypatch.setattr(running, "_start", alone)
    sdcfr.sweep(tmp_path / "sweep.yaml", out=tmp_path / "out")
    assert len(started) == 2


def test_cases_with_other_encoders_share_their_plots(tmp_path):
    found = trials(tmp_path, "config: holdem\ngrid: {algorithm: [deep_cfr, mmd]}")
    assert len({str(one.plan.env) for one in found}) == 2
    series = [
        Series(one, "exploitability", "average", "", [CurvePoint(1, 1, 1, 0)]) for one in found
    ]
    assert plots_page("", series).count(b"<h2>") == 1


def test_a_value_may_be_a_list_a_section_a_game_or_a_config(tmp_path):
    text = """
seeds: [7]
grid:
  advantage: {hidden: [[8], [8, 8]]}
  sampler: [{name: outcome, epsilon: 0.5}]
  config: [leduc_paper]
  game: ["kuhn(players=3)"]
"""
    _, last = trials(tmp_path, text)
    algorithm = last.plan.algorithm
    assert (algorithm.advantage.hidden, algorithm.sampler.epsilon, algorithm.regret.name) == (
        (8, 8),
        0.5,
        "linear",
    )
    assert (str(last.plan.env), last.plan.run.seed) == ("kuhn(players=3)", 7)


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("experiments/sweeps/*.yaml")), ids=lambda file: file.stem
)
def test_the_projects_own_sweeps_can_be_read(file):
    assert {one.plan.run.seed for one in read_sweep(file)} == {0, 1, 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("game: kuhn", "not a sweep"),
        ("grids: {minutes: [1, 2]}", "Did you mean grid"),
        ("grid: [1, 2]", "grid must have config keys"),
        ("grid: {minutes: 1}", "needs a list"),
        ("grid: {minutes: [1, 1]}", "twice"),
        ("grid: {minuts: [1, 2]}", "line 1: unknown key minuts"),
        ("grid: {minutes: [1, -2]}", r"minutes must be .*\(with minutes=-2\)"),
        ("grid: {seed: [1, 2]}", "under seeds"),
        ("grid: {address: [auto, local]}", "cannot vary"),
        ("seeds: 2\nseed: 1", "leave out seed"),
        ("seeds: 0", "1 to 1,000 different seeds"),
        ("seeds: 1e18", "1 to 1,000 different seeds"),
        ("seeds: [1, 1]", "different seeds"),
        ("seeds: many", "seeds must be a whole number"),
        ("seeds: 600\ngrid: {minutes: [1, 2]}", "may have 1,000 runs"),
        ("seeds: 2\nlearners: auto", "must be a number"),
        ("cases: [kuhn]", "list of entries"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(text, message, tmp_path):
    with pytest.raises(sdcfr.UsageError, match=message):
        trials(tmp_path, text)


def test_a_mean_curve_joins_each_seed_and_ends_with_the_shortest():
    def seed(*points):
        return Series(None, "", "", "", [CurvePoint(x, 0, y, 0) for x, y in points])

    curve = mean_curve([seed((0, 10), (4, 2)), seed((1, 6), (2, 4), (9, 4))], "seconds")
    assert [(one.seconds, one.value) for one in curve] == [(1, 7), (2, 5), (4, 3)]
    assert curve[0].ci95 == pytest.approx(12.706)


@pytest.mark.parametrize("seeds", [2, 3, 5, 6, 30])
def test_the_interval_covers_the_true_mean_95_times_in_100(seeds):
    samples = np.random.default_rng(0).normal(size=(10_000, seeds))
    assert np.mean([abs(one.mean()) < student_ci95(one) for one in samples]) == pytest.approx(
        0.95, abs=0.007
    )
