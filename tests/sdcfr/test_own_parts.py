"""A user's own network, regret rule and algorithm, and a callback."""

import json
import shlex
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import sdcfr
from games.tree import build_tree
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping
from tests.support.own_parts import CALLBACK, IDEA, network_with, saved
from tests.support.runs import QUICK, as_arguments, metric, train_inline

UNUSUAL = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.frozen = nn.Linear(features, 16).requires_grad_(False)
        self.register_buffer("order", torch.randperm(16))
        twice = nn.Linear(16, 16)
        self.body = nn.Sequential(twice, nn.LayerNorm(16), nn.Tanh(), twice, nn.Linear(16, actions))
        self.unused, self.size = nn.Linear(2, 2), nn.Parameter(torch.tensor(1.0))

    def forward(self, x):
        return self.body(self.frozen(x.mul_(2))[:, self.order]) * self.size
"""


def both(network):
    return {"advantage.network": network, "average.network": network}


def test_the_manuals_network_learns_kuhn(tmp_path):
    run = train_inline(tmp_path / "run", iterations=40, **both(saved(tmp_path, IDEA, "Gated")))
    assert metric(run, "exploitability/single")[40] < 20
    assert metric(run, "exploitability/average")[40] < 20


def test_the_manuals_rule_learns_kuhn(tmp_path):
    rule = {"regret": saved(tmp_path, IDEA, "Predictive"), "average.weight_exponent": 5}
    assert (
        metric(train_inline(tmp_path / "run", iterations=60, **rule), "exploitability/single")[60]
        < 10
    )


def test_the_manuals_algorithm_learns_kuhn(tmp_path):
    run = train_inline(
        tmp_path / "run", iterations=150, algorithm=saved(tmp_path, IDEA, "Reinforce")
    )
    assert metric(run, "exploitability/single")[150] < 150  # uniform play has 458


def test_a_rule_that_restates_the_built_in_one_gives_its_run(tmp_path):
    text = """
class Rule:
    def accumulate(self, regrets, new, t):
        return regrets.clip(min=0) * ((t - 1) ** 1.5 / ((t - 1) ** 1.5 + 1)) + new
"""
    own = train_inline(tmp_path / "own", "leduc", regret=saved(tmp_path, text, "Rule"), **QUICK)
    usual = train_inline(tmp_path / "usual", "leduc", **QUICK)
    assert sdcfr.evaluate(own).exploitability == pytest.approx(sdcfr.evaluate(usual).exploitability)


def test_own_parts_resume_exactly_from_a_file_that_has_moved(tmp_path):
    def parts(file):
        return saved(tmp_path, UNUSUAL + IDEA, "Net", file), f"{tmp_path / file}:Predictive"

    network, rule = parts("old.py")
    settings = QUICK | both(network) | {"regret": rule, "learners": 2, "average.every": 2}
    whole = train_inline(tmp_path / "whole", "leduc", **settings)
    half = train_inline(tmp_path / "half", "leduc", iterations=2, **settings)
    (tmp_path / "old.py").unlink()
    network, rule = parts("new.py")
    assert sdcfr.resume(half, network=network, regret=rule, iterations=4).digest == whole.digest


@pytest.mark.parametrize("algorithm", ["deep_cfr", "nfsp", "mmd"])
def test_an_own_network_plays_the_same_from_a_run_an_export_and_onnx(algorithm, tmp_path):
    network = saved(tmp_path, UNUSUAL, "Net")
    read = load_plan("kuhn", read_mapping({"algorithm": algorithm})).algorithm.keys_read()
    settings = {key: one for key, one in (QUICK | both(network)).items() if key in read}
    run = train_inline(tmp_path / "run", algorithm=algorithm, **settings)
    file = sdcfr.export(run, out=tmp_path / "x.sdcfr").file
    for policy in ("single", "average", "current"):
        found = sdcfr.evaluate(f"{file}:{policy}", network=network).exploitability
        assert found == pytest.approx(metric(run, f"exploitability/{policy}")[4], rel=1e-4)
    average = sdcfr.load(f"{run.run}:average", network=network)
    game, keys = average.game, build_tree(average.game).keys
    model = onnxruntime.InferenceSession(
        sdcfr.export(run, out=tmp_path / "x.onnx", network=network).file
    )
    inputs = {"features": game.features(keys), "legal": game.legal(keys), "seat": game.seats(keys)}
    assert model.run(None, inputs)[0] == pytest.approx(average.at_keys(keys), abs=1e-4)


def test_no_command_runs_the_file_unless_it_is_named(run, tmp_path):
    network = saved(tmp_path, IDEA, "Gated")
    settings = QUICK | both(network) | {"regret": network.replace("Gated", "Predictive")}
    train_inline("r", **settings)
    (tmp_path / "idea.py").write_text(IDEA + "\nopen('ran', 'w').close()")
    assert run("export", "r", "--out", "x.sdcfr")[0] == run("report", "r")[0] == 0
    for command in (
        "eval r",
        "eval x.sdcfr",
        "match r uniform",
        "query r K",
        "resume r iterations=5",
    ):
        status, _, error = run(*command.split())
        advice = "advantage.network=" if command.startswith("resume") else "--network "
        assert (status, advice + network in error) == (2, True), command
    assert run("train", "r/config.yaml")[0] == 2
    status, _, error = run("train", "kuhn", "matchmaker.pool=[r]")
    assert (status, "network is code in a file" in error, "--network" in error) == (2, True, False)
    status, _, error = run("resume", "r", "iterations=5", "--network", network)
    assert (status, f"regret={settings['regret']}" in error) == (2, True)
    assert not Path("ran").exists()
    for command in ("eval r", "match x.sdcfr uniform --hands 100", "query r K", "report r"):
        assert run(*command.split(), "--network", network)[0] == 0
    assert Path("ran").exists()


def test_the_commands_that_a_run_suggests_work(run, tmp_path):
    settings = QUICK | both(saved(tmp_path, IDEA, "Gated", "my idea.py"))
    _, output, _ = run("train", "kuhn", "iterations=2", "backend=inline", *as_arguments(settings))
    (line,) = (line for line in output.splitlines() if " eval " in line)
    assert run(*shlex.split(line)[1:])[0] == 0


def test_two_runs_with_classes_of_one_name_each_get_their_own(tmp_path):
    texts = {"a.py": network_with(), "b.py": network_with("self.layer(x).tanh()")}
    networks = [saved(tmp_path, text, "Net", file) for file, text in texts.items()]
    runs = [
        train_inline(tmp_path / f"r{n}", **QUICK, **both(one)) for n, one in enumerate(networks)
    ]
    assert sdcfr.match(runs, network=networks, hands=1000).hands == 1000


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sigmoid", "tanh", "other outputs from the same parameters"),
        ("64", "32", r"gate.bias was \[64\], and is \[32\]"),
        ("2.3", "2.0", "gives other regrets"),
        ("# as if", "# a comment, as if", None),
    ],
)
def test_a_part_that_has_changed_is_refused(old, new, message, tmp_path):
    network, rule = saved(tmp_path, IDEA, "Gated"), saved(tmp_path, IDEA, "Predictive")
    run = train_inline(tmp_path / "run", iterations=1, regret=rule, **QUICK, **both(network))
    saved(tmp_path, IDEA.replace(old, new), "Gated")
    if message:
        with pytest.raises(sdcfr.UsageError, match=message):
            sdcfr.resume(run, network=network, regret=rule, iterations=2)
    else:
        assert sdcfr.resume(run, network=network, regret=rule, iterations=2).iterations == 2


@pytest.mark.parametrize("key", ["advantage", "average", "sampler.baseline"])
def test_a_changed_network_is_refused_in_each_place_that_takes_one(key, tmp_path):
    network = saved(tmp_path, network_with(), "Net")
    settings = QUICK | {"sampler": "outcome", f"{key}.network": network}
    run = train_inline(tmp_path / "run", iterations=1, **settings)
    assert sdcfr.resume(run, network=network, iterations=2).iterations == 2
    saved(tmp_path, network_with("self.layer(x).tanh()"), "Net")
    with pytest.raises(sdcfr.UsageError, match="has changed since"):
        sdcfr.resume(run, network=network, iterations=3)


def test_an_algorithms_state_is_kept_and_a_change_to_it_is_told(tmp_path, capsys):
    text = f"""{IDEA}
class Counting(Reinforce):
    def start(self):
        self.critics, self.state["calls"] = self.new_networks(), np.zeros(1)

    def learn(self, player, iteration):
        self.state["calls"] += 1
        return self.state["calls"][0]
"""
    algorithm = saved(tmp_path, text, "Counting")
    run = train_inline(tmp_path / "run", iterations=2, algorithm=algorithm)
    saved(tmp_path, text.replace("+= 1", "+= 10"), "Counting")
    sdcfr.resume(run, algorithm=algorithm, iterations=3)
    assert metric(run, "loss/advantage_player_1") == {1: 2, 2: 4, 3: 24}
    assert "has changed" in capsys.readouterr().err


def rule_with(result):
    return f"class Net:\n    def accumulate(self, regrets, new, t):\n        return {result}"


def algorithm_with(body):
    return f"import sdcfr\nclass Net(sdcfr.Algorithm):\n    def learn(self, p, t):\n        {body}"


BROKEN = {
    "advantage.network": {
        network_with(
            made="nn.Linear(features, 7)"
        ): r"Net.forward must turn .* \[37, 3\], and it gave \[37, 7\]",
        network_with(
            made="nn.Linear(99, actions)"
        ): r"Net.forward, given features of shape \[37, \d+\], raised .*idea.py, line 12",
        network_with("(self.layer(x), x)"): "it gave tuple",
        network_with("self.layer(x).detach()"): "no parameter",
        network_with("self.layer(x) / 0"): "not finite",
        network_with("self.layer(x).softmax(0)"): "that row alone",
        network_with("self.layer(x) + torch.rand(1)"): "no random numbers",
        network_with("nn.functional.dropout(self.layer(x), 0.5, self.training)"): "dropout",
        network_with(made="nn.Linear(features, actions).double()"): "as float32",
        network_with(made="nn.LazyLinear(actions)"): "in __init__",
        network_with(
            "x[:, :3] * self.layer", "nn.Parameter(torch.tensor(np.random.rand(3)).float())"
        ): "torch's own random",
        network_with().replace(
            "features, actions):", "features):"
        ): r"Net\(\d+, 3\) led to TypeError",
        "class Net: pass": "subclass of torch.nn.Module",
        "Other = 1": "has no class Net",
        "def (": "SyntaxError",
    },
    "regret": {
        rule_with(
            "new.sum(axis=1)"
        ): r"Net.accumulate must turn two arrays of shape \[11, 3\] .* gave \[11\]",
        rule_with("None"): "gave NoneType",
        rule_with("new * float('nan')"): "not finite",
        rule_with("1 / (t - 1)"): "ZeroDivisionError in .*idea.py, line 3",
        "class Net: pass": r"needs a method accumulate\(",
    },
    "algorithm": {
        algorithm_with(
            "return self.play(p).returns"
        ): r"Net.learn must return one number or None, and it gave shape \[\d+\]",
        algorithm_with(
            "self.step(self.policies[p], self.tensor(self.play(p).returns))"
        ): r"loss of shape \[\]",
        algorithm_with("self.state['x'] = []"): "must be a numpy array",
        algorithm_with("self.state[p] = self.rng.random(2)"): "must be strings, not 0",
        algorithm_with("self.plays(p)"): "Net.learn, in iteration 1, raised AttributeError",
        algorithm_with("self.policies[p].flat += self.rng.random()"): "different policies",
        algorithm_with("pass").replace("learn", "update_"): "needs a method learn",
        "class Net: pass": "subclass of sdcfr.Algorithm",
    },
}


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        pytest.param(key, text, message, id=message)
        for key, cases in BROKEN.items()
        for text, message in cases.items()
    ],
)
def test_a_part_that_breaks_its_contract_is_told_how(key, text, message, tmp_path):
    learners = 2 if "different" in message else 1
    with pytest.raises(sdcfr.UsageError, match=message):
        train_inline(tmp_path / "run", learners=learners, **{key: saved(tmp_path, text, "Net")})
    assert not (tmp_path / "run/run.json").exists()


def test_holdem_takes_another_preset_for_own_parts_and_baselines(tmp_path):
    choices = (
        both(saved(tmp_path, IDEA, "Gated")),
        {"regret": saved(tmp_path, IDEA, "Predictive")},
        {"algorithm": "mmd"},
    )
    for game in ("holdem", "fhp", "push_fold"):
        for chosen in choices:
            assert load_plan(game, read_mapping(chosen)).algorithm.method.network is None


def test_a_slurm_job_names_the_parts_again_for_when_it_is_requeued(run, tmp_path):
    rule = saved(tmp_path, IDEA, "Predictive")
    Path("my.yaml").write_text(f"game: kuhn\nregret: {rule}")
    assert f"regret={rule}" in run("slurm", "my.yaml")[1]


@pytest.mark.slow
@pytest.mark.parametrize("key", ["regret", "algorithm"])
def test_own_parts_travel_to_rays_workers(key, tmp_path):
    part = saved(tmp_path, IDEA, "Predictive" if key == "regret" else "Reinforce")
    settings = QUICK | both(saved(tmp_path, IDEA, "Gated")) | {key: part, "learners": 2}
    if key == "algorithm":  # it takes its own steps, and has no average network
        del settings["advantage.steps"], settings["average.steps"], settings["average.network"]
    on_ray = train_inline(tmp_path / "ray", backend="ray", **settings)
    assert on_ray.digest == train_inline(tmp_path / "inline", **settings).digest
    assert np.isfinite(metric(on_ray, "exploitability/single")[4])


def test_the_manuals_callback_stops_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(CALLBACK, names := {})
    assert names["run"].seconds.total < 200
    assert sdcfr.evaluate(f"{names['run'].run}:average").exploitability < 50


def test_a_callback_sees_what_is_logged_and_its_stop_can_be_resumed(tmp_path):
    seen = []
    run = train_inline(
        tmp_path, callback=lambda one: seen.append(one) or len(seen) == 2 or 0, **QUICK
    )
    assert (run.iterations, seen[-1]["schedule/decisions_so_far"]) == (2, run.decisions)
    logged = json.loads((tmp_path / "metrics.jsonl").read_text().splitlines()[0])
    assert seen[0]["loss/advantage_player_0"] == logged["loss/advantage_player_0"]
    run = sdcfr.resume(run, callback=lambda one: seen.append(one) or 17)
    assert [one["iteration"] for one in seen] == [1, 2, 3, 4]
    assert metric(run, "schedule/decisions_so_far")[4] == run.decisions


def test_a_callback_that_raises_loses_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train_inline(tmp_path / "run", callback=lambda one: 1 / (one["iteration"] - 2), **QUICK)
    assert (tmp_path / "run/checkpoint/000002").exists()
    assert sdcfr.resume(tmp_path / "run").digest == train_inline(tmp_path / "whole", **QUICK).digest


def test_escher_can_be_written_as_an_own_algorithm_and_learns_kuhn(tmp_path):
    escher = f"{Path(__file__).parents[2]}/experiments/escher.py:Escher(fit_steps=10)"
    settings = {"sampler.traversals": 300, "advantage.hidden": [32], "eval.share": 0}
    run = train_inline(tmp_path, algorithm=escher, iterations=60, **settings)
    assert sdcfr.evaluate(f"{run.run}:current").exploitability < 80  # uniform play has 458


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        (
            "self.play(player, lambda keys: self.game.legal(keys) * 1.0)",
            "sum to 1 at each decision",
        ),
        ("self.play(player, lambda keys: [[1, 0, 0]] * len(keys))", "0 for illegal actions"),
        ("self.play(player, lambda keys: None)", "into probabilities .* gave None"),
        ("self.new_networks(inputs=0)", "whole numbers above 0"),
    ],
)
def test_a_wrong_strategy_or_shape_is_named(call, rule, tmp_path):
    text = f"import sdcfr\nclass Idea(sdcfr.Algorithm):\n def learn(self, player, _): {call}"
    (file := tmp_path / "wrong.py").write_text(text)
    with pytest.raises(sdcfr.UsageError, match=rule):
        train_inline(tmp_path / "run", algorithm=f"{file}:Idea")
