"""The solver by ranges, against known values, the tabular solver and a plain best response."""

import numpy as np
import pytest

import sdcfr
from cfr.evaluators.exact import TreeBestResponse
from cfr.parallel import Threads, kernel_threads
from cfr.poker.solver.by_ranges import RangeSolver, equity
from cfr.poker.solver.range_table import RangeTable
from cfr.solvers.iterations import VARIANTS, Limits, iterate_within
from cfr.solvers.tabular import TabularSolver
from games.game import unreported
from tests.support.spots import PlainBestResponse, spot_file

SLOW = pytest.mark.slow
RAKE = {"rake": 0.05, "rake_cap": 30}


def solved(game, iterations, variant="discounted", spread=map):
    solver = RangeSolver(sdcfr.make_game(game), VARIANTS[variant])
    solver.prepare(unreported, spread)
    for _ in range(iterations):
        solver.iterate(spread)
    return solver


@pytest.mark.parametrize(
    ("name", "known"),
    [("river", 0.43476), ("turn", 0.39575), ("flop", 0.55347), ("deep_river", 0.5)],
)
def test_equities_are_the_known_ones(tmp_path, name, known):
    shares = equity(sdcfr.make_game(spot_file(tmp_path, name, **RAKE)))
    assert shares == pytest.approx([known, 1 - known], abs=5e-6)


@pytest.mark.parametrize(
    ("name", "changes", "accuracy", "known"),
    [
        ("river", {}, 0.01, [84.11, 115.89]),
        ("turn", {}, 0.1, [63.96, 136.04]),
        ("turn", RAKE, 0.1, [58.15, 126.69]),
        ("deep_river", {}, 0.5, [279.6, 320.4]),
        pytest.param("flop", {}, 0.2, [105.11, 74.89], marks=SLOW),
        pytest.param("flop", RAKE, 0.2, [95.57, 66.98], marks=SLOW),
    ],
)
def test_values_are_those_of_postflop_solver(tmp_path, name, changes, accuracy, known):
    spot = spot_file(tmp_path, name, **changes)
    result = sdcfr.solve(spot, out=tmp_path / "solved", accuracy=accuracy, quiet=True)
    assert accuracy / 2 < result.percent_of_pot <= accuracy
    assert result.ev == pytest.approx(known, abs=result.exploitability + 0.005)


@SLOW
@pytest.mark.parametrize(("stack", "value"), [(5, 56.201), (10, -45.371), (15, -127.227)])
def test_push_or_fold_has_its_known_value(tmp_path, stack, value):
    result = sdcfr.solve(f"push_fold(stack={stack})", out=tmp_path / "solved", quiet=True)
    assert result.exploitability < 0.01
    assert result.value == pytest.approx([value, -value], abs=0.005)
    assert sdcfr.evaluate(result).value == pytest.approx(result.value, abs=0.005)
    if stack == 10:
        # Of all 1,326 holdings. A query's own share leaves out those that the pusher blocks.
        ways, shares = {"s": 4, "o": 12}, []
        for spot in ("", "all-in"):
            hands = sdcfr.query(result, spot).hands
            shares.append(sum(ways.get(h.hand[-1], 6) * h.probabilities[1] for h in hands) / 1326)
        assert shares == pytest.approx([0.583, 0.374], abs=0.001)


SMALL_DECKS = {
    "fhp(ranks=3,suits=3,board=2,cap=2)": "discounted",
    "nl_leduc(stack=[6,9],board=[1,1],ante=30)": "cfr+",
    "push_fold(ranks=4,suits=2,board=2,stack=[10,7])": "linear",
}


@pytest.mark.parametrize(("game", "variant"), SMALL_DECKS.items())
def test_it_agrees_with_the_tabular_solver(game, variant):
    solver, table = solved(game, 400, variant), TabularSolver(sdcfr.make_game(game), variant)
    for _ in range(400):
        table.iterate()
    truth, claimed = table.exploitability(table.policy()), solver.responses().times(10)
    policy = RangeTable(solver.game, variant, 400, solver.finish())
    measured = TreeBestResponse(solver.game).exploitability(policy, Threads())
    assert measured.best_response == pytest.approx(claimed.best, abs=0.02)
    assert measured.value == pytest.approx(claimed.played, abs=0.02)
    assert measured.value == pytest.approx(truth.value, abs=truth.nash_conv + 0.02)
    assert measured.nash_conv < 3 * truth.nash_conv + 0.02


@pytest.mark.parametrize(
    ("board", "stack", "rake"),
    [
        ("Ks9s4s2s", 150, {}),  # three suits are alike, but for the ranges
        ("Ks9h4s2h", 90, {"rake": 0.1, "rake_cap": 16}),
        ("Ks9h4d2cJs", 1000, {"rake": 0.05}),
        pytest.param("Ks9s4s", 40, {}, marks=SLOW),
    ],
)
def test_its_accuracy_is_what_a_plain_best_response_finds(tmp_path, board, stack, rake):
    ranges = [
        {"AdAc": 1, "QdJd": 0.5, "QcJc": 0.5, "As5h": 0.25, "9d9c": 1},
        {"AdKd": 1, "AcKc": 1, "QsTs": 0.3, "9d9c": 0.7, "6h5h": 1},
    ]
    oop, ip = (",".join(f"{hand}:{weight}" for hand, weight in own.items()) for own in ranges)
    sizes = {"bets": [0.55], "raises": ["2.5x"], "decimals": 0}
    spot = spot_file(tmp_path, board=board, pot=70, stack=stack, oop=oop, ip=ip, **sizes, **rake)
    result = sdcfr.solve(spot, out=tmp_path / "solved", iterations=12, quiet=True)
    plain = PlainBestResponse(sdcfr.load(result), board, 70, stack, ranges, 0.55, 2.5, **rake)
    played, best = ([plain.ev(seat, responds) for seat in (0, 1)] for responds in (False, True))
    assert result.ev == pytest.approx(played, abs=0.002)
    assert result.percent_of_pot == pytest.approx((sum(best) - sum(played)) / 1.4, abs=0.002)
    assert result.percent_of_pot > 0.2


def test_the_river_of_theory_has_its_bluffs_and_calls(tmp_path):
    """Nuts or air bet the pot into a hand that only beats air: a third bluff, and half call."""
    keys = {"board": "Ks9h4d2cJs", "oop": "QhTh:0.2, 6h5h", "ip": "AdAc", "raises": None}
    spot = spot_file(tmp_path, bets={"oop": [1]}, **keys)
    result = sdcfr.solve(spot, out=tmp_path / "solved", accuracy=0.001, quiet=True)
    assert sdcfr.query(result, "6h5h").probabilities == pytest.approx([0.9, 0.1], abs=0.002)
    assert sdcfr.query(result, "bet pot").probabilities == pytest.approx([0.5, 0.5], abs=0.002)
    assert result.ev[0] == pytest.approx(200 * 0.3 / 1.2, abs=0.01)


def test_merging_suits_changes_nothing_but_the_size(tmp_path):
    keys = {"board": "Ks9s4s2s", "ip": "TT+,AQ", "bets": [1], "raises": None}
    merged = solved(spot_file(tmp_path, oop="99+,AJ+", **keys), 2)
    apart = solved(spot_file(tmp_path, oop="AhKd:0.99999,99+,AJ+", **keys), 2)
    assert [one.size(1e9).boards for one in (merged, apart)] == [[1, 22], [1, 48]]
    assert np.array(merged.responses()) == pytest.approx(np.array(apart.responses()), abs=0.001)
    # Later iterations have ties, which rounding breaks either way, but the paths end alike.
    for _ in range(300):
        merged.iterate()
        apart.iterate()
    assert np.array(merged.responses()) == pytest.approx(np.array(apart.responses()), abs=0.01)


def test_threads_change_no_result_and_the_size_is_as_stated(tmp_path, monkeypatch):
    spot = spot_file(tmp_path, "turn")
    with kernel_threads() as spread:
        alone, together = solved(spot, 3), solved(spot, 3, spread=spread)
    threaded = together.responses()
    monkeypatch.setattr("cfr.parallel.usable_cores", lambda: 1)
    assert alone.responses() == threaded
    assert sum(alone.size(1e9).bytes) == pytest.approx(alone.bytes, rel=0.05)


@pytest.mark.parametrize("power", [0.7, 1, 1.5, 2])
def test_few_checks_stop_it_soon_after_the_accuracy_is_reached(power):
    iterations, checks = [1], []

    def accuracy():
        checks.append(len(iterations))
        return 0.1 * (300 / len(iterations)) ** power

    iterate_within(Limits(accuracy=0.1), lambda: iterations.append(1), unreported, [], accuracy)
    assert 300 <= len(iterations) <= 315
    assert len(checks) <= 15
