import pyspiel
import pytest
from open_spiel.python.algorithms import cfr, discounted_cfr

import sdcfr
from cfr.solvers.tabular import TabularSolver

PEERS = {
    "cfr": cfr.CFRSolver,
    "cfr+": cfr.CFRPlusSolver,
    "linear": discounted_cfr.LCFRSolver,
    "discounted": discounted_cfr.DCFRSolver,
}


@pytest.mark.parametrize("variant", PEERS)
@pytest.mark.parametrize(("spec", "players"), [("kuhn", 2), ("openspiel:kuhn_poker", 3)])
def test_every_iterate_is_openspiels(variant, spec, players):
    ours = TabularSolver(sdcfr.make_game(f"{spec}(players={players})"), variant)
    theirs = PEERS[variant](pyspiel.load_game(f"kuhn_poker(players={players})"))
    for _ in range(8):
        ours.iterate()
        theirs.evaluate_and_update_policy()
        table, expected = ours.policy().to_openspiel(), theirs.average_policy()
        assert table.action_probability_array == pytest.approx(
            expected.action_probability_array, abs=1e-9
        )


def test_cfr_plus_gives_leducs_value_and_its_file_is_a_player(tmp_path):
    solved = sdcfr.solve("leduc", out=tmp_path / "new" / "leduc.sdcfr")
    assert solved.value[0] / 1000 == pytest.approx(-0.085606424, abs=1e-4)
    assert sdcfr.evaluate(solved).nash_conv == solved.nash_conv < 1
    assert sdcfr.match([solved, "uniform"], hands=2000).mean[0] > 400
    with pytest.raises(sdcfr.UsageError, match="already exists"):
        sdcfr.solve("kuhn", out=solved.file)
    with pytest.raises(sdcfr.UsageError, match=r"no average policy. It has cfr\+ at 1000"):
        sdcfr.load(f"{solved.file}:average")


def test_outlaw_is_solved_too(tmp_path):
    solved = sdcfr.solve("outlaw", out=tmp_path / "file", algorithm="DCFR", iterations=200)
    assert solved.value[0] == pytest.approx(3_087_064.71, abs=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "holdem_6max"}, "needs the whole game tree.*sdcfr train"),
        ({"game": "kuhn", "algorithm": "mccfr"}, r"cfr or cfr\+ or linear or discounted"),
        ({"game": "kuhn", "iterations": 0}, "at least 1"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(tmp_path, options, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.solve(out=tmp_path / "file", **options)
    assert not list(tmp_path.iterdir())
