"""Functions and OpenSpiel policies as players."""

import json
from pathlib import Path

import numpy as np
import pyspiel
import pytest
import torch
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import FirstActionPolicy, TabularPolicy, UniformRandomPolicy

import sdcfr
from tests.support.own_parts import OUTSIDERS


def even(features, legal):
    return legal / legal.sum(axis=1, keepdims=True)


def random_table(name):
    table = TabularPolicy(pyspiel.load_game(name))
    mass = (
        np.random.default_rng(0).random(table.legal_actions_mask.shape) * table.legal_actions_mask
    )
    table.action_probability_array = mass / mass.sum(axis=1, keepdims=True)
    return table


def test_the_manuals_example_runs():
    exec(OUTSIDERS, names := {})
    assert names["league"].players[0].name == "cfr+"
    assert names["league"].log is None


def test_a_function_plays_as_the_network_inside_it(leduc_run):
    policy = sdcfr.load(f"{leduc_run.run}:average")
    keys = policy.game.parse(["K", "J r", "Q Q rc/r"])
    known = {
        row.tobytes(): played
        for row, played in zip(policy.game.features(keys), policy.at_keys(keys), strict=True)
    }

    def looked_up(features, legal):
        return torch.tensor(
            np.array([known[row.tobytes()] for row in features]), requires_grad=True
        )

    assert sdcfr.load(looked_up, game="leduc").at_keys(keys) == pytest.approx(policy.at_keys(keys))
    assert sdcfr.evaluate(even, game="leduc").exploitability == pytest.approx(2373.611, abs=1e-3)
    assert (
        sdcfr.match([even, leduc_run], hands=2000).mean
        == sdcfr.match(["uniform", leduc_run], hands=2000).mean
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("kuhn", "kuhn_poker"),
        ("openspiel:kuhn_poker", "kuhn_poker"),
        ("openspiel:leduc_poker", "leduc_poker"),
    ],
)
def test_an_openspiel_policy_has_the_exploitability_that_openspiel_finds(ours, theirs):
    table = random_table(theirs)
    found = sdcfr.evaluate(table, game=ours)
    per_payoff = sdcfr.make_game(ours).unit.per_payoff
    assert found.exploitability == pytest.approx(per_payoff * exploitability(table.game, table))


def test_a_policy_in_cpp_plays_too():
    solver = pyspiel.CFRSolver(game := pyspiel.load_game("kuhn_poker"))
    solver.evaluate_and_update_policy()
    solver.evaluate_and_update_policy()
    expected = 1000 * pyspiel.exploitability(game, policy := solver.average_policy())
    assert sdcfr.evaluate(policy, game="kuhn").exploitability == pytest.approx(expected)


def test_suits_that_our_leduc_lacks_are_averaged_with_a_note(leduc_run, capsys):
    blind = sdcfr.load(leduc_run).to_openspiel()
    assert sdcfr.evaluate(blind, game="leduc").nash_conv == pytest.approx(
        sdcfr.evaluate(leduc_run).nash_conv
    )
    assert "suits" not in capsys.readouterr().err
    sdcfr.load(random_table("leduc_poker"), game="leduc")
    assert "openspiel:leduc_poker" in capsys.readouterr().err


def test_an_openspiel_policy_plays_a_game_that_is_too_large_to_list():
    game, options = pyspiel.load_game("phantom_ttt"), {"game": "openspiel:phantom_ttt"}
    returns = sdcfr.play([FirstActionPolicy(game)] * 2, 3, **options)
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])
    assert returns.tolist() == [state.returns()] * 3
    matches = (
        sdcfr.match([one, FirstActionPolicy(game)], hands=200, **options)
        for one in (UniformRandomPolicy(game), "uniform")
    )
    assert next(matches).mean == next(matches).mean


@pytest.mark.parametrize(
    ("player", "message"),
    [
        (lambda _, legal: legal / legal.sum(), "must sum to 1 at each decision.*the spot"),
        (lambda _, legal: np.full(legal.shape, 1 / 3), "must be 0 for illegal actions"),
        (lambda _, legal: legal * np.nan, "must be finite"),
        (lambda _, legal: -1.0 * legal, "cannot be negative"),
        (lambda _, legal: legal[0], r"into probabilities \[12, 3\], and it gave \[3\]"),
        (lambda _, legal: None, "it gave None"),
        (lambda features: features, r"given a batch of features \[12, \d+\].*TypeError"),
        (UniformRandomPolicy, "pass an instance"),
        (UniformRandomPolicy(pyspiel.load_game("kuhn_poker(players=3)")), "is a policy for kuhn"),
        (17, "this is int"),
    ],
)
def test_a_bad_player_is_told_why(player, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.evaluate(player, game="kuhn")


def test_an_openspiel_policys_probabilities_are_checked_too():
    table = random_table("kuhn_poker")
    table.action_probability_array[3] = 0.7
    with pytest.raises(sdcfr.UsageError, match=r"must sum to 1.*after the moves"):
        sdcfr.evaluate(table, game="kuhn")
    with pytest.raises(sdcfr.UsageError, match="name one"):
        sdcfr.evaluate(table)


def test_a_league_takes_a_files_function_and_replays_it_when_it_plays_otherwise(run):
    text = """
def mine(_, legal):
    weights = legal * [1, int(open("calls").read()), 1]
    return weights / weights.sum(axis=1, keepdims=True)
"""
    Path("mine.py").write_text(text)
    Path("league.yaml").write_text("game: kuhn\nblocks: 1\nplayers: [mine.py:mine, uniform]")
    for calls, more, blocks in (("5", "", 1), ("5", "", 1), ("9", "", 2), ("9", "RARE = 1", 3)):
        Path("calls").write_text(calls)
        Path("mine.py").write_text(text + more)
        status, output, _ = run("league", "league.yaml", "--json")
        assert (status, len(Path(json.loads(output)["log"]).read_text().splitlines())) == (
            0,
            blocks,
        )
    assert run("eval", "mine.py:mine", "--game", "kuhn")[0] == 0
    assert "name the function" in run("eval", "mine.py", "--game", "kuhn")[2]
    assert "keeps no code" in run("train", "kuhn", "matchmaker.pool=[mine.py:mine]")[2]


def test_a_league_in_python_takes_every_kind_of_player(leduc_run):
    players = [leduc_run, sdcfr.load(f"{leduc_run.run}:average"), even, even, "always-fold"]
    names = [one.name for one in sdcfr.league(players, blocks=1, hands=2000).players]
    assert set(names) == {leduc_run.run, "average", "even 3", "even 4", "always-fold"}
    assert set(names[:2]) == {leduc_run.run, "average"}
