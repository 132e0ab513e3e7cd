import numpy as np
import pytest
from open_spiel.python.algorithms import expected_game_score, exploitability

import sdcfr
from cfr.policies.network_policies import normalised
from cfr.policies.policy import Policy
from games.tree import build_tree, estimate_nodes
from tests.games.test_conformance import Opaque
from tests.support.references import exact_regrets, random_profile
from tests.support.toy_games import Weather


class Fixed(Policy):
    def __init__(self, game, profile):
        super().__init__(game, "fixed")
        self.profile = profile

    def at_keys(self, keys):
        return normalised(self.profile(keys))


@pytest.mark.parametrize(
    ("spec", "nash_conv"), [("kuhn", 11 / 12), ("kuhn(players=3)", 2.0625), ("leduc", 4.747222222)]
)
def test_uniform_play_has_its_known_nash_conv(spec, nash_conv):
    result = sdcfr.evaluate("uniform", game=spec)
    assert result.nash_conv == pytest.approx(1000 * nash_conv, abs=1e-5)
    assert result.exploitability == pytest.approx(result.nash_conv / len(result.value))
    assert result.unit == "mA/g"


@pytest.mark.parametrize("bluff", [0, 0.2, 1 / 3])
def test_kuhns_equilibria_cannot_be_exploited(bluff):
    game = sdcfr.make_game("kuhn")
    bets = {"J": bluff, "Q": 0, "K": 3 * bluff, "J c": 1 / 3, "Q c": 0, "K c": 1}
    calls = {"J r": 0, "Q r": 1 / 3, "K r": 1, "J cr": 0, "Q cr": bluff + 1 / 3, "K cr": 1}
    table = {spot: [0, 1 - p, p] for spot, p in bets.items()}
    table |= {spot: [1 - p, p, 0] for spot, p in calls.items()}
    result = sdcfr.evaluate(
        Fixed(game, lambda keys: np.array([table[s] for s in game.describe(keys)]))
    )
    assert result.nash_conv == pytest.approx(0, abs=1e-9)
    assert result.value == pytest.approx([-1000 / 18, 1000 / 18])


@pytest.mark.parametrize("spec", ["kuhn", "kuhn(players=3)", "leduc"])
def test_a_random_policy_scores_as_in_openspiel(spec):
    game = sdcfr.make_game(spec)
    policy = Fixed(game, random_profile(game, seed=3))
    ours, theirs = sdcfr.evaluate(policy), policy.to_openspiel()
    assert ours.nash_conv == pytest.approx(1000 * exploitability.nash_conv(theirs.game, theirs))
    values = expected_game_score.policy_value(
        theirs.game.new_initial_state(), [theirs] * game.players
    )
    assert ours.value == pytest.approx(1000 * values)


@pytest.mark.parametrize(
    ("bot", "spot", "action"),
    [
        ("always-call", "K r", "call"),
        ("always-raise", "K r", "raise"),
        ("always-raise", "K rr", "call"),
        ("always-fold", "K r", "fold"),
        ("always-fold", "K c", "call"),
    ],
)
def test_bots_follow_their_rule(bot, spot, action):
    policy = sdcfr.load(bot, game="leduc")
    assert policy.probabilities([spot])[0, policy.game.action_names.index(action)] == 1


def test_always_fold_loses_its_ante_to_a_best_response():
    assert sdcfr.evaluate("always-fold", game="leduc").exploitability == pytest.approx(1000)


def test_rewards_along_the_way_and_chance_between_moves_are_counted():
    game = Weather()
    profile = random_profile(game, seed=1)
    expected = [exact_regrets(game, profile, seat)[1] for seat in (0, 1)]
    assert sdcfr.evaluate(Fixed(game, profile)).value == pytest.approx(expected, rel=1e-5)


def test_the_size_of_a_tree_is_estimated_closely():
    # 1,716 deals of ranks; 27 nodes in the first round and 39 more after each of its 13 ends.
    assert estimate_nodes(sdcfr.make_game("big_leduc")) == pytest.approx(1716 * 39 * 14, rel=0.15)


def test_a_huge_game_is_refused_before_it_is_walked(monkeypatch):
    game = sdcfr.make_game("leduc(players=3,ranks=13,cap=4)")
    stepped, step_outcomes = [], game.step_outcomes
    monkeypatch.setattr(
        game, "step_outcomes", lambda s, a: stepped.append(len(s)) or step_outcomes(s, a)
    )
    with pytest.raises(sdcfr.UsageError, match="nodes.*--method lbr.*sdcfr match"):
        build_tree(game)
    assert sum(stepped) < 300_000


def test_games_without_a_tree_or_without_recall_are_refused():
    class Forgetful(Weather):
        def keys(self, states):
            return super().keys(states) % np.uint64(8)

    with pytest.raises(sdcfr.UsageError, match="cannot list its chance outcomes"):
        build_tree(Opaque())
    with pytest.raises(sdcfr.UsageError, match="forget their own moves"):
        build_tree(Forgetful())


def test_a_game_that_openspiel_lacks_says_so():
    with pytest.raises(sdcfr.UsageError, match="OpenSpiel has Leduc only"):
        sdcfr.load("uniform", game="big_leduc").to_openspiel()
