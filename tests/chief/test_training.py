"""Whole runs, inline. tests/chief/test_ray.py has those on Ray."""

import math
from concurrent.futures import Future
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sdcfr
from cfr.algorithms import averaging
from cfr.algorithms.reports import AverageCost
from cfr.algorithms.settings import AlgorithmSettings
from cfr.fitting import fit as fitting
from chief.actors import Evaluation
from chief.run_folder import RunFolder
from chief.settings import RunSettings
from chief.training import Budget
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.game_spec import parse_game
from sdcfr.inputs.presets import PRESETS
from tests.support.runs import metric, train_inline
from workers.eval_master import EvalMaster
from workers.learner import Learner
from workers.reports import EvalReport
from workers.settings import EvalSettings

GRADIENT_ONLY = {"ridge": None, "hidden": [32, 32], "steps": 40, "learning_rate": 0.01}


@pytest.mark.parametrize(
    ("overrides", "bound"),
    [
        ({}, 5),
        ({"regret": "linear"}, 10),
        ({"sampler": {"name": "multi_outcome", "actions": 1}}, 10),
        ({"advantage": GRADIENT_ONLY}, 10),
        ({"regret": "linear", "advantage": GRADIENT_ONLY | {"start": "scratch"}}, 20),
        ({"regret": {"name": "linear", "memory": 5000}, "sampler": {"merge_rows": False}}, 40),
        ({"game": "kuhn(players=3)"}, 10),
        ({"learners": 3}, 5),
    ],
    ids=str,
)
def test_both_averages_approach_an_equilibrium_of_kuhn(tmp_path, overrides, bound):
    run = train_inline(tmp_path / "run", iterations=60, **overrides)
    single, average = (sdcfr.evaluate(f"{run.run}:{name}") for name in ("single", "average"))
    assert single.exploitability < bound
    assert average.exploitability < 1.5 * bound
    if "game" not in overrides:
        assert single.value[0] == pytest.approx(-1000 / 18, abs=bound)


def test_leduc_converges(tmp_path):
    result = sdcfr.evaluate(train_inline(tmp_path / "run", "leduc", iterations=100))
    assert result.exploitability < 20
    assert result.value[0] == pytest.approx(-85.606, abs=5)


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "holdem_values"])
def test_every_preset_trains_on_two_learners(tmp_path, preset):
    short = {"advantage.steps": 3, "average.steps": 3, "sampler.traversals": 20}
    short = {key: short[key] for key in short.keys() & load_plan(preset).algorithm.keys_read()}
    short |= {"game.years": 1} if preset == "diplomacy" else {}
    run = train_inline(tmp_path, preset, iterations=2, learners=2, eval={"share": 0}, **short)
    assert sdcfr.load(run).iteration == 2
    result = sdcfr.match([f"{run.run}:current", "uniform"], hands=100)
    assert result.iteration == [2, None]
    assert math.isfinite(result.mean[0])


def test_focus_leaves_the_average_network_true_to_the_iterations(tmp_path):
    settings = {"iterations": 12, "sampler": {"explore": 0.05, "traversals": 60_000}}
    run = train_inline(tmp_path, "kuhn", **settings)
    average = sdcfr.load(f"{run.run}:average")
    # The second player's last network has not been played against yet.
    for last, spots in ((12, ["J", "Q cr"]), (11, ["J c", "Q r"])):
        single = sdcfr.load(f"{run.run}@{last}:single")
        assert average.probabilities(spots) == pytest.approx(single.probabilities(spots), abs=0.01)


def test_the_digest_follows_the_seed(tmp_path):
    runs = [train_inline(tmp_path / str(n), seed=seed) for n, seed in enumerate([1, 1, 2])]
    assert runs[0].digest == runs[1].digest != runs[2].digest


def test_only_a_run_limited_by_minutes_fits_averages_by_the_clock(tmp_path):
    marks = {"average": {"at_minutes": [1e-9]}}
    timed = train_inline(tmp_path / "timed", minutes=1, iterations=4, **marks)
    assert list(metric(timed, "seconds/fit_average")) == [1, 4]
    assert train_inline(tmp_path / "a", **marks).digest == train_inline(tmp_path / "b").digest


def test_evaluating_and_fitting_averages_do_not_change_training(tmp_path):
    busy = train_inline(tmp_path / "busy", average={"every": 1}, eval={"every": 1, "share": 1})
    calm = train_inline(tmp_path / "calm", eval={"share": 0})
    for file in ("advantage/000004.safetensors", "average/000004.safetensors"):
        assert Path(busy, file).read_bytes() == Path(calm, file).read_bytes()
    assert [bool(metric(run, "exploitability/single")) for run in (busy, calm)] == [True, False]


@pytest.mark.parametrize("start", ["warm", "scratch"])
def test_refitting_one_player_leaves_the_others(start):
    settings = AlgorithmSettings(advantage={"start": start, "steps": 3})
    learner = Learner(parse_game("kuhn(players=3)"), settings, seed=0)
    for player in range(3):
        learner.update(player, 1)
    before = [network.flat.clone() for network in learner.algorithm.networks]
    learner.update(1, 2)
    same = [
        (network.flat == old).all()
        for network, old in zip(learner.algorithm.networks, before, strict=True)
    ]
    assert same == [True, False, True]


@pytest.mark.parametrize("learners", [1, 3])
def test_traversals_in_the_config_are_totals(tmp_path, learners):
    sampler = {"traversals": 2, "schedule": [[1, 1], [3, 5]]}
    run = train_inline(tmp_path / "run", learners=learners, sampler=sampler)
    assert metric(run, "schedule/traversals_per_player") == {1: 2, 2: 2, 3: 6, 4: 10}
    assert run.traversals == 40


def test_one_iteration_gives_all_three_policies(tmp_path):
    run = train_inline(tmp_path / "run", iterations=1)
    for policy in ("single", "average", "current"):
        assert np.isfinite(sdcfr.evaluate(f"{run.run}:{policy}").nash_conv)


@pytest.mark.parametrize("learners", [1, 2])
@pytest.mark.parametrize("network", ["advantage", "average"])
def test_a_diverging_fit_stops_the_run(tmp_path, network, learners):
    wild = {"optimizer": "sgd", "learning_rate": 1e9, "steps": 30}
    with pytest.raises(sdcfr.TrainingError, match=f"not finite.*{network}.learning_rate"):
        train_inline(tmp_path / "run", learners=learners, **{network: wild})
    # With nothing stored, the same folder serves for the next try.
    assert len(list(tmp_path.glob("run/advantage/*"))) == (4 if network == "average" else 0)
    assert (tmp_path / "run/run.json").exists() == (network == "average")


def test_a_late_failure_keeps_the_stored_iterations(tmp_path, monkeypatch):
    calls, fit = count(), fitting.Fitter.fit
    monkeypatch.setattr(Learner, "warm_up", lambda _self: None)
    monkeypatch.setattr(fitting.Fitter, "fit", lambda *a: fit(*a) if next(calls) < 7 else np.nan)
    with pytest.raises(sdcfr.TrainingError, match="iteration 4") as failure:
        train_inline(tmp_path / "run", iterations=9)
    assert "kept up to iteration 3" in failure.value.__notes__[0]
    assert sdcfr.evaluate(tmp_path / "run").iteration == 3


def test_a_game_too_large_to_evaluate_still_trains(tmp_path, capsys):
    game = "leduc(players=3,ranks=13,cap=4)"
    small = {"sampler": {"traversals": 20}, "average": {"steps": 2}}
    run = sdcfr.train(game=game, out=tmp_path / "run", backend="inline", iterations=2, **small)
    assert "Training without evaluation" in capsys.readouterr().err
    assert sdcfr.load(run).probabilities(["A K rcc/c"]).sum() == pytest.approx(1)
    with pytest.raises(sdcfr.UsageError, match="needs the whole game tree"):
        sdcfr.evaluate(run)


def test_the_eval_master_pulls_each_network_once(leduc_run):
    folder, pulled = RunFolder(Path(leduc_run)), []

    class Source:
        def strategies(self, first, last):
            pulled.extend(range(first, last + 1))
            return [folder.read("advantage", t).strategies() for t in range(first, last + 1)]

    master = EvalMaster(parse_game("leduc"), EvalSettings(), Source())
    assert master.prepare() is None
    reports = [master.evaluate(iteration, None) for iteration in (2, 12, 12)]
    assert pulled == list(range(1, 13))
    assert reports[1].scores[0].value == pytest.approx(sdcfr.evaluate(leduc_run).exploitability)
    assert reports[2].scores == ()


def test_tensorboard_has_every_group(leduc_run):
    events = EventAccumulator(str(Path(leduc_run, "tensorboard"))).Reload()
    tags = set(events.Tags()["scalars"])
    policies = ("single", "average", "current")
    assert tags >= {
        *(
            f"{group}/{p}"
            for group in ("exploitability", "exploitability_by_second")
            for p in policies
        ),
        *(f"resident_mib/{actor}" for actor in ("chief", "eval_master", "learner_0")),
        *(f"seconds/{phase}" for phase in ("traverse", "fit", "fit_average", "store", "evaluate")),
        *("loss/advantage_player_0", "loss/average_player_1", "memory_rows/strategy_player_1"),
        *("schedule/traversals_per_player", "throughput/decisions_per_second"),
    }
    last = events.Scalars("exploitability/single")[-1]
    assert (last.step, last.value) == (12, pytest.approx(sdcfr.evaluate(leduc_run).exploitability))
    assert b"iterations: 12" in events.Tensors("config")[0].tensor_proto.string_val[0]


def test_minutes_end_a_run(tmp_path):
    run = train_inline(tmp_path / "run", minutes=0.01)
    assert RunFolder(Path(run)).stored("average") == [run.iterations]


@pytest.mark.parametrize(
    ("limits", "steps", "iterations", "steps_taken"),
    [
        ({"minutes": 1}, 80, 47, 80),  # 9 seconds for the last fit, and a margin
        ({"minutes": 1}, 10_000, 21, 290),  # it gets half the time at most
        ({"minutes": 1, "iterations": 7}, 80, 7, 80),
        ({"iterations": 500}, 10_000, 500, 10_000),
    ],
)
def test_the_budget_leaves_time_for_the_last_fit(limits, steps, iterations, steps_taken):
    now = 0
    budget = Budget(RunSettings(**limits), steps, clock=lambda: now)
    for now in count(1):
        if budget.wants_average_cost():
            budget.reserve(AverageCost(fixed=0.95, per_step=0.1))
        if not budget.allows_another(now, seconds=1):
            break
    assert (now, budget.average_steps) == (iterations, steps_taken)


@pytest.mark.parametrize("slow", ["merge_across", "fit"])
def test_the_last_fits_fixed_cost_is_not_taken_for_the_cost_of_its_steps(monkeypatch, slow):
    clock = [0.0]

    def merge_across(_team, rows):
        clock[0] += 5 if slow == "merge_across" else 0
        return rows

    def fit(_network, _game, _rows, settings, *_):
        clock[0] += 0.01 * settings.steps + (0.2 if slow == "fit" else 0)

    learner = Learner(parse_game("kuhn"), AlgorithmSettings(), seed=0)
    monkeypatch.setattr(averaging, "time", Mock(perf_counter=lambda: clock[0]))
    monkeypatch.setattr(averaging, "merge_across", merge_across)
    monkeypatch.setattr(averaging, "fit", fit)
    cost = learner.time_average(1)
    assert cost.per_step == pytest.approx(2 * 0.01)
    assert cost.fixed == pytest.approx(2 * (5.01 if slow == "merge_across" else 0.21))


def test_a_slow_eval_master_skips_to_the_newest_iteration():
    asked, calls = [], []

    def submit(_method, iteration, _average, _threads, _afresh):
        asked.append(iteration)
        calls.append(Future())
        return calls[-1]

    def finish_in(seconds):
        calls[-1].set_result(EvalReport((), seconds, 0))

    evaluation = Evaluation(
        Mock(eval_master=Mock(submit=submit)),
        RunSettings(iterations=1, eval={"every": 5, "share": 0.1}),
    )
    for iteration in range(1, 60):  # one a second
        if iteration in (18, 20):
            finish_in(1 if iteration == 18 else 3)
        evaluation.offer(iteration, None, elapsed=iteration)
    # Busy from 5 to 18; then 4 seconds are spent, which are a tenth only at 40.
    assert asked == [5, 18, 40]


def test_an_extra_average_fit_that_does_not_fit_is_skipped_and_training_goes_on():
    now = 0
    budget = Budget(RunSettings(minutes=1), 200, clock=lambda: now)
    budget.reserve(AverageCost(fixed=0, per_step=0.1))
    assert budget.allows_extra_average(seconds=1)
    now = 20
    assert not budget.allows_extra_average(seconds=1)
    assert budget.allows_another(20, seconds=1)
