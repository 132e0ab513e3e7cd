import sys

import numpy as np
import pytest
from open_spiel.python.algorithms.exploitability import nash_conv

import sdcfr
from games.adapters.stepwise import Stepwise
from games.tree import build_tree
from tests.support.runs import train_inline

GOOFSPIEL = "openspiel:goofspiel(num_cards=4,imp_info=True,points_order=descending)"


@pytest.mark.parametrize(
    ("spec", "infosets", "uniform"),
    [
        ("openspiel:kuhn_poker(players=3)", 48, 2.0625),
        ("OpenSpiel:Leduc-Poker", 936, 4.747222222),
        (GOOFSPIEL, 162, 1.416666667),
        pytest.param("openspiel:liars_dice", 24_576, 1.561488646, marks=pytest.mark.slow),
    ],
)
def test_an_enumerated_game_has_the_known_size_and_value(spec, infosets, uniform):
    assert len(build_tree(sdcfr.make_game(spec)).keys) == infosets
    assert sdcfr.evaluate("uniform", game=spec).nash_conv == pytest.approx(uniform)


@pytest.mark.parametrize(
    "name",
    [
        "kuhn_poker(players=3)",
        "matrix_rps",  # simultaneous
        "phantom_ttt",  # too large to enumerate
        "catch(rows=4)",  # one player, and no information state
        "cliff_walking(horizon=20)",  # rewards along the way
        "blackjack",  # chance can end it before any decision
        "lewis_signaling",  # commas in a parameter
        "oshi_zumo(coins=3)",  # short at random, but it can be stalled
        "misere(game=nim(pile_sizes=1;2))",
        "universal_poker(numplayers=2,numRanks=3,numSuits=1,numHoleCards=1)",
    ],
)
def test_each_kind_of_game_conforms(name):
    assert sdcfr.check_game(f"openspiel:{name}", episodes=30) is None


def test_stepping_one_by_one_pays_what_the_flat_tree_pays():
    flat = sdcfr.load("uniform", game="openspiel:leduc_poker(starting_player=1)")
    stepwise = type(flat)(Stepwise(flat.game.rules), "uniform")
    returns = sdcfr.play([stepwise, stepwise], 6000)[:, 0]
    assert abs(returns.mean() - sdcfr.evaluate(flat).value[0]) < 3 * returns.std() / 6000**0.5


def test_simultaneous_moves_are_learned_and_openspiel_agrees(tmp_path):
    run = train_inline(tmp_path / "run", GOOFSPIEL, iterations=25, sampler={"traversals": 300})
    twin = sdcfr.load(run).to_openspiel()
    assert nash_conv(twin.game, twin) == pytest.approx(sdcfr.evaluate(run).nash_conv, abs=1e-6)
    assert sdcfr.evaluate(run).nash_conv < 0.15
    with pytest.raises(sdcfr.UsageError, match="game.players cannot change"):
        sdcfr.resume(run, iterations=26, **{"game.players": 3})


def test_a_large_game_beats_uniform_play_and_answers_in_openspiel(tmp_path):
    quick = {"sampler.traversals": 250, "eval.share": 0, "iterations": 10}
    run = train_inline(tmp_path / "run", "openspiel:phantom_ttt", **quick)
    result = sdcfr.match([run, "uniform"], hands=2000)
    assert result.mean[0] > 2 * result.ci95[0]
    twin = sdcfr.load(f"{run.run}:single").to_openspiel()
    state = twin.game.new_initial_state().child(4).child(0)
    asked = sdcfr.query(f"{run.run}:single", "#4, #0")
    assert list(twin.action_probabilities(state).values()) == asked.probabilities
    assert np.sum(asked.probabilities) == pytest.approx(1)


def test_a_spot_is_a_list_of_moves_by_name_or_number():
    named, numbered = (
        sdcfr.query("uniform", spot, game="openspiel:kuhn_poker")
        for spot in ("Deal:2 deal:0, BET", "2 0 1")
    )
    assert named == numbered
    assert (named.spot, named.seat, named.actions) == ("0b", 1, ["Pass", "Bet"])
    with pytest.raises(sdcfr.UsageError, match="move 2 is chance's.*Deal:0, Deal:1$"):
        sdcfr.query("uniform", "2 2", game="openspiel:kuhn_poker")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("liar_dice", "Did you mean openspiel:liars_dice"),
        ("kuhn_poker(player=3)", "no parameter player. It has players"),
        ("kuhn_poker(players=many)", "must be a whole number"),
        ("kuhn_poker(players=1)", "cannot run kuhn_poker with these parameters"),
        ("mfg_garnet", "mean-field"),
    ],
)
def test_a_mistake_gets_one_line(name, message, capfd):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game(f"openspiel:{name}")
    assert capfd.readouterr().err == ""


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.delitem(sys.modules, "games.adapters.openspiel", raising=False)
    monkeypatch.delattr("games.adapters.openspiel", raising=False)
    with pytest.raises(sdcfr.UsageError, match="pip install open_spiel"):
        sdcfr.make_game("openspiel:kuhn_poker")


def test_a_game_that_is_written_in_python_is_found():
    result = sdcfr.evaluate("uniform", game="openspiel:python_kuhn_poker", quiet=True)
    assert result.nash_conv == pytest.approx(11 / 12)


@pytest.mark.parametrize("sizes", ["[1]", "[1;2]", "[1,2]"])
def test_a_list_may_be_written_either_way(sizes):
    given = f"board_width=2,board_height=2,ship_sizes={sizes},ship_values={sizes},num_shots=2"
    twin = sdcfr.make_game(f"openspiel:battleship({given})").openspiel_game()
    assert twin.get_parameters()["ship_sizes"] == sizes.replace(",", ";")


@pytest.mark.parametrize("spec", ["goofspiel(num_cards=3)", "dark_hex(num_rows=2,num_cols=2)"])
def test_a_game_whose_keys_forget_is_evaluated_as_openspiel_does_it(spec, tmp_path):
    policy = sdcfr.load("uniform", game=f"openspiel:{spec}")
    twin = policy.to_openspiel()
    assert sdcfr.evaluate(policy).nash_conv == pytest.approx(nash_conv(twin.game, twin))


def test_a_game_that_miscounts_its_actions_is_named_as_the_cause():
    with pytest.raises(sdcfr.UsageError, match="says that it has only 2 actions"):
        sdcfr.make_game("openspiel:chat_game")
