from unittest.mock import Mock

import numpy as np
import pytest

import sdcfr
from cfr.evaluators.best_response import exploitability
from cfr.evaluators.estimate import Estimate
from cfr.policies.bots import make_bot
from games.tree import build_tree
from tests.cfr.evaluators.test_poker_evaluators import Whimsical


def exact_winnings(lineup):
    """By place in the lineup, as the mean over its rotations."""
    game, seats = lineup[0].game, len(lineup)
    tree, totals = build_tree(game), np.zeros(seats)
    tables = np.array([policy.at_keys(tree.keys) for policy in lineup])
    for turn in range(seats):
        strategy = tables[(tree.seats - turn) % seats, np.arange(len(tree.seats))]
        totals += np.roll(exploitability(tree, strategy, game.unit.per_payoff).value, -turn)
    return totals / seats


@pytest.mark.parametrize(
    "spec", ["leduc", "nl_leduc(stack=8)", "nl_leduc(players=3,stack=[3,5,4])"]
)
def test_intervals_cover_the_exact_winnings_95_times_in_100(spec):
    players = [Whimsical(spec, seed) for seed in range(sdcfr.make_game(spec).players)]
    truth = exact_winnings(players)
    results = [sdcfr.match(players, hands=1200, seed=seed) for seed in range(200)]
    covered = [abs(np.array(result.mean) - truth) <= result.ci95 for result in results]
    assert 0.91 < np.mean(covered) < 0.985


@pytest.mark.parametrize("count", [2, 10, 30, 100, 1000])
@pytest.mark.parametrize("chance", [0.003, 0.03, 0.3])
def test_an_interval_of_rare_wins_covers_or_is_not_given(count, chance):
    rng = np.random.default_rng(count)
    wins = (rng.random((1000, count)) < chance) * rng.uniform(0.5, 1.5, (1000, count))
    means, widths = np.transpose(list(map(Estimate.of, wins)))
    assert np.mean(abs(means - chance) > widths) < 0.06
    assert count * chance < 20 or np.isfinite(widths).all()


@pytest.mark.parametrize("hands", [4, 20, 60, 200])
def test_a_short_match_seldom_gives_an_interval_that_misses(hands):
    players = [Whimsical("leduc", seed) for seed in (0, 1)]
    truth = exact_winnings(players)[0]
    results = [sdcfr.match(players, hands=hands, seed=seed) for seed in range(200)]
    assert sum(abs(one.mean[0] - truth) > (one.ci95[0] or np.inf) for one in results) <= 16
    assert (results[0].ci95[0] is None) == (hands < 60)


def test_blocks_without_intervals_are_pooled_by_their_means():
    means = np.random.default_rng(0).normal(size=400)
    pooled = Estimate.pooled([Estimate(mean, np.nan) for mean in means])
    assert pooled == pytest.approx((means.mean(), 1.96 / 20), rel=0.1)


def test_the_last_player_fills_the_table_and_is_reported_for_one_seat():
    one, other = (Whimsical("kuhn(players=3)", seed) for seed in (1, 2))
    result = sdcfr.match([one, other], hands=200_000)
    assert result.mean[0] == pytest.approx(
        exact_winnings([one, other, other])[0], abs=2 * result.ci95[0]
    )
    assert (result.mean[1], result.hands) == (pytest.approx(-result.mean[0] / 2), 200_001)


@pytest.mark.parametrize("game", ["holdem", "holdem_6max", "limit_holdem"])
def test_duplicate_deals_leave_no_luck_between_equal_players(game):
    result = sdcfr.match(["uniform", "uniform"], game=game, hands=600)
    assert np.abs(result.mean).max() < 1e-3


def test_all_in_equity_narrows_the_interval(monkeypatch):
    players = [Whimsical("push_fold", seed) for seed in (1, 2)]
    with_equity = sdcfr.match(players, hands=4000).ci95[0]
    monkeypatch.setattr("cfr.evaluators.duplicate.RUNOUTS", 0)
    assert with_equity < 0.8 * sdcfr.match(players, hands=4000).ci95[0]


def test_the_bots_do_what_their_names_say():
    assert sdcfr.match(["always-raise", "always-fold"], game="holdem", hands=100).mean == [
        750,
        -750,
    ]
    spots = ["AsKd", "AsKd all-in"]
    assert sdcfr.load("always-raise", game="holdem").probabilities(spots).argmax(1).tolist() == [
        2,
        1,
    ]
    # Where limping is forbidden, staying in takes a raise.
    assert sdcfr.load("always-call", game="push_fold").probabilities(spots).argmax(1).tolist() == [
        2,
        1,
    ]


def test_sd_cfr_meets_deep_cfr(leduc_run):
    result = sdcfr.match([f"{leduc_run.run}:single", f"{leduc_run.run}:average"], hands=20_000)
    truth = exact_winnings([sdcfr.load(f"{leduc_run.run}:{name}") for name in result.policy])
    assert (result.policy, result.iteration) == (["single", "average"], [12, 12])
    assert result.mean == pytest.approx(truth, abs=2 * result.ci95[0])


@pytest.mark.parametrize(
    ("players", "message"),
    [(["uniform"], "at least two"), ("uniform", "at least two"), (["uniform"] * 3, "2 seats")],
)
def test_a_wrong_number_of_players_is_explained(players, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.match(players, game="holdem")


@pytest.mark.parametrize(
    ("bot", "action"), [("always-call", 1), ("always-raise", 1), ("always-fold", 0)]
)
def test_the_bots_play_a_game_without_raises(bot, action):
    game = Mock(action_names=("fold", "call"), actions=2, legal=lambda _: np.ones((1, 2), bool))
    assert make_bot(game, bot).at_keys(None).argmax() == action
