"""Runs that released versions wrote must always load and play as they did. Never remake them."""

import json
import shutil

import numpy as np
import pytest

import sdcfr
from cfr.algorithms.snapshot import Snapshot
from chief.run_folder import RunFolder
from sdcfr.api.runs import gather_pool, start_run
from sdcfr.inputs.config import resumed_plan
from sdcfr.inputs.presets import PRESETS
from sdcfr.inputs.sweep_file import read_sweep
from sdcfr.inputs.yaml_source import read_mapping
from sdcfr.sweeps.folder import SweepFolder
from tests.sdcfr.test_export import random_keys
from tests.support.files import STORED_RUNS
from tests.support.runs import metric
from workers.learner import Learner

POLICIES = ("single", "average", "current")

NASH_CONV = {
    "format1_leduc": {"single": 2923.089, "average": 3537.984, "current": 2871.100},
    "format1_kuhn3": {"single": 350.933, "average": 554.755, "current": 575.232},
}


@pytest.mark.parametrize("policy", ["single", "average", "current"])
@pytest.mark.parametrize("name", NASH_CONV)
def test_a_stored_run_plays_as_it_did(name, policy):
    run = STORED_RUNS / name
    result = sdcfr.evaluate(f"{run}:{policy}")
    assert result.nash_conv == pytest.approx(NASH_CONV[name][policy], abs=0.05)


# The chance of a call, by spot: (single, average).
CALLS = {
    "format1_fhp": {"AsKd r": (0.721, 0.7247), "7h7d 7c9cKs rc/r": (0.3353, 0.3997)},
    "format1_holdem3": {
        "AsKd r1": (0.4365, 0.3008),
        "Th9h 8h7h2c Ad ccc/r0.5 c f/": (0.1563, 0.2986),
        "Th9h 8h7h2c Ad Kh ccc/ccc/ccc/r1": (0.0, 0.09),
    },
    "format1_holdem_cards": {
        "AsKd r1": (0.1894, 0.0961),
        "Th9h 8h7h2c Ad Kh cc/cc/cc/r1": (0.0, 0.25),
    },
}


@pytest.mark.parametrize("name", CALLS)
def test_a_stored_poker_run_answers_as_it_did(name):
    run, spots = STORED_RUNS / name, list(CALLS[name])
    calls = [sdcfr.load(f"{run}:{one}").probabilities(spots)[:, 1] for one in ("single", "average")]
    assert np.transpose(calls) == pytest.approx(np.array(list(CALLS[name].values())), abs=2e-4)


# The start of its digest, its decisions, and its NashConv, after three iterations.
RESUMABLE = {
    "format1_resume_linear": ("af129d731e2d0f8c", 855, 202.023),
    "format1_heads": ("f6336bedc1aa147b", 4224, 973.336),
    "format1_resume_range": ("5bbed25cb0481ae3", 4280, 748.886),
    "format1_resume_external": ("c2e5191d414378c2", 647, 666.667),
    "format1_resume_multi_outcome": ("60ecb2e75dfff1ae", 502, 688.338),
    "format1_resume_cards": ("3ada4895e39ab0cc", 792, 434.568),
}


@pytest.mark.parametrize("name", RESUMABLE)
def test_a_stored_run_resumes(name, tmp_path):
    run = shutil.copytree(STORED_RUNS / name, tmp_path / "run")
    digest, decisions, nash_conv = RESUMABLE[name]
    stored = sdcfr.resume(run, quiet=True)
    assert (stored.digest[:16], stored.decisions) == (digest, decisions)
    assert sdcfr.resume(run, iterations=4, learners=1, quiet=True).decisions > decisions
    assert list(metric(run, "seconds/fit")) == [1, 2, 3, 4]
    assert sdcfr.evaluate(f"{run}@3").nash_conv == pytest.approx(nash_conv, abs=0.05)

    # Its files are now of both formats, and an export takes them all.
    assert json.loads((run / "run.json").read_text()) == {"format": 2}
    exported = sdcfr.export(f"{run}:single", out=tmp_path / "policy.sdcfr")
    assert sdcfr.evaluate(exported) == sdcfr.evaluate(f"{run}:single")


@pytest.mark.parametrize(
    ("name", "nash_convs"),
    [("heads", [823.504, 973.336, 935.282]), ("cards", [434.568, 1082.62, 451.068])],
)
def test_a_stored_export_of_each_architecture_plays_as_it_did(name, nash_convs):
    file = STORED_RUNS / f"policy_files/format1_{name}.sdcfr"
    results = [sdcfr.evaluate(f"{file}:{policy}") for policy in ("single", "average", "current")]
    assert [result.nash_conv for result in results] == pytest.approx(nash_convs, abs=0.05)


def test_stored_memories_read_as_they_did():
    linear, by_range = (
        Snapshot.decode(RunFolder(STORED_RUNS / name).checkpoints.snapshot(3, rank=0, seat=1))
        for name in ("format1_resume_linear", "format1_resume_range")
    )
    assert (linear.regrets.rows.size, linear.regrets.seen, linear.strategies.seen) == (20, 75, 100)
    assert (by_range.regrets.rows.size, by_range.strategies.rows.size) == (20, 17)
    assert by_range.strategies.threshold == pytest.approx(0.533919)
    assert by_range.other["usual_reach"].sum() == pytest.approx(6.94482)


# On fixed random play: the mean of a projection of the features, and of the action's number.
FILES = {
    "diplomacy": (-5.2089, 2.665),
    "fights": (0.7313, 0.5),
    "lake": (0.2357, 0.0),
    "outlaw": (0.8729, 1.92),
    "spiel_kuhn": (0.3816, 0.991),
    "spiel_phantom": (1.0813, 3.987),
    "table": (0.2595, 1.025),
}


@pytest.mark.parametrize("name", FILES)
def test_a_stored_policy_file_sees_and_plays_as_it_did(name, monkeypatch):
    monkeypatch.setattr("games.adapters.environment._SEEDS", 2**53)  # for those figures' episodes
    policy = sdcfr.load(STORED_RUNS / f"policy_files/format1_{name}.sdcfr")
    game, keys = policy.game, random_keys(policy.game)
    seen = game.features(keys) @ np.cos(np.arange(game.feature_size))
    played = policy.probabilities(keys) @ np.arange(game.actions)
    assert seen.mean() == pytest.approx(FILES[name][0], abs=1e-3)
    assert played.mean() == pytest.approx(FILES[name][1], abs=0.02)


def test_a_stored_run_resumes_with_its_pool_and_its_baseline(tmp_path, monkeypatch):
    stored = STORED_RUNS / "format1_pool_outcome"
    run = shutil.copytree(stored, tmp_path / "run")
    monkeypatch.chdir(tmp_path)  # where the pool's original is not
    assert sdcfr.resume(run, quiet=True).digest[:16] == "448df9860784404d"
    assert sdcfr.resume(run, iterations=3, quiet=True).iterations == 3


# The start of its digest, and the NashConv of each of the POLICIES, after three iterations.
FORMAT_2 = {
    "external": ("45ec4a7745bbee5c", 2844.193, 3749.479, 2644.156),
    "multi_outcome": ("96879772bb9275d5", 611.503, 996.194, 694.525),
    "outcome": ("c732e4aee3aa591c", 611.852, 637.64, 701.247),
    "range": ("af23ff5ba66a1a70", 376.335, 501.863, 295.244),
    "heads": ("be89f58daa017361", 421.824, 490.069, 379.241),
    "cards": ("4b2f61fecd235657", 517.469, 677.739, 540.316),
    "towers": ("2040a3718155b8fc", 96.517, 1069.45, 84.475),
    "hedge": ("c4e64aef88d994d4", 175.547, 170.891, 144.006),
    "nfsp": ("761b4485c6e2bd1b", 416.667, 704.41, 500.0),
    "mmd": ("4f678fa7de0f957e", 416.2, 424.64, 383.719),
    "pool": ("3798c79a19ac49ae", 524.314, 997.956, 707.081),
    "openspiel": ("cc83e2a758dc273e", 0.6674, 0.6535, 0.734),
    "own_network": ("9e8fff7174a78b8c", 657.937, 640.029, 690.273),
    "own_regret": ("5c1792c5bdcab68a", 385.242, 567.252, 440.442),
    "own_algorithm": ("3785f7ceaa30acb6", 738.544, 745.483, 703.009),
}
IDEA = STORED_RUNS / "idea.py"
NETWORK = f"{IDEA}:Gated"
CODE = {
    "own_regret": {"regret": f"{IDEA}:Predictive"},
    "own_algorithm": {"algorithm": f"{IDEA}:Reinforce"},
}


def assert_plays_as(name, player):
    found = [sdcfr.evaluate(f"{player}:{one}", network=NETWORK).nash_conv for one in POLICIES]
    assert found == pytest.approx(FORMAT_2[name][1:], rel=1e-4, abs=1e-3)


@pytest.mark.parametrize("name", FORMAT_2)
def test_a_run_of_format_2_plays_as_it_did_and_resumes(name, tmp_path):
    run = shutil.copytree(STORED_RUNS / f"format2_{name}", tmp_path / "run")
    options = {"quiet": True, "network": NETWORK, **CODE.get(name, {})}
    assert_plays_as(name, run)
    assert sdcfr.resume(run, **options).digest[:16] == FORMAT_2[name][0]
    assert sdcfr.resume(run, iterations=4, **options).iterations == 4
    assert list(metric(run, "seconds/fit")) == [1, 2, 3, 4]
    assert sdcfr.load(run, network=NETWORK).iteration == 4


@pytest.mark.parametrize("name", FORMAT_2)
def test_a_learner_takes_up_all_of_a_checkpoint_of_format_2(name):
    folder = RunFolder(STORED_RUNS / f"format2_{name}")
    plan = resumed_plan(folder.config, read_mapping(CODE.get(name, {})), NETWORK)
    learner = Learner(plan.env, plan.algorithm, plan.run.seed, pool=gather_pool(plan, folder))
    seats = range(plan.env.build().players)
    stored = [folder.checkpoints.snapshot(3, rank=0, seat=seat) for seat in seats]
    for seat in seats:
        learner.restore(seat, 3, [Snapshot.decode(stored[seat])])
    assert [learner.snapshot(seat) for seat in seats] == stored


@pytest.mark.parametrize(
    "name", ["external", "heads", "cards", "towers", "hedge", "mmd", "openspiel", "own_network"]
)
def test_an_export_of_format_2_plays_as_it_did(name):
    assert_plays_as(name, STORED_RUNS / f"policy_files/format2_{name}.sdcfr")


@pytest.mark.parametrize(
    ("name", "nash_conv"),
    [("solution1_river", 3.3219), ("solution1_nl_leduc", 14.347), ("format1_table_leduc", 1220.88)],
)
def test_a_stored_solution_plays_as_it_did(name, nash_conv):
    result = sdcfr.evaluate(STORED_RUNS / f"policy_files/{name}.sdcfr")
    assert result.nash_conv == pytest.approx(nash_conv, rel=1e-3)


def test_a_stored_sweep_opens_with_its_runs_done(tmp_path, capsys):
    out = shutil.copytree(STORED_RUNS / "format1_sweep", tmp_path / "sweep")
    scores = sdcfr.sweep(STORED_RUNS / "format1_sweep.yaml", out=out).scores
    assert "2 runs, and 2 are done" in capsys.readouterr().err
    single = {one.case["regret"]: one.mean for one in scores if one.policy == "single"}
    assert single == pytest.approx({"discounted": 89.130, "linear": 138.377}, abs=1e-3)


def test_a_stored_sweep_keeps_its_presets_settings_when_they_change(tmp_path, monkeypatch):
    out = shutil.copytree(STORED_RUNS / "format1_sweep", tmp_path / "sweep")
    preset = PRESETS["kuhn"].read_text().replace("visit_prior: 0.1", "visit_prior: 0.5")
    (later := tmp_path / "kuhn.yaml").write_text(preset.replace("steps: 2\n", "steps: 3\n"))
    monkeypatch.setitem(PRESETS, "kuhn", later)
    text = (STORED_RUNS / "format1_sweep.yaml").read_text()
    (file := tmp_path / "more.yaml").write_text(text + "seeds: 2\n")
    folder = SweepFolder(out)
    assert {trial.plan.algorithm.advantage.steps for trial in read_sweep(file)} == {3}
    for _ in range(2):
        with folder.opened(trials := folder.trials_of(file)):
            assert [trial.plan.algorithm.advantage.steps for trial in trials] == [2] * 4
            assert list(map(folder.is_done, trials)) == [True, True, False, False]

    file.write_text(text + "advantage.steps: 3\n")
    with pytest.raises(sdcfr.UsageError, match="was trained with"):
        sdcfr.sweep(file, out=out)


@pytest.mark.parametrize(
    ("choice", "key"),
    [("regret: linear", "regret.memory"), ("sampler: outcome", "sampler.epsilon")],
)
def test_a_stored_sweep_keeps_a_key_that_todays_default_does_not_read(choice, key, tmp_path):
    text = f"config: kuhn\niterations: 1\neval.share: 0\ngrid: {{{key}: [1]}}\n"
    (file := tmp_path / "sweep.yaml").write_text(f"{text}{choice}")
    (trial,) = (folder := SweepFolder(tmp_path / "out")).trials_of(file)
    with folder.opened([trial]):
        start_run(trial.plan, folder.run(trial), quiet=True)
    marker = folder.path / "sweep.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"presets": "earlier"}))

    file.write_text(f"{text}seeds: 2")  # as if the choice had been the default
    with folder.opened(trials := folder.trials_of(file)):
        assert [one.plan.algorithm for one in trials] == [trial.plan.algorithm] * 2
        assert list(map(folder.is_done, trials)) == [True, False]
    with pytest.raises(sdcfr.UsageError, match="is not read by"):
        SweepFolder(tmp_path / "fresh").trials_of(file)
