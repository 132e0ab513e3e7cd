import json

import numpy as np
import pytest

import sdcfr
from cfr.poker.solver.push_fold.sampling import PushFoldTree
from cfr.poker.solver.push_fold.solver import PushFoldSolver
from cfr.poker.solver.push_fold.table import as_table
from cfr.policies.table import TablePolicy
from experiments.push_fold import engine_gains
from games.poker.real.hand import RealHand

# No seat can call and keep chips against a deeper one, so the whole game is all-in or fold.
SMALL = "push_fold(players=3,stack={},ranks=5,suits=2,{})"


def solved(game, iterations, tries, spread=map):
    solver = PushFoldSolver(PushFoldTree(RealHand.start(game.rules), game.deck), tries, spread)
    for _ in range(iterations):
        solver.iterate()
    return solver


@pytest.mark.parametrize(
    ("stacks", "conditions"),
    [
        ([6, 4, 9], "board=3,ante=7,payouts=[50,30,20],other_stacks=[3]"),
        ([6, 4, 9], "board=1,big_blind_ante=100,rake=0.05"),
        ([3, 9, 0.6], "board=1,ante=20"),
    ],
)
def test_values_and_gains_are_those_of_the_whole_tree(stacks, conditions):
    game = sdcfr.make_game(SMALL.format(stacks, conditions))

    def exact(solver):
        table = as_table(game, solver.tree, solver.strategy)
        return sdcfr.evaluate(TablePolicy(game, "table", 1, *table), quiet=True)

    rough = solved(game, 2, 10)
    grade, truth = rough.grade(100_000), exact(rough)
    assert (abs(10 * grade.value - truth.value) < 20 * grade.value_ci95).all()
    assert 20 < 10 * grade.at_least.sum() < truth.nash_conv < 10 * grade.at_most.sum()
    assert grade.at_most.sum() < 1.2 * grade.at_least.sum()
    assert exact(solved(game, 150, 4)).nash_conv < truth.nash_conv / 20


def test_two_seats_get_the_known_value_and_ranges():
    solver = solved(sdcfr.make_game("push_fold"), 100, 12)
    grade = solver.grade(60_000)
    assert grade.value[1] == pytest.approx(4.5371, abs=2 * grade.value_ci95[1])
    assert (solver.strategy @ solver.tree.shares)[[1, 3]] == pytest.approx([0.583, 0.374], abs=0.02)


def test_after_a_fold_that_the_solve_never_makes_the_blinds_still_play_right():
    """The button is all but all-in for its ante. Once it has folded, the blinds are heads-up."""
    solver = solved(sdcfr.make_game("push_fold(players=3,stack=[10,10,0.11],ante=10)"), 100, 12)
    alone = solved(sdcfr.make_game("push_fold(ante=10)"), 100, 12)
    shares = solver.strategy @ solver.tree.shares
    assert shares[1] > 0.999
    # Its ante stays in the pot, so both blinds play a few more hands.
    assert shares[[2, 5]] - (alone.strategy @ alone.tree.shares)[[1, 3]] == pytest.approx(
        [0.025, 0.025], abs=0.025
    )
    assert loss_at(solver, 2) < 1


@pytest.mark.parametrize("node", [3, 6, 7])
def test_after_an_all_in_that_died_out_the_charts_agree_with_their_own_values(node, satellite):
    assert satellite.strategy[1] @ satellite.tree.shares < 0.001
    assert loss_at(satellite, node) < 2


@pytest.fixture(scope="module")
def satellite():
    return solved(
        sdcfr.make_game("push_fold(players=3,stack=[6,6,40],ante=10,payouts=[1,1])"), 200, 6
    )


def loss_at(solver, node):
    """In chips, against the best chart for that decision."""
    gains, _ = solver.gains_at(node, 16_000)
    return (gains.clip(0) - gains * solver.strategy[node]) @ solver.tree.shares


@pytest.mark.parametrize(("stacks", "seat"), [([0.6, 9, 9], 0), ([9, 1.1, 9], 1), ([9, 9, 0.1], 2)])
def test_a_stack_must_exceed_what_it_posts(stacks, seat):
    with pytest.raises(sdcfr.UsageError, match=f"seat {seat} must have more"):
        sdcfr.make_game(f"push_fold(players=3,stack={stacks},ante=10)")


def test_a_strategy_that_fits_its_own_few_deals_is_found_out():
    assert solved(sdcfr.make_game("push_fold"), 30, 0.01).grade(30_000).at_least.min() > 1


def test_the_order_of_the_jobs_changes_nothing():
    game = sdcfr.make_game("push_fold(players=4,stack=[5,9,7,3])")
    backwards = solved(game, 4, 20, lambda work, jobs: map(work, jobs[::-1]))
    assert (solved(game, 4, 20).strategy == backwards.strategy).all()


def test_the_file_is_a_player_that_also_answers_a_plain_call(run):
    game = "push_fold(players=4,stack=[20,15,5,12],ante=10,payouts=[65,35])"
    status, printed, error = run("solve", game, "--out", "pf", "--iterations", "40", "--json")
    result = json.loads(printed)
    assert (status, result["iteration"], "lets it just call" in error) == (0, 40, True)
    assert np.all(
        np.diff([result[f"gain{end}"] for end in ("_at_least", "", "_at_most")], axis=0) >= 0
    )
    assert abs(sum(result["value"])) < sum(result["value_ci95"])
    policy = sdcfr.load("pf")
    assert policy.probabilities(["AsAh", "7s2h"]).argmax(axis=1).tolist() == [2, 0]
    hands = ["AsAh", "AsQh", "9s9h", "7s2h"]
    called, raised = (
        policy.probabilities([f"{hand} all-in {move}" for hand in hands])
        for move in ("c", "all-in")
    )
    assert called[:, 0] == pytest.approx(raised[:, 0])
    assert called[0].tolist() == pytest.approx([0, 0, 1], abs=0.01)
    assert policy.probabilities("7s2h all-in c all-in f").tolist() == [[0, 1, 0]]
    assert "at most (sampled" in sdcfr.query("pf", "AsKd all-in").notes[-1]


def test_it_stops_at_an_accuracy_and_has_one_algorithm(tmp_path):
    result = sdcfr.solve("push_fold(players=3)", out=tmp_path / "a", accuracy=2, quiet=True)
    assert (result.iteration, result.percent_of_pot <= 2) == (50, True)
    with pytest.raises(sdcfr.UsageError, match="leave out algorithm"):
        sdcfr.solve("push_fold(players=3)", out=tmp_path / "b", algorithm="cfr", quiet=True)


@pytest.mark.slow
def test_a_best_response_through_the_engine_gains_little_among_three(tmp_path):
    result = sdcfr.solve("push_fold(players=3)", out=tmp_path / "solved", quiet=True)
    assert max(engine_gains(sdcfr.load(result), 8_000_000)["fitted"]) < 0.5
