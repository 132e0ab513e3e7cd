from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfr.draws import sample_actions
from cfr.samplers.registry import make_sampler, sampler_settings
from cfr.samplers.sampler import Walk
from cfr.samples import concatenate
from cfr.team import share
from games.keys import group_keys
from games.tree import build_tree, sequence_reach
from tests.support.references import exact_regrets, game_named, random_profile

SAMPLERS = {
    "external": {},
    "plain": {"stratified": False, "merge_rows": False},
    "one action": {"name": "multi_outcome", "actions": 1},
    "two actions": {"name": "multi_outcome", "actions": 2},
    "two, then one": {"name": "multi_outcome", "actions": 2, "depth": 2, "stratified": False},
    "small frontier": {"name": "multi_outcome", "actions": 3, "frontier": 1500},
}


class Setup:
    """A game under a fixed random profile, with rows in the order of its tree."""

    def __init__(self, spec):
        self.game = game_named(spec)
        self.tree = build_tree(self.game)
        self.table = random_profile(self.game, seed=0)(self.tree.keys)

    def rows(self, keys):
        return group_keys(np.concatenate([self.tree.keys, keys])).of_row[len(self.tree.keys) :]

    def profile(self, keys):
        return self.table[self.rows(keys)]

    def sampler(self, **settings):
        return make_sampler(self.game, sampler_settings(settings))

    def walk(self, player, count, rng):
        return Walk(player, count, self.profile, rng)

    def summed(self, parts):
        samples, sums = concatenate(parts), np.zeros(self.table.shape)
        np.add.at(sums, self.rows(samples.keys), samples.values * samples.weights[:, None])
        return sums

    def estimates(self, player, repeats, count, **settings):
        rng, estimates = np.random.default_rng(1), []
        for _ in range(repeats):
            parts = []
            self.sampler(**settings).sample_regrets(self.walk(player, count, rng), parts.append)
            estimates.append(self.summed(parts) / count)
        return np.array(estimates)


prepared = cache(Setup)


@cache
def exact(spec, player):
    setup = prepared(spec)
    regrets, _ = exact_regrets(setup.game, setup.profile, player)
    return np.array([regrets.get(tuple(key), np.zeros(3)) for key in setup.tree.keys])


def assert_unbiased(estimates, truth, precision):
    error = estimates.mean(axis=0) - truth
    standard_error = estimates.std(axis=0, ddof=1) / np.sqrt(len(estimates))
    assert (np.abs(error) <= 6 * standard_error + 2e-5).all()
    # The intervals are narrow enough to mean something.
    assert np.linalg.norm(error) < precision * np.linalg.norm(truth)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    ("spec", "player"),
    [
        *[("leduc", 1), ("kuhn(players=3)", 1), ("weather", 0)],
        pytest.param("leduc", 0, marks=pytest.mark.slow),
        *[pytest.param("kuhn(players=3)", seat, marks=pytest.mark.slow) for seat in (0, 2)],
    ],
)
def test_sampled_regrets_average_to_the_exact_counterfactual_regret(spec, player, sampler):
    estimates = prepared(spec).estimates(player, repeats=40, count=8000, **SAMPLERS[sampler])
    assert_unbiased(estimates, exact(spec, player), precision=0.15)


def test_stratified_draws_are_unbiased_even_for_a_few_traversals():
    estimates = prepared("kuhn(players=3)").estimates(1, repeats=3000, count=5)
    assert_unbiased(estimates, exact("kuhn(players=3)", 1), precision=0.15)


def test_stratified_draws_lower_the_variance():
    even, plain = (
        prepared("leduc").estimates(0, repeats=20, count=4000, stratified=flag).var(axis=0).sum()
        for flag in (True, False)
    )
    assert even < plain / 5


def test_merging_rows_changes_no_sum():
    merged, single = (
        prepared("leduc").estimates(1, repeats=1, count=2000, merge_rows=flag)
        for flag in (True, False)
    )
    assert merged == pytest.approx(single, abs=1e-6)


def test_illegal_actions_get_no_regret():
    setup = prepared("leduc")
    assert not setup.estimates(0, repeats=1, count=2000)[0][~setup.tree.legal].any()


def test_no_batch_outgrows_the_frontier():
    setup, sizes = Setup("leduc"), []
    step = setup.game.step
    setup.game.step = lambda states, *rest: sizes.append(len(states)) or step(states, *rest)
    setup.estimates(0, repeats=1, count=3000, frontier=100)
    assert 100 < max(sizes) <= 100 * setup.game.actions


def test_decisions_are_the_states_that_are_asked_for_a_key():
    setup, asked = Setup("leduc"), []
    keys = setup.game.keys
    setup.game.keys = lambda states: asked.append(len(states)) or keys(states)
    walk = setup.walk(0, 100, np.random.default_rng(0))
    setup.sampler().sample_regrets(walk, lambda samples: None)
    assert walk.decisions == sum(asked) > 100


@pytest.mark.parametrize(
    ("spec", "seat", "settings"),
    [("kuhn", 1, {}), ("kuhn", 0, SAMPLERS["one action"]), ("kuhn(players=3)", 1, {})],
)
def test_recorded_strategies_are_weighted_by_the_players_own_reach_alone(spec, seat, settings):
    """Between two profiles, weight over own reach must not change: no other strategy enters."""
    setup, ratios = Setup(spec), []
    own = setup.tree.seats == seat
    for seed in (1, 2):
        setup.table = random_profile(setup.game, seed)(setup.tree.keys)
        parts, rng = [], np.random.default_rng(seed)
        if setup.game.players == 2:
            walk = setup.walk(1 - seat, 200_000, rng)
            setup.sampler(**settings).sample_regrets(walk, lambda samples: None, parts.append)
        else:
            setup.sampler().sample_strategy(setup.walk(seat, 200_000, rng), parts.append)
        sums = setup.summed(parts)
        assert not sums[~own].any()
        reach = sequence_reach(setup.tree.parent, setup.table.astype(float))[:-1].reshape(-1, 3)
        ratios.append(sums[own][setup.tree.legal[own]] / reach[own][setup.tree.legal[own]])
    assert ratios[0] == pytest.approx(ratios[1], rel=0.03)


def test_rounding_never_picks_an_action_of_no_probability():
    strategy = np.array([[0, 0.3, 0.69999, 0]], np.float32)
    assert sample_actions(strategy, np.zeros(2, int), np.array([0, 0.9999999])).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("iteration", "traversals"),
    [(1, 1000), (21, 1000), (22, 1025), (61, 2000), (101, 3000), (999, 3000)],
)
def test_the_default_schedule(iteration, traversals):
    assert sampler_settings({"traversals": 1000}).traversals_in(iteration) == traversals


@given(st.integers(0, 10**6), st.integers(1, 300))
def test_shares_are_even_and_add_up(total, size):
    shares = [share(total, rank, size) for rank in range(size)]
    assert sum(shares) == total
    assert max(shares) - min(shares) <= 1


def test_focus_changes_the_weights_but_not_the_advantages():
    setup, visits, advantages, decisions = prepared("leduc"), [], [], []
    for explore in (1, 0.05):
        walk, parts = setup.walk(0, 400_000, np.random.default_rng(0)), []
        setup.sampler(explore=explore).sample_regrets(walk, parts.append)
        rows = concatenate(parts).merged()
        order = np.argsort(setup.rows(rows.keys))
        visits.append(rows.weights[order])
        advantages.append(rows.values[order])
        decisions.append(walk.decisions)
    errors = np.abs(advantages[0] - advantages[1]).max(axis=1) * np.sqrt(visits[1])
    assert errors.max() < 30  # payoffs reach 13
    first = setup.tree.parent[setup.tree.seats == 0] < 0
    assert visits[1][first] == pytest.approx(visits[0][first], rel=0.01)
    assert visits[1][~first].sum() < 0.6 * visits[0][~first].sum()
    assert decisions[1] < decisions[0]
