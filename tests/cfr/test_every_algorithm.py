"""What every method must do, and the baselines' own mathematics."""

from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from open_spiel.python.algorithms.exploitability import exploitability

import sdcfr
from cfr.algorithms.mmd import MmdBatch, mmd_loss
from cfr.algorithms.settings import ALGORITHMS
from cfr.memories.reservoir import Replay
from cfr.policies.bots import make_bot
from cfr.samplers.episodes import Moves, play_moves
from cfr.samplers.registry import SAMPLERS
from cfr.samplers.sampler import Stepper
from cfr.samplers.settings import OutcomeSettings
from tests.support.methods import METHODS, code_of, plan_of
from tests.support.runs import metric, train_inline
from workers.learner import Learner

BASELINES = [name for name in ALGORITHMS if name not in ("deep_cfr", "values")]
POLICIES = ("single", "average", "current")
FEW = {"sampler.traversals": 100, "eval.share": 0}


every_method = pytest.mark.parametrize("method", METHODS)


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_learns_kuhn_by_openspiels_best_response(name, tmp_path):
    run = train_inline(tmp_path, algorithm=name, iterations=150, eval={"share": 0})
    twin = sdcfr.load(run).to_openspiel()
    assert 1000 * exploitability(twin.game, twin) < 40  # uniform play has 458


def test_these_are_all_the_methods():
    titles = {plan_of(method).algorithm.method.title for method in METHODS}
    assert {one().method().title for name, one in ALGORITHMS.items() if name in BASELINES} < titles
    assert {entry.settings().method().title for entry in SAMPLERS.values()} < titles


@every_method
@pytest.mark.parametrize("learners", [1, 2])
def test_it_resumes_exactly(method, learners, tmp_path):
    settings = METHODS[method] | {"learners": learners, "average.every": 2, "eval.share": 0}
    if learners == 1:
        settings = {"game": "leduc(players=3)"} | settings
    whole = train_inline(tmp_path / "whole", **settings)
    half = train_inline(tmp_path / "half", iterations=2, **settings)
    resume = partial(sdcfr.resume, half, quiet=True, **code_of(method))
    assert resume(iterations=4).digest == whole.digest
    assert resume(iterations=5, learners=3 - learners).iterations == 5


@every_method
def test_asking_for_the_average_changes_no_later_network(method):
    plan = plan_of(method)
    asked, plain = (Learner(plan.env, plan.algorithm, seed=0) for _ in range(2))
    for iteration, seat in product((1, 2), (0, 1)):
        reports = [learner.update(seat, iteration) for learner in (asked, plain)]
        asked.average(seat, iteration)
        np.testing.assert_equal(*(report.fit.network.weights for report in reports))
    np.testing.assert_equal(*(one.average(1, 2).network.weights for one in (asked, plain)))


@pytest.mark.parametrize(
    "method", ["block", "hedge", "sampled_hedge", "mmd", "own_algorithm", "nfsp"]
)
def test_no_time_is_set_aside_for_an_average_that_is_not_fitted(method, tmp_path, monkeypatch):
    monkeypatch.setattr(Learner, "time_average", pytest.fail)
    run = train_inline(tmp_path, minutes=0.002, **METHODS[method], eval={"share": 0})
    assert sdcfr.load(f"{run.run}:average").iteration == run.iterations


@every_method
def test_it_gives_three_policies_and_exports_them(method, tmp_path):
    run = train_inline(tmp_path / "run", **METHODS[method], eval={"policies": POLICIES})
    file = sdcfr.export(run, out=tmp_path / "x.sdcfr")
    for policy in POLICIES:
        logged = metric(run, f"exploitability/{policy}")[4]
        assert sdcfr.evaluate(f"{file.file}:{policy}").exploitability == pytest.approx(
            logged, rel=1e-4
        )


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_learns_to_beat_a_fixed_opponent(name, tmp_path):
    pool = {"matchmaker.pool": ["always-call"], "sampler.traversals": 1000, "eval.share": 0}
    run = train_inline(tmp_path, algorithm=name, iterations=40, **pool)
    assert sdcfr.match([f"{run.run}:current", "always-call"], hands=20_000).mean[0] > 200  # of 333


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("game", ["outlaw", "openspiel:phantom_ttt", "nl_leduc(stack=4)"])
def test_a_baseline_trains_in_every_kind_of_game(name, game, tmp_path):
    run = train_inline(tmp_path, game, algorithm=name, iterations=2, **FEW)
    assert run.traversals == 2 * 100 * sdcfr.make_game(game).players < run.decisions


@pytest.mark.parametrize("game", ["leduc(players=3)", "outlaw"])
def test_moves_have_the_returns_that_an_exact_evaluation_expects(game):
    rules = sdcfr.make_game(game)
    bot, episodes = make_bot(rules, "uniform"), 20_000
    stepper = Stepper(rules, OutcomeSettings(frontier=7000), np.random.default_rng(0))
    moves, _ = play_moves(stepper, 0, episodes, [lambda keys: bot.at_keys(keys).astype("f")], [1])
    firsts = np.setdiff1d(np.arange(len(moves.actions)), moves.following)
    returns = moves.returns[firsts] * rules.unit.per_payoff
    assert len(firsts) == episodes
    assert (rules.seats(moves.keys) == 0).all()
    exact = sdcfr.evaluate("uniform", game=game).value[0]
    assert returns.mean() == pytest.approx(exact, abs=4 * returns.std() / episodes**0.5)


def test_lambda_returns_by_hand():
    moves = Moves(None, np.zeros(3), np.array([1.0, 5, 2]), np.array([2, -1, -1]), None, None)
    assert moves.lambda_returns(np.array([0, 0, 10]), 0.25).tolist() == [1 + 0.5 + 7.5, 5, 2]


@given(st.integers(0, 10**6), st.floats(0.2, 2), st.floats(0.2, 2))
def test_the_loss_is_least_at_the_papers_closed_form(seed, temperature, kl):
    values, *logits = torch.from_numpy(np.random.default_rng(seed).normal(size=(3, 1, 4)))
    old, magnet = (one.log_softmax(1) for one in logits)
    gains = old.exp() * values
    batch = MmdBatch(None, None, old, magnet, gains.clamp_min(0), gains.clamp_max(0), torch.ones(1))
    best = ((kl * old + temperature * magnet + values) / (kl + temperature)).requires_grad_()
    mmd_loss(best.log_softmax(1), batch, temperature, kl, None).backward()
    assert best.grad.abs().max() < 1e-9


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-2, 2)), min_size=1, max_size=20))
def test_merged_visits_have_the_loss_of_ppo(visits):
    old, new = (torch.tensor([one]).double().log() for one in ([0.5, 0.3, 0.2], [0.2, 0.33, 0.47]))
    sums, expected = torch.zeros(2, 1, 3).double(), 0
    for action, advantage in visits:
        sums[int(advantage < 0), 0, action] += advantage / len(visits)
        ratio = (new - old)[0, action].exp()
        expected -= min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage) / len(visits)
    loss = mmd_loss(new, MmdBatch(None, None, old, old, *sums, torch.ones(1)), 0, 0, 0.2)
    assert loss.item() == pytest.approx(float(expected), abs=1e-9)


def test_a_replay_buffer_keeps_the_newest_visits():
    replay = Replay(sdcfr.make_game("kuhn"), capacity=5)
    for key in (1, 2, 3):
        replay.add(
            np.full((2, 1), key, np.uint64), np.ones(2, int), np.array([0.0, key]), np.full(2, -1)
        )
    kept = replay.transitions()
    assert (kept.keys[:, 0].tolist(), kept.rewards.tolist(), kept.visits.tolist()) == (
        [3, 2],
        [1.5, 1],
        [2, 2],
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("algorithm=ppo", "must be deep_cfr or nfsp or mmd or values or your own"),
        ("algorithm=NFSP algorithm.kl=1", "Leave it out, or choose algorithm=mmd"),
        ("algorithm=mmd algorithm.kl=-1", "algorithm.kl must be a number, at least 0"),
        ("algorithm=mmd sampler=external", "algorithm=mmd needs sampler=outcome"),
        ("algorithm=nfsp regret=linear", "needs regret=discounted"),
    ],
)
def test_a_mistake_in_the_config_is_named(run, arguments, message):
    status, _, error = run("train", "kuhn", *arguments.split())
    assert status == 2
    assert message in error
