import numpy as np
import pytest

import sdcfr
from cfr.evaluators.best_response import _counterfactual_payoffs
from games.tree import sequence_reach
from tests.cfr.samplers.test_samplers import assert_unbiased, prepared
from tests.support.runs import train_inline

SLOW = pytest.mark.slow
GAMES = [
    "fhp(ranks=4,suits=2,board=1,cap=2)",
    "nl_leduc(stack=[5,9])",
    "nl_leduc(board=[1,1],stack=3)",
]
GAMES_MOSTLY_SLOW = [GAMES[0], *(pytest.param(one, marks=SLOW) for one in GAMES[1:])]


def regrets_on_the_tree(setup, player):
    tree, strategy = setup.tree, setup.table.astype(np.float64)
    earned = _counterfactual_payoffs(
        tree.sequences, tree.payoffs, sequence_reach(tree.parent, strategy), player
    )
    values, regrets = earned[:-1].reshape(strategy.shape), np.zeros(strategy.shape)
    for infoset in np.flatnonzero(tree.seats == player)[::-1]:
        value = strategy[infoset] @ values[infoset]
        regrets[infoset] = (values[infoset] - value) * tree.legal[infoset]
        earned[tree.parent[infoset]] += value
    return regrets


def sample(setup, player, repeats, count, **settings):
    sampler, rng = setup.sampler(name="range", **settings), np.random.default_rng(0)
    for _ in range(repeats):
        advantages, strategies = [], []
        sampler.sample_regrets(setup.walk(player, count, rng), advantages.append, strategies.append)
        yield setup.summed(advantages) / count, setup.summed(strategies) / count


@pytest.mark.parametrize(
    ("player", "hands", "boards"),
    [(1, 3, 800), *(pytest.param(*one, marks=SLOW) for one in ((0, 1, 2400), (0, 1000, 600)))],
)
@pytest.mark.parametrize("spec", GAMES_MOSTLY_SLOW)
def test_range_regrets_are_unbiased(spec, player, hands, boards):
    setup = prepared(spec)
    estimates = np.array([one for one, _ in sample(setup, player, 40, boards, hands=hands)])
    assert_unbiased(estimates, regrets_on_the_tree(setup, player), precision=0.05)


@pytest.mark.parametrize("runouts", [0, 2, 50])
@pytest.mark.slow
def test_external_regrets_are_unbiased_with_all_ins_and_side_pots(runouts, monkeypatch):
    setup = prepared("nl_leduc(players=3,stack=[2,4,3],pot_fractions=[])")
    monkeypatch.setattr(setup, "game", setup.game.with_runouts(runouts))
    estimates = setup.estimates(2, repeats=40, count=20_000)
    assert_unbiased(estimates, regrets_on_the_tree(setup, 2), precision=0.05)


@pytest.mark.slow
def test_strategies_are_recorded_by_their_own_reach():
    setup = prepared(GAMES[1])
    recorded = np.mean(
        [one for _, one in sample(setup, 0, 10, 4000, hands=2, frontier=999)], axis=0
    )
    reach = sequence_reach(setup.tree.parent, setup.table.astype(np.float64))[:-1]
    # Chance deals a rank one time in three, and then a given card one time in five.
    dealt = np.array(
        [text.count("s") + text.count("h") for text in setup.game.describe(setup.tree.keys)]
    )
    truth = reach.reshape(recorded.shape) * np.where(dealt == 1, 1 / 3, 1 / 15)[:, None]
    assert recorded == pytest.approx(truth * (setup.tree.seats == 1)[:, None], rel=0.1)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("leduc", "heads-up poker"),
        ("holdem_6max", "heads-up poker"),
        ("holdem(stack=9000)", "up to 10,000"),
    ],
)
def test_games_that_it_cannot_walk_are_refused_before_anything_is_stored(tmp_path, game, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        train_inline(tmp_path / "run", game, sampler={"name": "range"})
    assert not list(tmp_path.glob("run/*"))


@pytest.mark.parametrize("encoder", ["strength", "cards"])
@pytest.mark.slow
def test_a_small_flop_game_is_learned(tmp_path, encoder):
    game = f"fhp(ranks=4,suits=2,board=1,cap=2,encoder={encoder})"
    networks = {"hidden": [32, 32], "batch": 256, "learning_rate": 5e-3, "ridge": None}
    run = train_inline(
        tmp_path / "run",
        "fhp_paper",
        game=game,
        iterations=40,
        sampler={"name": "range", "traversals": 64, "merge_rows": True},
        regret={"name": "discounted", "visit_exponent": 0.5},
        advantage=networks | {"steps": 30, "start": "warm", "draw": "weighted"},
        average=networks | {"steps": 600, "loss": "cross_entropy", "draw": "weighted"},
        eval={"share": 0},
    )
    uniform = sdcfr.evaluate("uniform", game=game).nash_conv
    for policy in ("single", "average"):
        assert sdcfr.evaluate(f"{run.run}:{policy}").nash_conv < uniform / 15
