"""Parameters of a user's own classes."""

import csv
import json
from pathlib import Path

import pytest

import sdcfr
from cfr.own_parameters import keywords_for
from sdcfr.inputs.config import dump_plan, load_plan
from sdcfr.inputs.yaml_source import read_overrides
from tests.support.runs import QUICK, as_arguments, metric, train_inline

IDEA = """
import sdcfr
from torch import nn

class Net(nn.Sequential):
    def __init__(self, features, actions, widths=(4,), act="ReLU"):
        super().__init__()
        for width in widths:
            self.extend([nn.Linear(features, width), getattr(nn, act)()])
            features = width
        self.append(nn.Linear(features, actions))

class Rule:
    def __init__(self, m=1.0):
        self.m = m

    def accumulate(self, regrets, new, t):
        return regrets.clip(min=0) * self.m + new

class Clashing(Rule):
    def __init__(self, rehearsal=0): ...

class Twins(Rule):
    def __init__(self, t=1, T=2): ...

class Kinds(Rule):
    def __init__(self, clip=1.0, rows=1, note="", cap: float = None, any=None): ...

class Halving:
    def accumulate(self, regrets, new, t):
        return regrets.clip(min=0) * 0.5 + new

class Constant(sdcfr.Algorithm):
    def start(self, Loss=1, temperature=0):
        self.loss = Loss

    def learn(self, player, iteration):
        return self.loss
"""
SMALL = QUICK | {"average.every": 1}  # so that a stop adds no network to the digest
TRAIN = ("train", "kuhn", "backend=inline", "learners=1", "iterations=1")


@pytest.fixture(autouse=True)
def idea(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("idea.py").write_text(IDEA)


def test_a_rule_gets_its_parameter_in_either_spelling_and_keeps_it_when_resumed():
    fixed = train_inline("fixed", regret="idea.py:Halving", **SMALL)
    assert train_inline("a", regret="idea.py:Rule(m=0.5)", **SMALL).digest == fixed.digest
    assert train_inline("b", regret="idea.py:Rule", **SMALL).digest != fixed.digest
    half = train_inline("c", iterations=2, regret={"name": "idea.py:Rule", "m": 0.5}, **SMALL)
    with pytest.raises(sdcfr.UsageError, match=r"regret\.m cannot change"):
        sdcfr.resume(half, regret="idea.py:Rule(m=0.6)", iterations=4)
    sdcfr.resume(half, regret="idea.py:Rule(m=5e-1)", iterations=3)
    assert sdcfr.resume(half, regret="idea.py:Rule", iterations=4).digest == fixed.digest


def test_stored_networks_have_their_parameters(run):
    networks = {
        "advantage.network": "idea.py:Net(widths=[5,6], act=Tanh)",
        "average.network": "idea.py:Net",
        "average.network.widths": [7],
    }
    trained = train_inline("r", iterations=2, **SMALL, **networks)
    assert run("export", "r", "--out", "x.sdcfr")[0] == 0
    for policy in ("single", "average"):
        found = sdcfr.evaluate(f"x.sdcfr:{policy}", network="idea.py:Net").exploitability
        assert found == pytest.approx(metric(trained, f"exploitability/{policy}")[2], rel=1e-4)
    resume = ("resume", "r", "iterations=4", "--network", "idea.py:Net")
    status, _, error = run(*resume, "average.network.act=Tanh")
    assert (status, "average.network.act cannot change" in error) == (2, True)
    status, output, _ = run(*resume, "--json")
    assert json.loads(output)["digest"] == train_inline("whole", **SMALL, **networks).digest
    status, _, error = run("eval", "r", "--network", "idea.py:Net(act=Tanh)")
    assert (status, "has its parameters already" in error) == (2, True)
    Path("idea.py").write_text(IDEA + "open('ran', 'w').close()")
    assert (run("eval", "r")[0], run("resume", "r", "average.network.act=Tanh")[0]) == (2, 2)
    assert not Path("ran").exists()


def test_an_algorithms_parameter_may_change_as_those_of_the_built_in_ones_may():
    run = train_inline("r", iterations=1, algorithm="idea.py:Constant(loss=3)")
    sdcfr.resume(run, algorithm={"name": "idea.py:Constant", "loss": 5}, iterations=2)
    sdcfr.resume(run, algorithm="idea.py:Constant", iterations=3)
    assert metric(run, "loss/advantage_player_0") == {1: 3, 2: 5, 3: 5}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("regret=idea.py:Rule(n=1)", "Rule.__init__ has no parameter n. It has m"),
        ("regret=idea.py:Halving regret.m=1", "has no parameter m. It has none"),
        ("algorithm=idea.py:Constant algorithm.los=1", "Constant.start has no parameter los"),
        ("advantage.network=idea.py:Net(actions=3)", "no parameter actions. It has widths, act"),
        ("advantage.network=idea.py:Net advantage.act=Tanh", "is advantage.network.NAME"),
        ("advantage.network=idea.py:Net(act=Tan)", "raised AttributeError"),
        ("regret=idea.py:Rule(m=1", "cannot read"),
        ("regret=idea.py:Rule(0.5)", "as name=value"),
        ("regret=idea.py:Rule(m=1) regret.m=2", "regret.m is set twice"),
        ("regret=idea.py:Twins(t=5)", "parameters t and T, and keys ignore letter case"),
        ("regret.m=1", "unknown key regret.m"),
        ("regret=idea.py:Clashing(rehearsal=1)", "regret.rehearsal is a built-in key"),
        ("regret=idea.py:Clashing regret.rehearsal=1", "regret.rehearsal is a built-in key"),
        ("algorithm=idea.py:Constant algorithm.temperature=1", "needs another name"),
    ],
)
def test_a_mistake_in_the_parameters_is_named(arguments, message, run):
    status, _, error = run(*TRAIN, *arguments.split())
    assert status == 2
    assert message in " ".join(error.split())


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("clip=inf", float("inf")),
        ("cap=-inf", -float("inf")),
        ("clip=1e-100", 1e-100),
        ("rows=1_000", 1000),
        ("clip=auto", "auto"),
        ("note=1e3", "1e3"),
        ("any=inf", "inf"),
    ],
)
def test_a_value_is_read_as_its_parameter_suggests(written, value):
    plan = load_plan("kuhn", read_overrides([f"regret=idea.py:Kinds({written})"]))
    assert list(keywords_for(plan.algorithm.regret.name).values()) == [value]


def test_another_class_drops_the_parameters_and_a_stored_config_reads_back():
    Path("my.yaml").write_text("game: kuhn\nregret: {name: idea.py:Rule, m: 0.5, visit_prior: 2}")

    def rule(*overrides):
        return load_plan("my.yaml", read_overrides(overrides)).algorithm.regret

    assert rule("regret.m=0.7").name.parameters == (("m", "0.7"),)
    other = rule("regret=idea.py:Halving")
    assert (other.name.parameters, other.visit_prior) == ((), 2)
    critic = {"sampler": "outcome", "baseline.network": "idea.py:Net(widths=[2,3])"}
    plan = load_plan("my.yaml", read_overrides(as_arguments(critic)))
    Path("again.yaml").write_text(dump_plan(plan))
    assert load_plan("again.yaml").algorithm == plan.algorithm


def test_a_sweep_varies_a_parameter(run):
    text = "config: kuhn\niterations: 3\nregret: idea.py:Rule\ngrid: {regret.m: [0, 1]}\n"
    Path("sweep.yaml").write_text(text.replace("regret.m", "regret.n"))
    status, _, error = run("sweep", "sweep.yaml", "--out", "out")
    assert (status, "no parameter n" in error, Path("out").exists()) == (2, True, False)
    Path("sweep.yaml").write_text(text)
    assert run("sweep", "sweep.yaml", "--out", "out")[0] == 0
    with open("out/results.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["policy"] == "single"]
    last = {row["regret.m"]: row["value"] for row in rows}
    assert last["0"] != last["1"]
    Path("sweep.yaml").write_text(text + "advantage.network: idea.py:Net(act=Tanh)")
    assert run("sweep", "sweep.yaml", "--out", "out")[0] == 2
