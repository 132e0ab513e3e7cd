import json
import re
import shlex
import shutil
from html import unescape
from pathlib import Path

import pytest
from playwright.sync_api import expect

import sdcfr
from games.game import unreported
from sdcfr.poker.charts.tree import as_html
from tests.support.browser import is_in_view, needs_chromium, opened_page
from tests.support.files import TOY_GAMES
from tests.support.runs import train_inline

NASTY = "<img src=x onerror=alert(1)> & $body <script>"


def trees(page):
    return list(map(json.loads, re.findall(r'application/json">(.*?)</script>', page)))


def test_runs_share_a_plot_and_their_names_stay_text(run, leduc_run):
    shutil.copytree(leduc_run, NASTY)
    with Path(NASTY, "metrics.jsonl").open("a") as metrics:
        metrics.write('{"iteration": 13, "sec')
    assert run("report", leduc_run, f"{NASTY}@5")[0] == 0
    page = Path("report.html").read_text()
    assert (page.count("<figure>"), page.count("<polyline")) == (1, 6)
    assert NASTY not in page
    assert NASTY in unescape(page)
    assert f"{sdcfr.evaluate(leduc_run).exploitability:.2f} mA/g (exact)" in page
    assert re.search(r"against always-call, 20,000 hands</td><td>\+[\d.]+ ± [\d.]+ mA/g", page)
    assert not re.search(r"https?:|@import|url\(", page)


def test_the_charts_hold_every_spot_as_a_query_answers_it(run, leduc_run):
    run("report", leduc_run)
    (tree,) = trees(Path("report.html").read_text())
    assert sum(len(spot["hands"]) for spot in tree["spots"]) == 288
    for spot in tree["spots"][::9]:
        for hand in sdcfr.query(leduc_run, spot["spot"]).hands:
            shown = [share / 1000 for share in spot["hands"][hand.hand]]
            shown[0] *= spot["peak"]
            assert shown == pytest.approx([hand.reach, *hand.probabilities], abs=6e-4)


@pytest.mark.parametrize(
    ("game", "line", "pot", "labels"),
    [
        ("leduc", ["Bet", "Call, board K"], "6", ["Check", "Bet"]),
        ("nl_leduc(stack=3)", ["Call 50"], "200", ["Check", "Raise to 200", "All-in 300"]),
        ("nl_leduc(stack=3)", ["Call 50", "Check"], "200", ["Check", "Bet 100", "All-in 200"]),
    ],
)
def test_every_chart_has_a_full_cell_its_pot_and_a_players_words(game, line, pot, labels, run):
    run("report", "uniform", "--game", game)
    (tree,) = trees(Path("report.html").read_text())
    assert {max(row[0] for row in spot["hands"].values()) for spot in tree["spots"]} == {1000}
    spot = tree["spots"][0]
    for label in line:
        spot = tree["spots"][dict(spot["later"])[label]]
    assert (spot["pot"], spot["actions"]) == (pot, labels)
    printed = run("query", "uniform", spot["spot"], "--game", game)[1]
    assert re.findall(r"^(\w.*?) +[\d.]+%$", printed, re.M) == [one.lower() for one in labels]
    assert run("query", "uniform", spot["spot"], "--game", game, "--range", labels[-1])[0] == 0


def test_the_board_is_the_users_and_outlaw_has_its_rotation(run):
    assert run("report", "always-call", "--game", "fhp(cap=2)", "--board", "2c 3c 10c")[0] == 0
    (tree,) = trees(Path("report.html").read_text())
    assert "board Tc3c2c r c" in [spot["spot"] for spot in tree["spots"]]
    assert "appears twice" in run("report", "uniform", "--game", "fhp", "--board", "2c2c")[2]
    run("report", sdcfr.solve("outlaw(horizon=9)", out="solved"))
    last_step = Path("report.html").read_text().partition("steps left: 1<")[2]
    assert (
        re.findall(r">([a-z ]+)</td>", last_step)[:8] == ["sinister strike"] * 3 + ["dispatch"] * 5
    )


def test_a_game_file_is_not_run_and_no_other_file_is_replaced(run):
    train_inline("run", f"{TOY_GAMES}:Weather", **{"advantage.steps": 2, "average.steps": 2})
    Path("mine.html").write_text("mine")
    assert run("report", "run", "--out", "mine.html")[0] == 2
    assert run("report", "run")[0] == 0
    assert re.search(
        "<polyline.*--game or --network would let it play", Path("report.html").read_text()
    )


def test_the_lines_that_are_played_are_charted_to_their_end(run, monkeypatch):
    monkeypatch.setattr("sdcfr.poker.charts.tree._MOST_SPOTS", 20)
    game = "limit_holdem(ranks=5,encoder=cards)"
    run("report", "always-raise", "--game", game)
    (tree,) = trees(Path("report.html").read_text())
    assert tree["spots"][18]["spot"].count(" r") == 3 + 4 + 4 + 4
    for spot in tree["spots"]:
        likeliest = spot["actions"][spot["overall"].index(1000)]
        assert isinstance(dict(spot["later"]).get(likeliest, 0), int)


@needs_chromium
def test_a_browser_follows_the_tree_and_is_told_where_the_rest_is(run, tmp_path, monkeypatch):
    monkeypatch.setattr("sdcfr.poker.charts.tree._MOST_SPOTS", 1)
    run("report", "always-raise", "--game", "fhp(cap=2)")
    with opened_page(320, 568, touch=True) as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert is_in_view(page.locator(".scores tr").nth(1))
        expect(page.locator("h3")).to_have_text("always-raise")
        page.locator(".onward").get_by_text("Raise to 200").tap()
        expect(page.locator(".cell.held")).to_have_count(169)
        expect(page.locator(".facts")).to_have_text("Big blind to act. Pot 300.")
        page.locator(".cell").first.tap()
        expect(page.locator(".detail")).to_contain_text("AA, which gets here 100% of the time")
        assert is_in_view(page.locator(".detail"))
        page.locator(".detail").tap()
        page.get_by_text("Start").tap()
        page.locator(".onward").get_by_text("Call 50").tap()
        query, explore = page.locator(".beyond code").all_inner_texts()
    assert explore == "sdcfr explore always-raise --game 'fhp(cap=2)'"
    assert "c: seat 1 to act" in run(*shlex.split(query)[1:])[1]


def test_a_spots_charts_have_a_cell_for_both_seats_hands_and_its_notes_tell_of_locks(run, tmp_path):
    spot = {"board": "Ks9h4d2cJs", "pot": 200, "stack": 900, "oop": "99,87s", "ip": "AA,QTs"}
    spot |= {"bets": ["150 chips", "e"], "locks": [{"at": "check", "check": "QTs"}]}
    solved = sdcfr.solve(spot, out=tmp_path / "out", iterations=5, quiet=True)
    html = as_html(sdcfr.load(solved.file), None, "out", unreported)
    (tree,) = trees(html)
    cells = {hand for row in tree["grid"] for hand in row}
    assert {"99", "QTs"} <= {hand for chart in tree["spots"] for hand in chart["hands"]} <= cells
    assert "moves are locked" in sdcfr.load(solved.file).notes[-1]
    assert run("report", solved.file, "--out", "page.html")[0] == 0
    assert "moves are locked" in (tmp_path / "page.html").read_text()
