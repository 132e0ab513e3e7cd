"""`solve --boards`: one spot on many boards."""

import csv
import json
import math
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import sdcfr
from chief import placement
from chief.backends.local_ray import local_ray
from chief.settings import RunSettings
from games.poker.engine.cards import card_names, cards_in
from sdcfr.poker.boards.folder import BoardsFolder
from sdcfr.poker.boards.listing import list_boards
from tests.support.browser import needs_chromium, opened_page

SPOT = {
    "pot": 100,
    "stack": 300,
    "oop": "AA,QQ,65s",
    "ip": "KK,JTs",
    "bets": [0.5],
    "raises": ["a"],
}
RIVERS = ["AsAh7d3c2s 2", "Ks9h8d7c2s 1", "Qs9h4d3c2s 1"]
TWO_FLOPS = {"Ks9h4d": 2.5, "Ts8s8h": 1}


@pytest.fixture(autouse=True)
def _one_core(monkeypatch):
    """Two would start Ray."""
    monkeypatch.setattr(placement, "usable_cores", lambda: 1)


def solved(folder, boards=RIVERS, spot=SPOT, **options):
    return sdcfr.solve(spot, boards=boards, out=folder / "many", quiet=True, **options)


@pytest.mark.parametrize(("board", "fast"), [("Ks9h8d7c2s", False), ("Ks9h8d7c", True)])
def test_a_row_has_what_a_solve_of_its_board_gives(tmp_path, board, fast):
    spot = SPOT | {"locks": [{"at": "check", "bet": "JTs:0.5", "check": "JTs:0.5"}]}
    options = {"fast": fast, "iterations": 30}
    (row,) = solved(tmp_path, [board], spot, **options).boards
    alone = sdcfr.solve(spot | {"board": board}, out=tmp_path / "one", quiet=True, **options)
    assert [*row.ev, *row.equity] == pytest.approx([*alone.ev, *alone.equity], abs=1e-3)
    assert [one.line for one in row.decisions] == ["", "check", "check, bet to 50", "bet to 50"]
    for decision in row.decisions:
        asked = sdcfr.query(alone, decision.line)
        assert list(decision.moves.values()) == pytest.approx(asked.probabilities, abs=1e-3)


def test_the_mean_counts_a_board_by_its_weight_and_by_the_hands_that_it_leaves(tmp_path):
    spot = SPOT | {"oop": "AA", "ip": "KK"}
    result = solved(tmp_path, [*RIVERS, "AsAhAd3c2s 1"], spot)
    pairs = np.array([2 * 1 * 6, 6 * 3, 6 * 6])
    assert [one.weight for one in result.boards] == pytest.approx(pairs / pairs.sum())
    assert result.mean.equity[0] == pytest.approx(1 - pairs[1] / pairs.sum())
    mean, *rows = csv.DictReader(Path(result.csv).read_text().splitlines())
    assert [one["board"] for one in rows] == [one.split()[0] for one in RIVERS]
    for column in ("oop_ev", "ip_equity", "oop: check"):
        expected = np.average([float(one[column]) for one in rows], weights=pairs)
        assert float(mean[column]) == pytest.approx(expected, abs=1e-3)


def test_it_goes_on_after_a_stop_and_mixes_no_other_spot_in(run, tmp_path, monkeypatch):
    (tmp_path / "spot.yaml").write_text(json.dumps(SPOT))
    (tmp_path / "boards.txt").write_text("\n".join(RIVERS))
    command, add = (
        ("solve", "spot.yaml", "--boards", "boards.txt", "--out", "many"),
        BoardsFolder.add,
    )
    with monkeypatch.context() as patch:
        patch.setattr(
            BoardsFolder, "add", lambda *one: (add(*one), os.kill(os.getpid(), signal.SIGINT))
        )
        assert run(*command)[0] == 130
    for change, named in {"stack=400": "stack", "--accuracy=1": "--accuracy"}.items():
        status, _, err = run(*command, change)
        assert (status, named in err, "--overwrite" in err) == (2, True, True)
    resumed, again, whole = (
        json.loads(run(*command, "--json", *more)[1]) for more in ([], [], ["--overwrite"])
    )
    assert [one["solved"] for one in (resumed, again, whole)] == [2, 0, 3]
    assert resumed["mean"] == again["mean"] == whole["mean"]
    assert "other files" in run(*command[:-1], ".")[2]


@pytest.mark.parametrize("name", ["boards.json", "boards.csv", "boards.html"])
def test_no_file_is_replaced_without_the_spot_that_it_came_from(tmp_path, name):
    folder = Path(solved(tmp_path, RIVERS[:1], iterations=1).csv).parent
    shutil.rmtree(folder / "solved")
    (folder / name).write_text("{}")
    with pytest.raises(sdcfr.UsageError, match="--overwrite"):
        solved(tmp_path, RIVERS[:1], iterations=2)
    assert (folder / name).read_text() == "{}"


def test_a_dict_of_boards_keeps_its_weights():
    assert {card_names(one): w for one, w in list_boards(TWO_FLOPS).weights.items()} == TWO_FLOPS


@pytest.mark.parametrize(
    "text",
    [
        "Ks9h4d;2,5\nTs8s8h 1",
        "\ufeffBoard,Weight\r\nKS9H4D,2.5\r\n,\r\n10s8h8s,1\r\n",
        '# mine\n"4d 9h Ks";"250%"\n\nTs,8s,8h: 1e0  # paired',
        "sep=;\nKs-9h-4d;2,500000\nTs8s8h - 100,0%",
        "K♠9♥4♦\t2.5\t\nTs8s8h:1",
    ],
)
def test_a_list_as_people_save_it_has_the_same_flops(tmp_path, text):
    (file := tmp_path / "flops.csv").write_bytes(text.encode())
    assert {card_names(one): w for one, w in list_boards(file).weights.items()} == TWO_FLOPS


@pytest.mark.parametrize(
    ("boards", "keys", "message"),
    [
        (["Ks9h4d", "4d9hKs"], {}, "line 2: Ks9h4d is listed twice"),
        (["Ks9h4d", "Ks9h4d2c"], {}, "must have 3 cards"),
        (["Ks9h4d,Qs8h2c"], {}, "one board"),
        (["Ks9h4d;1,500"], {}, "no comma"),
        (["Ks9h4d,2,5"], {}, "no comma"),
        (["Ks9h4d;2,5", "Qs8h2c;1.200"], {}, "line 2: some weights have a point"),
        (["Ks9h4d,-2.5"], {}, "above 0"),
        ({"Ks9h4d": -2}, {}, "above 0"),
        (np.int64(0), {}, "from 1 to 1755"),
        (["Ks9h4d,2", "Qs8h2c,#N/A"], {}, "line 2: give every board a weight"),
        (["K94"], {}, "one board"),
        ([], {}, "lists no board"),
        (1756, {}, "from 1 to 1755"),
        ("nowhere.txt", {}, "a file, all, or a number"),
        ("All", {"oop": "AsKs"}, "may favour a suit"),
        (5, {"locks": [{"check": "6s5s"}]}, "may favour a suit"),
        (["Ks9h4d"], {"locks": [{"at": "x x 2c", "check": "all"}]}, "cannot name cards"),
        (["AsAhAd"], {"oop": "AA"}, "none of these boards"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, boards, keys, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        solved(tmp_path, boards, SPOT | keys)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("boards", "count", "error"), [("all", 1755, 1e-9), (50, 50, 0.02)])
def test_weighted_flops_have_the_known_odds(boards, count, error):
    weights = list_boards(boards).weights
    cards = np.array(list(map(cards_in, weights)))
    suits, ranks = (np.array([len(set(row)) for row in one]) for one in (cards >> 4, cards & 15))
    kinds = [suits == 1, suits == 3, ranks == 2, (cards & 15 == 12).any(axis=1)]
    ways = [4 * math.comb(13, 3), 4 * 13**3, 13 * 6 * 48, math.comb(52, 3) - math.comb(48, 3)]
    assert len(weights) == count
    assert np.dot(kinds, list(weights.values())) == pytest.approx(np.divide(ways, 22100), abs=error)


@needs_chromium
def test_the_page_sorts_the_boards_and_fits_a_phone(tmp_path):
    result = solved(tmp_path)
    with opened_page(width=360) as page:
        page.goto(Path(result.page).as_uri())
        page.click("text=OOP EV")
        evs = page.locator("tbody td:nth-child(3)").all_inner_texts()
        expected = [result.mean.ev[0], *sorted((one.ev[0] for one in result.boards), reverse=True)]
        assert list(map(float, evs)) == pytest.approx(expected, abs=0.051)
        page.select_option("select", label="IP after bet to 50")
        assert page.locator("#legend button").all_inner_texts() == ["fold", "call", "raise to 300"]
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.slow
def test_workers_on_ray_give_the_same_rows(tmp_path, monkeypatch, capsys):
    turns, options = [one[:8] for one in RIVERS], {"fast": True, "iterations": 25}
    alone = solved(tmp_path, turns, **options)
    monkeypatch.setattr(placement, "usable_cores", lambda: 2)
    results = [sdcfr.solve(SPOT, boards=turns, out=tmp_path / "own", **options)]
    layout = placement.local_layout(RunSettings(iterations=1, learners=2))
    with local_ray(layout, patience=60):
        results += [
            sdcfr.solve(SPOT, boards=turns, out=tmp_path / "its", address="auto", **options)
        ]
    assert capsys.readouterr().err.count("2 of Ray's workers") == 2
    for result in results:
        assert result.mean.ev == pytest.approx(alone.mean.ev, abs=0.01)
