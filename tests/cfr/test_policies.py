import shutil
from pathlib import Path

import numpy as np
import pytest
from open_spiel.python.algorithms import exploitability, policy_aggregator

import sdcfr
from chief.run_folder import RunFolder
from games.tree import build_tree, sequence_reach
from tests.support.runs import metric, train_inline


@pytest.mark.parametrize("policy", ["single", "average", "current"])
def test_openspiel_agrees_on_each_trained_policy(leduc_run, policy):
    player = f"{leduc_run.run}@10:{policy}"
    theirs = sdcfr.load(player).to_openspiel()
    expected = 1000 * exploitability.nash_conv(theirs.game, theirs)
    assert sdcfr.evaluate(player).nash_conv == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("spec", ["kuhn", "kuhn(players=3)"])
def test_single_is_openspiels_mixture_of_the_iterations(tmp_path, spec):
    run = train_inline(tmp_path / "run", game=spec, iterations=6, average={"weight_exponent": 1.5})
    ours = sdcfr.load(run).to_openspiel()
    iterations = [sdcfr.load(f"{run.run}@{t}:current").to_openspiel() for t in range(1, 7)]
    weights, seats = np.arange(1, 7) ** 1.5, range(ours.game.num_players())
    mixture = policy_aggregator.PolicyAggregator(ours.game).aggregate(
        list(seats), [iterations for _ in seats], [weights / weights.sum() for _ in seats]
    )
    assert exploitability.nash_conv(ours.game, mixture) == pytest.approx(
        exploitability.nash_conv(ours.game, ours), rel=1e-6
    )


def test_a_lone_query_equals_the_whole_tree(leduc_run):
    policy = sdcfr.load(leduc_run)
    tree = build_tree(policy.game)
    table = policy.at_keys(tree.keys)
    assert not table[~tree.legal].any()
    assert table.sum(axis=1) == pytest.approx(np.ones(288))
    for rows in ([287], [200, 3, 200, 150], []):
        spots = policy.game.describe(tree.keys[rows])
        assert policy.probabilities(spots) == pytest.approx(table[rows], abs=1e-3)


def test_play_has_the_frequencies_that_queries_give(leduc_run):
    """Drawing a network for each decision, not each episode, would fail at later decisions."""
    policy, rng = sdcfr.load(f"{leduc_run.run}@6"), np.random.default_rng(0)
    game, episodes = policy.game, np.arange(100_000)
    player, states = (
        policy.begin_episodes(len(episodes), rng),
        game.start(rng.random(len(episodes))),
    )
    checked = 0
    while len(states):
        keys = game.keys(states)
        strategy = player(episodes, keys)
        distinct, counts = np.unique(keys, return_counts=True)
        common = distinct[counts > 1000]
        for key, expected in zip(common, policy.probabilities(common[:, None]), strict=True):
            assert strategy[keys[:, 0] == key].mean(axis=0) == pytest.approx(expected, abs=0.05)
            checked += 1
        actions = (strategy / rng.exponential(size=strategy.shape)).argmax(axis=1)
        states, _, done = game.step(states, actions, rng.random(len(states)))
        episodes, states = episodes[~done], states[~done]
    assert checked > 40


def test_self_play_returns_the_exact_value(leduc_run):
    policy = sdcfr.load(leduc_run)
    returns = 1000 * sdcfr.play([policy, policy], 200_000)[:, 0]
    margin = 4 * returns.std() / np.sqrt(len(returns))
    assert returns.mean() == pytest.approx(sdcfr.evaluate(policy).value[0], abs=margin)


def test_play_checks_its_players(leduc_run):
    assert sdcfr.play(["always-raise", "always-fold"], 3, game="leduc").tolist() == [[1, -1]] * 3
    with pytest.raises(sdcfr.UsageError, match="one player for each seat"):
        sdcfr.play([leduc_run], 10)
    with pytest.raises(sdcfr.UsageError, match="different games"):
        sdcfr.play([leduc_run, sdcfr.load("uniform", game="kuhn")], 10)


@pytest.mark.parametrize("policy", ["single", "average", "current"])
def test_a_loaded_policy_scores_what_it_scored_in_training(leduc_run, policy):
    logged = metric(leduc_run, f"exploitability/{policy}")
    assert 12 in logged
    for iteration, value in logged.items():
        loaded = sdcfr.evaluate(f"{leduc_run.run}@{iteration}:{policy}")
        assert loaded.exploitability == pytest.approx(value, rel=1e-9)


def test_weights_come_from_the_files_and_not_from_the_config(leduc_run, tmp_path):
    copy = shutil.copytree(leduc_run, tmp_path / "copy")
    config = (copy / "config.yaml").read_text()
    assert "weight_exponent: null" in config
    (copy / "config.yaml").write_text(config.replace("weight_exponent: null", "weight_exponent: 0"))
    assert sdcfr.evaluate(copy) == sdcfr.evaluate(leduc_run)
    assert [RunFolder(copy).read("advantage", t).weight for t in (1, 2, 12)] == [1, 4, 144]


def test_a_stored_iteration_holds_parameters_and_nothing_else(leduc_run):
    networks = RunFolder(Path(leduc_run)).read("advantage", 3).networks
    assert all(
        name.startswith(("weight", "bias")) for network in networks for name in network.weights
    )
    parameters = sum(value.nbytes for network in networks for value in network.weights.values())
    assert Path(leduc_run, "advantage", "000003.safetensors").stat().st_size < parameters + 2000


def test_a_bot_plays_the_others_game(leduc_run):
    assert sdcfr.play(["always-fold", leduc_run], 1e2).shape == (100, 2)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda policy: sdcfr.play([policy, policy], 0),
        lambda policy: sdcfr.play([policy, policy], 5, seed=-1),
        lambda policy: sdcfr.play([], 5),
        lambda policy: sdcfr.train({"game": "kuhn"}),
        lambda policy: sdcfr.evaluate("uniform", game=policy.game),
        lambda policy: sdcfr.evaluate(policy, game="leduc"),
        lambda policy: policy.probabilities(policy.game.parse(["K"])[0]),
    ],
)
def test_a_mistake_in_python_is_a_usage_error(mistake):
    with pytest.raises(sdcfr.UsageError):
        mistake(sdcfr.load("uniform", game="kuhn"))


@pytest.mark.parametrize(("players", "learners"), [(2, 1), (2, 2), (3, 1)])
def test_the_average_network_learns_the_single_policy(tmp_path, players, learners):
    """A steep schedule must not tilt it, and with three players nor must the others' reach."""
    sampler = {"traversals": 5000, "schedule": [[0, 1], [7, 20]]}
    game = {"name": "kuhn", "players": players}
    run = train_inline(
        tmp_path / "run", game=game, iterations=8, learners=learners, sampler=sampler
    )
    single, average = sdcfr.load(run), sdcfr.load(f"{run.run}:average")
    tree = build_tree(single.game)
    table = single.at_keys(tree.keys)
    compared = sequence_reach(tree.parent, table)[tree.parent] > 0.05
    if players == 2:
        compared &= tree.seats == 0  # the other's newest network is recorded an iteration later
    assert compared.sum() > 3
    assert average.at_keys(tree.keys)[compared] == pytest.approx(table[compared], abs=0.02)
