"""Which settings a game without a preset gets, and that they learn."""

import pytest
from open_spiel.python.algorithms.exploitability import nash_conv

import sdcfr
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.presets import PRESETS
from sdcfr.inputs.yaml_source import read_mapping
from tests.support.runs import metric, train_inline

LARGE = PRESETS["kuhn"].parent / "any_game/large.yaml"
FORGETFUL = "openspiel:goofspiel(num_cards=4,points_order=descending)"
BATTLESHIP = (
    "openspiel:battleship(board_width=2,board_height=2,ship_sizes=[2],ship_values=[2],num_shots=3)"
)
CONNECT_THREE = "openspiel:connect_four(rows=3,columns=3,x_in_row=3)"
SHORT_POKER = (
    "openspiel:universal_poker(betting=limit,numRounds=1,numBoardCards=0,numHoleCards=3,"
    "numRanks=13,numSuits=4,firstPlayer=1,raiseSize=100,maxRaises=2)"
)


@pytest.mark.parametrize(
    ("game", "sampler", "regret", "curve"),
    [
        ("openspiel:leduc_poker", "external", "discounted", "exact"),
        (FORGETFUL, "external", "discounted", "exact"),
        (CONNECT_THREE, "external", "linear", "exact"),
        (SHORT_POKER, "external", "discounted", "learned"),
        ("openspiel:phantom_ttt", "outcome", "hedge", "learned"),
        ("gym:FrozenLake-v1", "outcome", "discounted", "match"),
    ],
)
def test_a_game_branches_where_it_can_and_has_a_curve(game, sampler, regret, curve):
    plan = load_plan(game)
    found = plan.algorithm.sampler.name, plan.algorithm.regret.name, plan.run.eval.method
    assert found == (sampler, regret, curve)


@pytest.mark.parametrize("file", sorted(LARGE.parent.glob("*.yaml")), ids=lambda file: file.stem)
@pytest.mark.parametrize("game", ["openspiel:leduc_poker", CONNECT_THREE])
def test_each_file_of_defaults_can_be_given_as_the_config(file, game):
    assert not load_plan(file, read_mapping({"game": game})).unread


def test_a_limit_on_the_response_lifts_the_presets_other():
    settings = load_plan("openspiel:phantom_ttt", read_mapping({"eval.minutes": 3})).run.eval
    assert (settings.minutes, settings.iterations) == (3, None)


def test_the_method_for_sampled_games_nears_an_equilibrium_by_openspiels_measure(tmp_path):
    few = {"iterations": 100, "sampler.traversals": 400, "eval.share": 0, "advantage.steps": 6}
    run = train_inline(tmp_path, LARGE, game="openspiel:kuhn_poker", **few)
    for policy in ("single", "average"):
        twin = sdcfr.load(f"{run.run}:{policy}").to_openspiel()
        assert nash_conv(twin.game, twin) < 0.1  # uniform play has 0.92


def test_a_large_games_curve_is_what_a_response_gains(tmp_path):
    few = {"sampler.traversals": 20, "eval.iterations": 2, "eval.hands": 1000}
    run = train_inline(tmp_path, "openspiel:phantom_ttt", iterations=1, **few)
    assert metric(run, "lower_bound/average")[1] > 0.15


def test_the_exact_curve_of_a_game_that_forgets_is_what_a_later_evaluation_finds(tmp_path):
    run = train_inline(tmp_path, FORGETFUL, iterations=3, **{"average.steps": 1})
    later = sdcfr.evaluate(run).exploitability
    assert metric(run, "exploitability/single")[3] == pytest.approx(later)


def test_the_linear_rule_does_not_circle_and_its_average_network_keeps_up(tmp_path):
    few = {"regret": "linear", "iterations": 110, "average.steps": 400, "eval.share": 0}
    run = train_inline(tmp_path, BATTLESHIP, **few)
    for policy in ("single", "average"):  # with no prediction, it is still above 0.5
        assert sdcfr.evaluate(f"{run.run}:{policy}").nash_conv < 0.25


def test_a_game_that_hides_nothing_stays_solved(tmp_path):
    game = "openspiel:dots_and_boxes(num_rows=1,num_cols=2)"
    run = train_inline(tmp_path, game, iterations=50, **{"average.steps": 1, "eval.share": 0})
    assert sdcfr.evaluate(run).nash_conv < 1e-3  # `discounted` has 0.008


def test_the_papers_regret_rule_learns_with_the_defaults(tmp_path):
    few = {"regret": "linear", "iterations": 100, "average.steps": 1, "eval.share": 0}
    run = train_inline(tmp_path, "openspiel:leduc_poker", learners=2, **few)
    assert sdcfr.evaluate(run).nash_conv < 0.5  # uniform play has 4.75
