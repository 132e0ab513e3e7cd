import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import sdcfr
from arena.pool import LATEST, Matchmaker, Pool, PoolOpponents
from arena.settings import MatchmakerSettings
from cfr.evaluators.best_response import exploitability
from games.tree import build_tree
from tests.support.files import manual_blocks
from tests.support.runs import metric, train_inline


def pairwise(policy, other):
    """What the policy wins against the other, and what a best response would, as means by seat."""
    tree, won, best = build_tree(policy.game), [], []
    for seat in range(2):
        own = (tree.seats == seat)[:, None]
        table = np.where(own, policy.at_keys(tree.keys), other.at_keys(tree.keys))
        result = exploitability(tree, table, policy.game.unit.per_payoff)
        won.append(result.value[seat])
        best.append(result.best_response[seat])
    return np.mean(won), np.mean(best)


def test_opponents_are_drawn_by_their_normalised_shares():
    pool = [
        {"key": "a", "player": "uniform", "prob": 6, "p_deterministic_training": 0.25},
        {"key": "b", "player": "uniform", "prob": 2, "eval": False},
        {"key": "never", "player": "uniform", "prob": 0},
    ]
    matchmaker = Matchmaker(MatchmakerSettings(pool=pool, self_play=0.2), players=3)
    rng, met = np.random.default_rng(0), Counter()
    for traversals in (1, 7, 1000) * 50:
        matches = matchmaker.seatings(1, traversals, rng.random())
        assert matches.total() == traversals
        assert all(seats[1] == LATEST and seats[0] == seats[2] for seats in matches)
        met.update({seats[0]: count / 50_400 for seats, count in matches.items()})
    shares = {LATEST: 0.2, ("a", True): 0.15, ("a", False): 0.45, ("b", False): 0.2}
    assert met == pytest.approx(shares, abs=0.003)

    assert Pool(MatchmakerSettings(pool=pool)).rated == ["a", "never"]


def test_an_entry_may_have_a_seat_to_itself():
    pool = ["a", {"player": "b", "seat": 2, "p_deterministic_training": 0.3}]
    matchmaker, rng = Matchmaker(MatchmakerSettings(pool=pool), 4), np.random.default_rng(0)
    matches = matchmaker.seatings(0, 1000, rng.random())
    assert {tuple(one.key for one in seats) for seats in matches} == {(None, "a", "b", "a")}
    assert abs(sum(count for seats, count in matches.items() if seats[2].deterministic) - 300) < 50
    assert {seats[2] for seats in matchmaker.seatings(2, 1000, 0.5)} == {LATEST}


@pytest.mark.parametrize("deterministic", [False, True])
def test_an_opponent_mixes_unless_it_is_made_deterministic(leduc_run, deterministic):
    opponent, latest = sdcfr.load(f"{leduc_run.run}:average"), sdcfr.load("uniform", game="leduc")
    entry = {"player": "it", "p_deterministic_training": 1} if deterministic else "it"
    pool = Pool(MatchmakerSettings(pool=[entry]), {"it": lambda: opponent})
    keys, rng = opponent.game.parse(["K", "Q r"]), np.random.default_rng(0)
    (match,) = PoolOpponents(opponent.game, pool).matches(0, 10, latest.at_keys, 0.5, rng)
    own, other = match.profile(keys)
    mixed = opponent.at_keys(keys)[1]
    assert own.tolist() == [0, 0.5, 0.5]
    assert other == pytest.approx(np.eye(3)[mixed.argmax()] if deterministic else mixed)


def test_training_exploits_the_pool_and_self_play_keeps_it_sound(tmp_path):
    fish, figures = sdcfr.load("always-call", game="leduc"), []
    for share in (0, 0.5):
        matchmaker = {"pool": "always-call", "self_play": share}
        settings = {"matchmaker": matchmaker, "iterations": 30, "eval.hands": 400, "eval.every": 10}
        run = train_inline(tmp_path / str(share), "leduc", **settings)
        won, best = pairwise(sdcfr.load(run), fish)
        assert pairwise(sdcfr.load(f"{run.run}:average"), fish)[0] == pytest.approx(won, rel=0.03)
        figures.append((won / best, sdcfr.evaluate(run).exploitability))
    (greedy_share, greedy_leak), (sound_share, sound_leak) = figures
    assert greedy_share > 0.95 > sound_share > 0.6
    assert sound_leak < greedy_leak / 3
    assert metric(run, "rating/mean")[30] > 25
    assert abs(metric(run, "winnings_against/always-call")[30] - won) < 500


@pytest.mark.slow
def test_the_range_sampler_trains_against_a_pool_too(tmp_path):
    game, sampler = (
        "push_fold(ranks=4,suits=2,board=1)",
        {"name": "range", "traversals": 200, "hands": 8},
    )
    settings = {"sampler": sampler, "matchmaker.pool": "always-raise", "eval.share": 0}
    run = train_inline(tmp_path / "run", "push_fold", game=game, iterations=15, **settings)
    won, best = pairwise(sdcfr.load(f"{run.run}:average"), sdcfr.load("always-raise", game=game))
    assert won > 0.9 * best > 0


def test_a_run_resumes_with_its_own_copy_of_the_pool(tmp_path, leduc_run):
    original = shutil.copytree(leduc_run, tmp_path / "original")
    pool = ["uniform", {"player": original, "p_deterministic_training": 0.5}]
    settings = {"matchmaker": {"pool": pool}, "learners": 2, "eval.share": 0, "average.every": 2}
    whole, half = (
        train_inline(tmp_path / str(n), "leduc", iterations=n, **settings) for n in (4, 2)
    )
    shutil.rmtree(original)
    assert sdcfr.resume(half, iterations=4, quiet=True).digest == whole.digest
    with pytest.raises(sdcfr.UsageError, match="matchmaker.pool cannot change"):
        sdcfr.resume(half, iterations=5, matchmaker={"pool": "uniform"})


def test_checkpoints_are_rated_against_earlier_ones_even_without_an_exact_score(tmp_path):
    evaluation = {"rate": True, "every": 1, "share": 1, "hands": 100}
    tiny = {"sampler.traversals": 20, "advantage.steps": 2, "average.steps": 2, "policy": "current"}
    run = train_inline(tmp_path / "run", "leduc(players=3,ranks=13,cap=4)", eval=evaluation, **tiny)
    rated = list(metric(run, "rating/mean"))
    assert (rated[0], rated[-1]) == (1, 4)
    assert list(metric(run, "winnings_against/@previous")) == rated[1:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("matchmaker: pretrained", "pool is empty"),
        ("matchmaker.pool: []", "pool is empty"),
        ("matchmaker: solo", "for games of one player"),
        ("matchmaker.self_play: 0.5", "need matchmaker=pretrained"),
        ("game: outlaw\nmatchmaker.pool: uniform", "no seat for"),
        ("matchmaker.pool: [uniform, uniform]", "have the key uniform"),
        ("matchmaker.pool: [{key: a, player: nowhere}]", "pool's a cannot play: there is no run"),
        ("matchmaker.pool: [{key: a}]", "entry 1 of matchmaker.pool needs a player"),
        (
            "matchmaker.pool:\n- uniform\n- {player: a, pro: 1}",
            "line 3: entry 2.*Did you mean prob",
        ),
        ("matchmaker.pool: [{player: a, prob: -1}]", "prob must be a number, at least 0"),
        ("matchmaker.pool: [{player: uniform, prob: 0}]", "prob is above 0"),
        ("matchmaker.pool: [[uniform]]", "needs a player"),
    ],
)
def test_a_mistake_in_a_pool_is_a_config_error(tmp_path, text, message):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(sdcfr.UsageError, match=message):
        train_inline(tmp_path / "run", tmp_path / "my.yaml")
    assert not (tmp_path / "run").exists()


def test_the_manuals_pool_trains(run):
    Path("my.yaml").write_text(manual_blocks("opponents.md", "yaml")[0])
    assert run("train", "my.yaml", "iterations=1", "backend=inline", "--out", "run")[0] == 0
    assert metric("run", "winnings_against/fish")
    assert not metric("run", "winnings_against/maniac")


@pytest.mark.parametrize("player", ["uniform", "@10"])
def test_the_learned_response_finds_most_of_the_exact_one_and_no_more(leduc_run, player):
    player = sdcfr.load(player.replace("@", f"{leduc_run.run}@"), game="leduc")
    exact = sdcfr.evaluate(player)
    bound = sdcfr.evaluate(player, method="learned", iterations=40, hands=600_000)
    assert 0.9 * exact.exploitability < bound.lower_bound < exact.exploitability + bound.ci95
    assert bound.value == pytest.approx(exact.value, abs=30)


def test_with_three_players_the_bound_is_on_the_mean_gain():
    exact = sdcfr.evaluate("uniform", game="kuhn(players=3)").exploitability
    bound = sdcfr.evaluate("uniform", game="kuhn(players=3)", method="learned", iterations=10)
    assert abs(bound.lower_bound - exact) < 2 * bound.ci95
