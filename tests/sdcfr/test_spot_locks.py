"""Locks: moves that are fixed, while the rest is solved."""

import json

import numpy as np
import pytest

import sdcfr
from tests.support.spots import PlainBestResponse

# The nuts or air against a bluff-catcher. Unlocked, half of the air bluffs, half of the kings
# call, and oop's EV is 75.
RIVER = {"board": "2s3h7d8cJs", "pot": 100, "stack": 100, "oop": "AA,QQ", "ip": "KK"}
RIVER |= {"bets": {"oop": ["pot"]}}
TURN = {"board": "Ks9s4h2h", "pot": 200, "stack": 250, "oop": "AA,QJs", "ip": "KQs,TT"}
TURN |= {"bets": [0.75], "raises": ["3x"]}


def solved(folder, spot, *locks, **options):
    return sdcfr.solve(spot | {"locks": locks}, out=folder / "solved", quiet=True, **options)


def chance(result, spot, action):
    asked = sdcfr.query(result, spot)
    return asked.probabilities[asked.actions.index(action)]


@pytest.mark.parametrize(
    ("lock", "ev", "bluffs", "folds"),
    [
        ({"at": "bet pot", "call": "all"}, (200 + 0) / 2, 0, 0),
        ({"at": "bet pot", "fold": "KK:0.75"}, (125 + 75 - 25) / 2, 1, 0.75),
        ({"at": "bet pot", "fold": "KK:0.25"}, 75, 0.5, 0.5),  # the free share makes up for it
        ({"at": "bet pot", "fold": "KK:0.25", "call": "rest"}, (175 + 0) / 2, 0, 0.25),
        ({"bet": "QQ"}, (200 - 100) / 2, 1, 0),
        ({"check": "QQ:0.8"}, (100 + 20) / 2, 0.2, 1),
    ],
)
def test_a_locked_river_has_its_hand_worked_value(tmp_path, lock, ev, bluffs, folds):
    result = solved(tmp_path, RIVER, lock, accuracy=0.01)
    assert result.ev == pytest.approx([ev, 100 - ev], abs=0.05)
    assert result.ev_change == pytest.approx([ev - 75, 75 - ev], abs=0.05)
    assert chance(result, "QQ", "raise_1") == pytest.approx(bluffs, abs=0.01)
    assert chance(result, "bet pot", "fold") == pytest.approx(folds, abs=0.01)
    assert sdcfr.evaluate(result).exploitability == pytest.approx(result.exploitability, abs=0.003)


def test_a_lock_holds_even_if_it_folds_the_nuts(tmp_path):
    result = solved(tmp_path, RIVER | {"ip": "T9s,KK"}, {"at": "bet pot", "fold": "T9s"})
    assert chance(result, "Th9h bet pot", "fold") == chance(result, "T9s bet pot", "fold") == 1


def test_a_lock_may_name_suits_and_cards_that_would_play_alike(tmp_path):
    locks = [
        {"bet 75%": "QdJd", "check": "QcJc"},
        {"at": "check check", "check": "AA"},
        {"at": "Ks9s4h2h check check 3d", "bet": "AsAh:0.5", "check": "AsAh:0.5"},
    ]
    result = solved(tmp_path, TURN, *locks, iterations=20)
    checks = {"QdJd": 0, "QcJc": 1, "AsAh 3d x x": 0.5, "AsAc 3d x x": 1, "AsAh 3c x x": 1}
    for spot, share in checks.items():
        assert chance(result, spot, "call") == pytest.approx(share, abs=1e-4)
    aces = ["AsAh", "AsAd", "AsAc", "AhAd", "AhAc", "AdAc", "QsJs", "QhJh", "QdJd", "QcJc"]
    tens = ["TsTh", "TsTd", "TsTc", "ThTd", "ThTc", "TdTc", "KhQh", "KdQd", "KcQc"]
    ranges = [dict.fromkeys(hands, 1) for hands in (aces, tens)]
    plain = PlainBestResponse(sdcfr.load(result), TURN["board"], 200, 250, ranges, 0.75, 3)
    assert plain.ev(0, responds=False) == pytest.approx(result.ev[0], abs=0.01)
    gain = plain.ev(1, responds=True) - result.ev[1]  # ip has no locks
    assert -0.01 <= gain <= result.nash_conv + 0.01


def test_a_river_card_is_not_taken_for_the_turn():
    def lock(line):
        spot = TURN | {"board": "Ks9s4h", "locks": [{"at": line, "check": "AA"}]}
        return sdcfr.make_game(spot).locks[0][:3]

    assert lock("x x / 10c x x") == lock("Tc x x x x") == lock("Ks 9s 4h x x Tc x x /")
    for line in ("x x / x x / 10c", "Ks9s4h x x bet 150 chips call river T♣"):
        with pytest.raises(sdcfr.UsageError, match="Tc stands for the river"):
            lock(line)


def test_rounded_weights_may_add_up_to_a_little_more():
    moves = {"fold": "TT:34%", "call": "TT:34%", "all-in": "TT:33%"}
    (lock,) = sdcfr.make_game(TURN | {"locks": [{"at": "bet 75%", **moves}]}).locks
    assert lock.shares.max(axis=1) == pytest.approx(np.array([34, 34, 33]) / 101)


def test_a_fast_solution_keeps_its_locks_in_later_rounds(tmp_path, capsys):
    locks = (
        {"at": "bet 75%", "fold": "all"},
        {"at": "check check check", "bet": "TT:0.3", "x": "rest"},
    )
    result = sdcfr.solve(TURN | {"locks": locks}, out=tmp_path / "fast", fast=True)
    assert "cannot foresee it" in capsys.readouterr().err
    assert result.ev[0] > 199
    assert result.ev_change[0] == result.ev[0] - result.ev_without_locks[0]
    unlocked = solved(tmp_path, TURN, fast=True)
    assert result.ev_without_locks == pytest.approx(unlocked.ev)
    assert chance(result, "bet 75%", "fold") == 1
    assert chance(result, "TT 7c check check check", "raise_0.75") == pytest.approx(0.3, abs=1e-4)


def test_a_file_has_locks_in_either_style(run, tmp_path):
    keys = "".join(f"{key}: {json.dumps(value)}\n" for key, value in TURN.items())
    locks = """locks:
  - {at: bet 75%, Fold: "TT: 0.5, KQs", All-In: TT:0.25}
  - at: 2c check check
    bet 0.75: 22+
"""
    (tmp_path / "spot.yaml").write_text(keys + locks)
    first, second = sdcfr.make_game("spot.yaml").locks
    assert {tuple(one) for one in first.shares.T} == {(1, 0, 0), (0.5, 0, 0.25)}
    assert (len(second.board), np.sum(second.shares, axis=1).tolist()) == (1, [0, 6])
    assert sdcfr.make_game("spot.yaml") != sdcfr.make_game(TURN)
    status, out, _ = run("solve", "spot.yaml", "--out", "solved", "--iterations", "5")
    assert (status, "by the locks    oop" in out) == (0, True)


@pytest.mark.parametrize(
    ("locks", "message"),
    [
        ([{"at": "bet 50%", "fold": "TT"}], "lock 1, at 'bet 50%'.* legal moves there are"),
        ([{"fold": "AA"}], "the first decision.* legal moves"),
        ([{"check": "TT"}], "oop acts there, and has none of 'TT'"),
        ([{"check": "AA:0.6", "bet": "QQ+:0.6"}], "add up to 1.2"),
        ([{"check": "AA", "call": "QJs"}], "one move twice"),
        ([{"check": "AA"}, {"at": "", "bet": "QJs"}], "lock 2.* the same decision"),
        ([{"at": "bet 75% fold", "check": "AA"}], "the hand is over"),
        ([{"at": "AsAh", "check": "AA"}], "Hands go by a move"),
        ([{"at": "x x Ks", "check": "AA"}], "Ks cannot be dealt"),
        ([{"check": "AAx"}], "lock 1.* not a hand"),
        ([{"check": "AA", "qjs": None}], "in quotes"),
        ([{"check check": "AA"}], "not one move"),
        ([{"at": "check"}], "needs moves"),
        ({"at": "check", "check": "TT"}, "locks is a list"),
    ],
)
def test_a_mistake_in_a_lock_is_named(locks, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game(TURN | {"locks": locks})
