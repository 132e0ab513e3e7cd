"""Tallied traversals are external sampling: the same means, with less work and less noise."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.evaluators.best_response import counterfactual_values
from cfr.samplers.tallied import share_out
from games.tree import sequence_reach
from tests.cfr.samplers.test_samplers import assert_unbiased, prepared

LEDUC = "openspiel:leduc_poker"
# Chance at the start and later, three players, and chance after every move.
GAMES = [LEDUC, "openspiel:kuhn_poker(players=3)", "openspiel:pig(winscore=4,horizon=4)"]


def exact_regrets(setup, seat):
    tree, strategy = setup.tree, setup.table.astype(np.float64)
    values = counterfactual_values(tree, strategy, sequence_reach(tree.parent, strategy), seat)
    regrets = values - (values * strategy).sum(axis=1, keepdims=True)
    return regrets * tree.legal * (tree.seats == seat)[:, None]


@pytest.mark.parametrize("spec", GAMES[:2])
@pytest.mark.parametrize("frontier", [100, 65_536])
def test_very_many_traversals_give_the_exact_regrets_for_the_work_of_one_tree(spec, frontier):
    setup, parts = prepared(spec), []
    walk = setup.walk(1, 10**9, np.random.default_rng(0))
    setup.sampler(frontier=frontier).sample_regrets(walk, parts.append)
    assert setup.summed(parts) / 10**9 == pytest.approx(exact_regrets(setup, 1), abs=1e-6)
    assert walk.decisions <= len(setup.game.tables.infoset)


def test_a_few_traversals_are_unbiased():
    setup = prepared(GAMES[1])
    estimates = setup.estimates(1, repeats=1500, count=7)
    assert_unbiased(estimates, exact_regrets(setup, 1), precision=0.15)


def test_the_opponents_strategy_is_recorded_by_its_own_reach():
    setup, parts = prepared("openspiel:kuhn_poker"), []
    walk = setup.walk(1, 3 * 10**6, np.random.default_rng(0))
    setup.sampler().sample_regrets(walk, lambda samples: None, parts.append)
    reach = sequence_reach(setup.tree.parent, setup.table.astype(float))[:-1].reshape(-1, 2)
    wanted = reach * (setup.tree.seats == 0)[:, None]
    assert setup.summed(parts) / 10**6 == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("spec", GAMES)
@given(count=st.integers(1, 50), draw=st.floats(0.001, 0.999), seed=st.integers(0, 99))
def test_chance_shares_a_count_out_as_evenly_spaced_draws_do(spec, count, draw, seed):
    game, rng = sdcfr.make_game(spec), np.random.default_rng(seed)
    draw += rng.random() * 1e-6  # off the edges between outcomes, where rounding decides
    draws = (draw + np.arange(count)) / count
    states, counts = game.start_tallied(count, draw)
    assert (states.repeat(counts) == game.start(draws)).all()
    while len(state := states[:1]):
        action = (game.legal(game.keys(state)) + rng.random(game.actions)).argmax(axis=1)
        _, counts, tallied = game.step_tallied(state, action, np.array([count]), np.array([draw]))
        one_by_one = game.step(state.repeat(count), action.repeat(count), draws)
        assert (tallied.states.repeat(counts) == one_by_one.states).all()
        assert (tallied.rewards.repeat(counts, axis=0) == one_by_one.rewards).all()
        states = tallied.states[~tallied.done]


@pytest.mark.parametrize("count", [1, 10**9])
@pytest.mark.parametrize("played", [[0, 0.3, 0.69999, 0], [0, 0.3, 0.70001, 0]])
@pytest.mark.parametrize("draw", [0.0, 0.9999999])
def test_rounding_loses_no_traversal_and_gives_none_to_an_unplayed_action(count, played, draw):
    level = np.zeros(1, int), np.zeros(1, bool), np.ones((1, 4), bool), np.float32([played])
    _, actions, taken = share_out(*level, np.array([count]), np.array([draw]))
    assert taken.sum() == count
    assert {*actions} <= {1, 2}
