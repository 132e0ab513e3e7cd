import numpy as np
import pytest
import torch

import sdcfr
from cfr.evaluators.best_response import action_values
from cfr.samplers.baseline import Baseline
from cfr.samplers.outcome import OutcomeSampler
from cfr.samplers.sampler import Walk, uniform
from cfr.samplers.settings import BaselineSettings, OutcomeSettings
from cfr.samples import concatenate
from cfr.team import Solo
from games.histories import Histories
from games.keys import KeyIndex
from games.tree import build_graph, sequence_reach
from tests.cfr.samplers.test_samplers import assert_unbiased, exact, prepared
from tests.support.references import blank_network, random_profile
from tests.support.runs import train_inline


class TableBaseline:
    def __init__(self, keys, table):
        self.index, self.table = KeyIndex(keys), table.astype(np.float32)

    def values(self, keys):
        return self.table[self.index.rows(keys)]

    def record(self, *returns):
        pass


def sample(game, profile, baseline, player, count, rng, history=False, **settings):
    advantages, strategies = [], []
    sampler = OutcomeSampler(game, OutcomeSettings(baseline={"history": history}, **settings))
    sampler.baselines, walk = [baseline] * game.players, Walk(player, count, profile, rng)
    sampler.sample_regrets(walk, advantages.append, strategies.append)
    return advantages, strategies, walk.decisions


@pytest.mark.parametrize(
    ("spec", "player", "settings"),
    [
        ("leduc", 0, {}),
        ("kuhn(players=3)", 2, {"epsilon": 0.2, "frontier": 3000}),
        ("weather", 1, {"stratified": False, "merge_rows": False}),
    ],
)
def test_regrets_are_unbiased_whatever_the_baseline_says(spec, player, settings):
    setup, rng = prepared(spec), np.random.default_rng(0)
    wrong = TableBaseline(setup.tree.keys, rng.normal(size=setup.table.shape))
    task = setup.game, setup.profile, wrong, player, 10_000, rng
    estimates = np.array([setup.summed(sample(*task, **settings)[0]) / 10_000 for _ in range(40)])
    assert_unbiased(estimates, exact(spec, player), precision=0.15)


@pytest.mark.parametrize(("spec", "player"), [("leduc", 1), ("kuhn(players=3)", 1)])
def test_regrets_are_unbiased_whatever_a_baseline_of_histories_says(spec, player):
    setup, rng = prepared(spec), np.random.default_rng(0)
    wrong = blank_network(Histories(setup.game), 8)
    wrong.flat[:] = torch.from_numpy(rng.normal(0, 0.3, len(wrong.flat)))
    task = (
        setup.game,
        setup.profile,
        Baseline(wrong, BaselineSettings(), Solo()),
        player,
        10_000,
        rng,
    )
    estimates = [setup.summed(sample(*task, history=True)[0]) / 10_000 for _ in range(30)]
    assert_unbiased(np.array(estimates), exact(spec, player), precision=0.15)


@pytest.mark.parametrize(("history", "values"), [(False, (-2, 0, 2)), (True, (-2, 2))])
def test_a_baseline_of_histories_knows_who_wins_a_call(history, values):
    """A queen wins half of its calls, and only the other card tells which."""
    game, rng = sdcfr.make_game("kuhn"), np.random.default_rng(0)
    seen = Histories(game) if history else game
    settings = BaselineSettings(steps=1, ridge=1e-9)
    baseline, met = Baseline(blank_network(seen, 64).reset(rng), settings, Solo()), []
    record = baseline.record
    baseline.record = lambda keys, *rest: met.append(keys) or record(keys, *rest)
    sample(game, lambda keys: uniform(game.legal(keys)), baseline, 1, 20_000, rng, history)
    baseline.refit(1, rng)
    facing_a_bet = (keys := np.concatenate(met))[seen.legal(keys)[:, 0]]
    assert tuple(np.unique(baseline.values(facing_a_bet)[:, 1].round())) == values


def test_the_opponents_strategy_is_recorded_by_its_own_reach_alone():
    setup, rng = prepared("kuhn"), np.random.default_rng(0)
    zeros = TableBaseline(setup.tree.keys, np.zeros(setup.table.shape))
    recorded = setup.summed(sample(setup.game, setup.profile, zeros, 1, 90_000, rng)[1]) / 90_000
    reach = sequence_reach(setup.tree.parent, setup.table.astype(np.float64))[:-1].reshape(-1, 3)
    assert recorded == pytest.approx(reach * (setup.tree.seats == 0)[:, None] / 3, abs=0.005)


def test_with_a_trace_a_true_baseline_gives_true_advantages_in_linear_time():
    game, rng = sdcfr.make_game("outlaw(horizon=60)"), np.random.default_rng(0)
    graph = build_graph(game)
    strategy = random_profile(game, 0)(graph.keys)
    values, _ = action_values(graph, strategy)
    truth = values - (values * strategy).sum(axis=1, keepdims=True)
    baseline, profile = (
        TableBaseline(graph.keys, values),
        TableBaseline(graph.keys, strategy).values,
    )
    parts, _, decisions = sample(game, profile, baseline, 0, 10_000, rng, trace=0.8)
    keys, advantages, visits = concatenate(parts)
    assert decisions == visits.sum() == 60 * 10_000
    errors = (advantages - truth[baseline.index.rows(keys)])[visits > 500]
    assert errors.std() < truth.std() / 10


def test_the_baseline_learns_the_true_returns_and_so_lowers_the_noise():
    game, rng = sdcfr.make_game("outlaw(horizon=4)"), np.random.default_rng(0)
    graph = build_graph(game)
    strategy = random_profile(game, 0)(graph.keys)
    profile, network = (
        TableBaseline(graph.keys, strategy).values,
        blank_network(game, 96).reset(rng),
    )
    baseline = Baseline(network, BaselineSettings(steps=1, ridge=1e-9), Solo())

    def noise(baseline):
        parts = sample(game, profile, baseline, 0, 20_000, rng, merge_rows=False)[0]
        return parts[-1].values.std(axis=0).mean()  # at the start

    before = noise(baseline)
    baseline.refit(1, rng)
    assert baseline.values(graph.keys[:1]) == pytest.approx(
        action_values(graph, strategy)[0][:1], rel=0.03
    )
    least = noise(TableBaseline(graph.keys, action_values(graph, strategy)[0]))
    assert noise(baseline) < 1.1 * least < before / 2


def test_dream_solves_kuhn(tmp_path):
    run = train_inline(tmp_path / "kuhn", "kuhn", sampler="outcome", iterations=60, learners=2)
    for policy in ("single", "average"):
        assert sdcfr.evaluate(f"{run.run}:{policy}").exploitability < 10
