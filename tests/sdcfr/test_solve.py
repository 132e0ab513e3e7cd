"""`sdcfr solve` on a spot file, and the solution as a player."""

import json
import os
import signal

import numpy as np
import pytest

import sdcfr
from cfr.poker.solver.by_ranges import RangeSolver
from cfr.policies import policy_file
from sdcfr.poker import tree_size
from sdcfr.poker.spot_file import read_spot
from tests.support.files import STORED_RUNS
from tests.support.spots import DECK, SPOTS, spot_file

CLEAN = "board: Ks9h4d\npot: 200\nstack: 1000\noop: TT+,AK:0.5\nip: 99-22\nbets: [0.5, 1]\n"


@pytest.fixture(scope="module")
def flop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flop")
    keys = {"oop": "AA,KQs,76s:0.5", "ip": "JJ,AQs", "stack": 300, "raises": ["3x"]}
    return sdcfr.solve(
        spot_file(folder, "flop", **keys), out=folder / "solved", accuracy=2, quiet=True
    )


def test_the_command_states_the_size_first_and_gives_one_json_object(run):
    status, out, err = run("solve", SPOTS / "river.yaml", "--out", "river.sdcfr", "--json")
    result = json.loads(out)
    assert (status, result["file"], result["unit"]) == (0, "river.sdcfr", "chips")
    assert result["percent_of_pot"] == pytest.approx(result["exploitability"] / 2)
    assert result["percent_of_pot"] <= 0.1
    assert (sum(result["ev"]), sum(result["equity"])) == pytest.approx((200, 1))
    assert "betting decisions, one board and ranges of" in err
    status, out, _ = run("solve", SPOTS / "river.yaml", "--out", "rough", "--accuracy", "2 %")
    assert (status, "equity          oop 43.48%, ip 56.52%" in out) == (0, True)


def test_eval_finds_what_solve_reported(flop):
    measured = sdcfr.evaluate(flop)
    assert measured.exploitability == pytest.approx(flop.exploitability, abs=0.002)
    assert measured.value == pytest.approx(flop.value, abs=0.002)


def test_every_turn_and_river_can_be_queried(flop):
    policy, seen = sdcfr.load(flop), "AsAdQsJh2h"
    cards = [card for card in DECK if card not in seen]
    spots = [f"AsAd {turn}{river} c c c c" for turn in cards for river in cards if turn != river]
    played = policy.probabilities(spots)
    assert played.sum(axis=1) == pytest.approx(1)
    assert played.std(axis=0).max() > 0.1
    same = ["AsAd QsJh2h 5d 9c c/c", "AsAc 5c9d c/c"]
    first, second = (
        sdcfr.query(flop, spot.replace("c/c", "check check check check")) for spot in same
    )
    assert first.probabilities == second.probabilities


def test_a_query_has_only_the_hands_of_the_range(flop):
    assert {one.hand for one in sdcfr.query(flop).hands} == {"AA", "KQs", "76s"}
    assert sdcfr.query(flop, "bet 94 chips").actions == ["fold", "call", "raise_3x"]
    for spot, message in [("5s5d", "no 5s5d is in the range"), ("AsQs", "already has Qs")]:
        with pytest.raises(sdcfr.UsageError, match=message):
            sdcfr.query(flop, spot)


def test_matches_pay_what_the_tree_does(tmp_path):
    spot = spot_file(tmp_path, "turn", bets=[1], rake=0.05, rake_cap=30)
    result = sdcfr.solve(spot, out=tmp_path / "solved", iterations=20, quiet=True)
    played = sdcfr.match([result, result], hands=40_000)
    assert np.mean(played.mean) == pytest.approx(np.mean(result.value), abs=0.1)
    against = sdcfr.match([result, "uniform"], hands=10_000)
    assert against.mean[0] > against.ci95[0]


def test_it_can_be_reported_played_and_exported(run, flop, monkeypatch, tmp_path):
    assert run("report", flop, "--board", "5d9c")[0] == 0
    assert "QsJh2h5d9c" in (tmp_path / "report.html").read_text()
    monkeypatch.setattr("builtins.input", lambda _prompt="": "call")
    status, out, _ = run("play", flop, "--hands", "2")
    assert (status, "Qs" in out) == (0, True)
    assert run("export", flop, "--out", "copy.sdcfr")[0] == 0
    assert sdcfr.query("copy.sdcfr") == sdcfr.query(flop)


def test_ctrl_c_writes_what_was_reached(run, monkeypatch):
    iterate = RangeSolver.iterate

    def interrupted(solver, spread):
        iterate(solver, spread)
        if solver.iteration == 5:
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(RangeSolver, "iterate", interrupted)
    status, _, err = run("solve", SPOTS / "river.yaml", "--out", "part")
    assert (status, "part has the strategy of iteration 5" in err) == (130, True)
    assert sdcfr.load("part").iteration == 5


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (SPOTS / "flop.yaml", "MB of memory, but 500 MB is free. Add --fast.* cut sizes"),
        ({"bets": [0.1, 0.2, 0.3], "raises": [0.1, 0.5], "stack": 10**5}, "too large.*--fast"),
        ("holdem", "GB of memory.*sdcfr train"),
        ("holdem_6max", "whole game tree.*sdcfr train"),
    ],
)
def test_a_tree_that_cannot_fit_is_refused(tmp_path, monkeypatch, game, message):
    monkeypatch.setattr(tree_size, "free_memory", lambda: 5e8)
    game = spot_file(tmp_path, "flop", **game) if isinstance(game, dict) else game
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.solve(game, out=tmp_path / "solved")
    assert not (tmp_path / "solved").exists()


def test_a_small_deck_with_many_sizes_is_refused_at_once():
    with pytest.raises(sdcfr.UsageError, match="has over"):
        sdcfr.evaluate("uniform", game="nl_leduc(pot_fractions=[0.1,0.2,0.33,0.5,0.75,1,1.5,2])")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        CLEAN.replace("1000", "1e3").replace("[0.5, 1]", "50%, pot"),
        CLEAN.replace("TT+,AK:0.5", "TT+,\nAK: 0.5").replace("Ks9h4d", "[Ks, 9h, 4d]"),
        CLEAN.replace("TT+,AK:0.5", "[50]AK[/50], TT+"),
        CLEAN.replace(
            "[0.5, 1]", "{oop: [1/2, 1], ip: {flop: [.5, 1], turn: 0.5 1, river: [1, .5]}}"
        ),
    ],
)
def test_a_file_as_people_save_it_is_the_same_spot(tmp_path, text):
    for name, content in [("clean.yaml", CLEAN), ("saved.YML", text)]:
        (tmp_path / name).write_bytes(content.encode())
    assert sdcfr.make_game(str(tmp_path / "saved.YML")) == sdcfr.make_game(
        str(tmp_path / "clean.yaml")
    )


def test_sizes_may_differ_by_round_and_by_seat(tmp_path):
    bets = {"turn": {"oop": [0.25], "ip": [0.75]}, "river": [2]}
    spot = spot_file(tmp_path, "turn", bets=bets, raises={"ip": ["2.5x"]}, all_in=True)
    result = sdcfr.solve(spot, out=tmp_path / "solved", iterations=1, quiet=True)
    for moves, sizes in {
        "": ["raise_0.25"],
        "check": ["raise_0.75"],
        "bet 25%": ["raise_2.5x"],
        "bet 25% raise 125 chips": [],
        "Js check check": ["raise_2"],
    }.items():
        assert [one for one in sdcfr.query(result, moves).actions if "raise" in one] == sizes


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"oop": "AA,AKx"}, "range oop, 'AKx'"),
        ({"ip": ""}, "range ip is empty"),
        ({"ip": "KsKh"}, "range ip is empty"),
        ({"oop": "AsAh", "ip": "AsQh"}, "no hands can meet"),
        ({"board": "Ks9hKs"}, "Ks twice"),
        ({"board": "Ks9h"}, "three to five"),
        ({"pot": 0}, "pot"),
        ({"stack": None}, "has no stack"),
        ({"bets": [50]}, "Write 50%"),
        ({"raises": [3]}, "line .*Write 3x .* or 300%"),
        ({"raises": ["1.00001x"]}, "above 1x"),
        ({"pot": "1.500"}, "Write 1500 .* otherwise 1.5000"),
        ({"pot": 5.5, "decimals": 0}, "0 decimals, and 5.5 has more"),
        ({"pot": 5.4999999999}, "8 decimals"),
        ({"pot": 0.01, "stack": 10**6}, "at most 50,000"),
        ({"oop": "54s+"}, "range oop, tools disagree"),
        ({"bets": ["2x"]}, "only a raise"),
        ({"bets": {"preflop": [1]}}, "has preflop"),
        ({"rake": 5}, "rake"),
        ({"rake_cap": 5}, "without a rake"),
        ({"raise": [1]}, "Did you mean raises"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, changes, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        read_spot(spot_file(tmp_path, **changes))


def test_a_stored_solution_opens_and_a_newer_one_asks_for_an_upgrade(tmp_path, monkeypatch):
    stored = STORED_RUNS / "policy_files" / "solution1_turn.sdcfr"
    assert sdcfr.evaluate(stored).value == pytest.approx([67.562, -82.094], abs=0.001)
    result = sdcfr.solve(SPOTS / "turn.yaml", out=tmp_path / "new", iterations=1, fast=True)
    monkeypatch.delitem(policy_file.SOLUTIONS, 2)
    with pytest.raises(sdcfr.UsageError, match="solution format .* Upgrade"):
        sdcfr.load(result)


def test_matches_and_leagues_of_a_solution_state_its_accuracy(run, tmp_path):
    sdcfr.solve(spot_file(tmp_path), out="river.sdcfr", iterations=3, quiet=True)
    (note,) = sdcfr.load("river.sdcfr").notes
    (tmp_path / "l.yaml").write_text("players: [river.sdcfr, uniform]\nblocks: 1\nhands: 100")
    few = "--hands", "100"
    for command in (
        ("match", "river.sdcfr", "uniform", *few),
        ("eval", "river.sdcfr", "--method", "match", *few),
        ("league", "l.yaml"),
    ):
        assert note in run(*command)[2]
