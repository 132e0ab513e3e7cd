"""`sdcfr solve --fast`, its solution as a player, and `eval --method locked`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import sdcfr
from cfr.poker.bounds import locked_loss
from cfr.poker.values.networks import SHIPPED
from games.poker.engine.cards import card_names
from games.poker.notation.range_text import read_range
from tests.support.files import STORED_RUNS
from tests.support.spots import SPOTS, PlainBestResponse, spot_file

OOP, IP = "AA,KQs,99,76s:0.5,A5s", "JJ,TT,AQs,T9s"


def solved(folder, like, **keys):
    spot = spot_file(folder, like, **{"oop": OOP, "ip": IP} | keys)
    return sdcfr.solve(spot, out=folder / "solved", fast=True, quiet=True)


@pytest.fixture(scope="module")
def flop(tmp_path_factory):
    return solved(tmp_path_factory.mktemp("flop"), "flop", stack=400, bets=[0.6], raises=["3x"])


def test_the_command_claims_no_accuracy(run):
    command = "solve", SPOTS / "turn.yaml", "--fast", "--iterations", "30", "--overwrite", "--out"
    status, out, _ = run(*command, "turn.sdcfr", "--json")
    result = json.loads(out)
    assert (status, result["iteration"]) == (0, 30)
    assert not {"percent_of_pot", "exploitability", "nash_conv"} & result.keys()
    assert result["equity"][0] == pytest.approx(0.39575, abs=1e-4)  # as postflop-solver has them
    assert result["ev"] == pytest.approx([63.96, 136.04], abs=2)
    assert "accuracy        not known" in run(*command, "turn.sdcfr")[1]
    assert "Its accuracy is not known" in run("query", "turn.sdcfr")[1]


def test_a_river_is_solved_exactly(tmp_path):
    assert solved(tmp_path, "river").percent_of_pot <= 0.1


def test_the_whole_hand_is_sound_by_a_best_response_that_shares_no_code(tmp_path):
    keys = {"pot": 200, "stack": 250, "rake": 0.05, "rake_cap": 30}
    result = solved(tmp_path, "turn", bets=[0.75], raises=["3x"], **keys)
    policy, board = sdcfr.load(result), "Ks9h4d2c"
    ranges = [
        {card_names(hand): weight for hand, weight in read_range(text).items()}
        for text in (OOP, IP)
    ]
    ranges = [{h: w for h, w in own.items() if not {h[:2], h[2:]} & {"Ks", "9h"}} for own in ranges]
    plain = PlainBestResponse(policy, board, ranges=ranges, bet=0.75, multiple=3, **keys)
    played, best = ([plain.ev(seat, responds) for seat in (0, 1)] for responds in (False, True))
    assert played == pytest.approx(result.ev, abs=4)
    # Rivers are solved without regard to the turn, which narrow ranges pay for.
    assert (sum(best) - sum(played)) / 2 < 0.1 * 200
    assert sdcfr.evaluate(policy).exploitability == pytest.approx(
        (sum(best) - sum(played)) / 2, abs=0.01
    )


def test_later_rounds_are_solved_from_the_ranges_that_get_there(flop):
    bet = {one.hand: one.probabilities[1] for one in sdcfr.query(flop).hands}
    turn = sdcfr.query(flop, "5d bet 60% call")
    assert {one.hand: one.reach for one in turn.hands}["AA"] == pytest.approx(bet["AA"], abs=0.05)
    line = "check check check check bet 60%"
    first, second = (sdcfr.query(flop, f"{cards} {line}") for cards in ("TdTs 5d9c", "TcTs 5c9d"))
    assert first.probabilities == second.probabilities
    assert sdcfr.query(flop, f"JdJc Js9c {line}").probabilities[0] < 0.001  # quads never fold


def test_values_before_the_river_are_called_estimates(flop):
    first, river = (sdcfr.query(flop, spot, ev=True) for spot in ("", "5d9c c c c c"))
    assert first.ev == pytest.approx(flop.ev[0], abs=0.05)
    assert (first.exact, first.ci95, river.exact, river.ci95) == (False, None, True, 0)
    assert any("come from value networks" in note for note in first.notes)
    one = sdcfr.query(flop, "JdJc bet 77 chips", ev=True)  # off the menu
    assert (one.moves[0].ev, one.ci95) == (0, None)
    assert one.ev > 100
    assert sdcfr.query(flop, "bet 60% raise 3x raise 400 chips", ev=True).exact  # all-in


@pytest.mark.parametrize("narrow", ["oop", "ip"])
def test_a_card_that_empties_a_range_is_refused_or_passed_over(tmp_path, narrow):
    turn = solved(tmp_path, "turn", bets=[1], raises=None, **{narrow: "AhAd"})
    assert sdcfr.evaluate(turn).value == pytest.approx(turn.value, abs=10)
    for spot in ("Ah c c", "Ad c c c"):
        with pytest.raises(sdcfr.UsageError, match="cannot be dealt|is in the range"):
            sdcfr.query(turn, spot, ev=True)


def test_ranges_that_nearly_block_each_other_keep_their_equities(tmp_path):
    keys = {"oop": "AhAd,76s:0.0001,99:0.0001", "ip": "AhKh,AdQd,JJ:0.0001", "bets": [0.75]}
    fast = solved(tmp_path, "turn", **keys)
    exact = sdcfr.solve(tmp_path / "spot.yaml", out=tmp_path / "exact", iterations=100, quiet=True)
    assert fast.equity == pytest.approx(exact.equity, abs=1e-3)
    assert sum(fast.ev) == pytest.approx(200, abs=2)


def test_it_can_be_played_matched_and_exported(run, flop, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _prompt="": "call")
    assert run("play", flop, "--hands", "2", "--seed", "1")[0] == 0
    assert run("export", flop, "--out", "copy.sdcfr")[0] == 0
    assert sdcfr.query("copy.sdcfr", "5d c c") == sdcfr.query(flop, "5d c c")


def test_a_tree_too_large_to_list_is_solved_a_round_at_a_time(tmp_path):
    keys = {
        "bets": [0.1, 0.25, 0.5, 1],
        "raises": [0.5, 1],
        "stack": 10**5,
        "oop": "AA",
        "ip": "JJ",
    }
    spot = spot_file(tmp_path, "flop", **keys)
    with pytest.raises(sdcfr.UsageError, match="2,000,000 nodes. Add --fast"):
        sdcfr.solve(spot, out=tmp_path / "exact")
    result = sdcfr.solve(spot, out=tmp_path / "fast", fast=True, iterations=3, quiet=True)
    assert sum(sdcfr.query(result, "bet pot").probabilities) == pytest.approx(1)
    with pytest.raises(sdcfr.UsageError, match="takes an exact solve of the whole tree"):
        sdcfr.evaluate(result, method="locked")


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ({}, {"accuracy": 1}, "cannot stop at an accuracy"),
        ({}, {"fast": False, "values": SHIPPED}, "only with --fast"),
        ({}, {"values": "absent.values"}, "cannot read the value networks"),
        ({}, {"values": STORED_RUNS / "format2_hedge"}, "is a player"),
        ({"rake": 0.3}, {}, "rake of up to 20%"),
        (
            {"bets": {"river": [0.01, 0.02]}, "raises": [0.01, 0.02], "stack": 10**6},
            {},
            "on the river",
        ),
    ],
)
def test_what_the_networks_cannot_do_is_refused(tmp_path, keys, options, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.solve(
            spot_file(tmp_path, "turn", **keys), out=tmp_path / "x", **{"fast": True} | options
        )
    assert not (tmp_path / "x").exists()


def test_the_networks_are_not_overwritten_by_a_solution(run):
    shutil.copy(SHIPPED, "my.values")
    words = "--fast", "--values", "my.values", "--out", "my.values", "--overwrite"
    assert run("solve", SPOTS / "turn.yaml", *words)[0] == 2
    assert Path("my.values").read_bytes() == SHIPPED.read_bytes()
    assert run("solve", "push_fold", "--fast", "--out", "x")[0] == 2


def test_the_locked_loss_says_how_exact_it_is(run, tmp_path, monkeypatch):
    result = solved(tmp_path, "turn", bets=[0.75])
    found = json.loads(run("eval", result, "--method", "locked", "--json")[1])
    assert (
        found["at_least"] <= found["percent_of_pot"] <= found["at_most"] < found["at_least"] + 0.21
    )
    assert found["locked_loss"] == pytest.approx(2 * found["percent_of_pot"])  # the pot is 200
    assert found["strict"]
    assert "best responses put it from" in run("eval", result, "--method", "locked")[1]
    assert run("eval", "uniform", "--game", "kuhn", "--method", "locked")[0] == 2
    monkeypatch.setattr(locked_loss, "free_memory", lambda: 1e4)
    assert "GB is free" in run("eval", result, "--method", "locked")[2]


def test_stored_networks_and_solutions_still_give_the_same(tmp_path):
    """The features and the stakes' inputs are part of both formats."""
    files = STORED_RUNS / "policy_files"
    stored = files / "solution2_flop.sdcfr"
    assert sdcfr.query(stored, ev=True).ev == pytest.approx(58.403, abs=0.01)
    assert sum(sdcfr.query(stored, "5d c c").probabilities) == pytest.approx(1)
    options = {"values": files / "values1.values", "iterations": 4, "fast": True, "quiet": True}
    spot = spot_file(tmp_path, "flop", oop=OOP, ip=IP, rake=0.05)
    assert np.allclose(
        sdcfr.solve(spot, out=tmp_path / "x", **options).ev, [19.476, 141.999], atol=0.01
    )
