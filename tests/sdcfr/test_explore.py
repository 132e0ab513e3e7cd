import re

import numpy as np
import pytest
from playwright.sync_api import expect

import sdcfr
from games.poker.notation.range_text import read_range
from sdcfr.poker.explore.server import serving
from tests.support.browser import needs_chromium, opened_page
from tests.support.exploring import explored, request, solved
from tests.support.spots import spot_file


@pytest.fixture(scope="module")
def turn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("turn")
    out = folder / "<img src=x onerror=alert(1)>"
    return sdcfr.solve(spot_file(folder, "turn"), out=out, accuracy=3, quiet=True)


@needs_chromium
def test_a_solved_spot_in_a_browser(turn):
    with explored(turn.file) as port, opened_page() as page:
        asked = []
        page.on("request", lambda one: asked.append(one.url))
        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator("h1")).to_have_text(turn.file)
        expect(page.locator(".cell")).to_have_count(2 * 169)
        check = sdcfr.query(turn).probabilities[0]
        expect(page.locator(".move").first).to_have_text(f"Check{check:.1%}")
        expect(page.locator(".acting .side")).to_contain_text(re.compile("Set.*Top pair.*Gutshot"))

        page.locator(".acting [data-hand='99']").hover()
        expect(page.locator(".acting .detail tbody tr")).to_have_count(3)
        page.get_by_label("Copy: Check").click()
        expect(page.get_by_text("Copied.")).to_be_visible()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert read_range(copied) == read_range(sdcfr.query(turn, range="check").range)

        page.get_by_label("EV", exact=True).check()
        totals = [f"EV {ev:.{int(ev < 100)}f}".removesuffix(".0") for ev in turn.ev]
        expect(page.locator(".total")).to_have_text(totals)
        page.get_by_label("Equity").check()
        expect(page.locator(".total")).to_have_text([f"Equity {one:.1%}" for one in turn.equity])

        page.get_by_label("Strategy").check()
        for seat in ("OOP", "IP"):
            expect(page.locator("#turn h2")).to_have_text(f"{seat} to act")
            page.locator(".move").first.click()
        page.get_by_label("Qh").click()
        expect(page.locator("#turn h2")).to_have_text("OOP to act")
        bookmark, shown = page.url, page.locator("main").inner_text()
        page.go_back()
        expect(page.locator("#turn h2")).to_have_text("Choose the river")
        page.goto(bookmark)
        expect(page.locator("main")).to_have_text(shown, use_inner_text=True)

        page.get_by_text("Solve from here").click()
        expect(page.locator("#source")).to_contain_text("Solved from the river, to 0.")
        page.get_by_text("Show the player").click()
        expect(page.locator("main")).to_contain_text("Show the solution")
        assert all(url.startswith(f"http://127.0.0.1:{port}/") for url in asked)


@needs_chromium
def test_a_spot_in_money_shows_its_cents(tmp_path):
    spot = spot_file(tmp_path, pot=1.25, stack=123.45)
    result = sdcfr.solve(spot, out=tmp_path / "out", iterations=5, quiet=True)
    with explored(result.file) as port, opened_page() as page:
        page.goto(f"http://127.0.0.1:{port}/?view=ev")
        expect(page.locator("#turn")).to_contain_text(re.compile(r"Pot 1\.25\..*Bet 0\.63"))
        expect(page.locator(".acting .heading")).to_contain_text("stack 123.45")
        totals = [f"EV {round(ev, 3):g}" for ev in result.ev]
        expect(page.locator(".total")).to_have_text(totals)


@needs_chromium
def test_solve_from_here_stops_at_the_networks_on_the_flop():
    game, flop = "holdem(stack=8,encoder=cards)", "/?moves=c+c&board=Ks9s4s"
    with explored("always-call", game) as port, opened_page() as page:
        page.goto(f"http://127.0.0.1:{port}{flop}")
        page.get_by_text("Solve from here").click()
        expect(page.locator("#source")).to_contain_text(
            "down to the value networks", timeout=90_000
        )
        page.get_by_label("EV", exact=True).check()
        expect(page.locator(".acting")).to_contain_text(
            "estimated. Darker is higher, and orange is a loss. The values of"
        )


@needs_chromium
def test_a_phone_and_a_keyboard_are_enough_and_a_solve_can_be_cancelled():
    game = "holdem(players=3,stack=20,encoder=cards)"
    with explored("uniform", game) as port, opened_page(375, 700) as page:
        page.goto(f"http://127.0.0.1:{port}/?moves=f+c")
        expect(page.locator("#turn h2")).to_have_text("Big blind to act")
        page.locator(".move").first.focus()
        page.keyboard.press("Enter")
        expect(page.get_by_text("Deal at random")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator(".move").first).to_be_focused()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

        page.locator(".acting .cell[tabindex='0']").focus()
        for key in ("ArrowDown", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
        expect(page.locator(".acting [data-hand='KQs']")).to_be_focused()
        expect(page.locator(".acting .detail caption")).to_have_text("KQs")

        page.goto(f"http://127.0.0.1:{port}/?moves=f+c+c+c+c&board=Ks9h4d2c")
        page.get_by_text("Solve from here").click()
        expect(page.locator("progress")).to_be_visible()
        page.get_by_text("Cancel").click()
        expect(page.locator("progress")).to_be_hidden()
        assert request(port, "/api/solve")[1]["state"] == "cancelled"

        page.goto(f"http://127.0.0.1:{port}/?moves=<b>oops</b>")
        expect(page.get_by_role("alert")).to_contain_text("'<b>oops</b>' is neither a card")


@pytest.mark.parametrize(
    ("game", "moves"),
    [
        ("holdem(ranks=5,players=3,stack=[9,6,20],rake=0.05,encoder=cards)", "c f c c c c c"),
        ("holdem(ranks=5,stack=[9,6],payouts=[5,3],other_stacks=[4],encoder=cards)", "c c c c c c"),
    ],
)
def test_a_solution_is_an_equilibrium_between_the_right_seats(game, moves):
    address = {"moves": moves, "board": "AsKsTh Td Qc", "solved": 1}
    with explored("always-call", game) as port:
        before = request(port, "/api/point", **address)[1]
        assert solved(port, **address) == "solved"
        after = request(port, "/api/point", **address)[1]
        assert (after["acting"], after["solution"]["round"]) == (before["acting"], 3)
        assert [seat for seat, _ in after["ranges"]] == before["live"]
        values = request(port, "/api/values", seat=after["acting"], **address)[1]
        assert values["exact"]
        losses = [max(by_move[::2]) - ev for _, (ev, _, *by_move) in values["holdings"]]
        assert 0 <= np.mean(losses) < 0.02 * after["pot"]
        address["moves"] += " all-in"
        facing = request(port, "/api/point", **address)[1]
        assert [move["word"] for move in facing["moves"]] == ["f", "c"]
        assert 0.05 < dict(facing["ranges"])[facing["acting"]]["all"][0][1][2] < 0.95


def test_combinations_are_those_of_the_copied_range():
    with explored("uniform", "holdem(encoder=cards)") as port:
        shown = dict(request(port, "/api/point", moves="r1 r1")[1]["ranges"])[0]
        copied = read_range(request(port, "/api/range", moves="r1 r1", seat=0)[1]["text"])
    assert shown["peak"] * shown["all"][0][1][0] == pytest.approx(sum(copied.values()))


def test_it_serves_its_own_pages_alone():
    with explored("uniform", "nl_leduc") as port:
        own = {"Origin": f"http://127.0.0.1:{port}", "Sec-Fetch-Site": "same-origin"}
        assert request(port, "/api/point", headers=own)[0] == 200
        assert request(port, "/", headers={"Sec-Fetch-Site": "cross-site"})[0] == 200
        assert request(port, "/", headers={"Host": f"other.example:{port}"})[0] == 400
        for foreign in (
            {"Origin": "http://other.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert request(port, "/api/point", headers=foreign)[0] == 403
            assert request(port, "/api/solve", "POST", foreign)[0] == 403
        for path in ("/server.py", "/../../README.md", "/static/page.js", "/page.html"):
            assert request(port, path)[0] == 404
        for address in ({"board": "KsKs"}, {"board": "2c"}, {"moves": "f f"}, {"moves": "Ks"}):
            assert request(port, "/api/point", **address)[0] == 400
        assert request(port, "/api/values", seat=5)[0] == 400
        assert "needs a board" in request(port, "/api/solve", "POST")[1]["error"]


def test_it_listens_on_loopback_and_names_what_it_cannot_do(run):
    with serving("uniform", "nl_leduc", 0) as server:
        assert server.socket.getsockname() == ("127.0.0.1", server.port)
        status, _, error = run(
            "explore", "uniform", "--game", "nl_leduc", "--port", str(server.port)
        )
    assert (status, "Choose another --port" in error) == (2, True)
    assert "`sdcfr report` charts Kuhn" in run("explore", "uniform", "--game", "kuhn")[2]


def test_a_player_without_iterations_is_named_once():
    with explored("uniform+river", "nl_leduc") as port:
        point = request(port, "/api/point")[1]
    assert (point["title"], point["policy"]) == ("uniform+river", "")


def test_a_new_solution_replaces_those_that_follow_it_and_no_others():
    turn = {"moves": "c c c c", "board": "AsKsTh Td Qc", "solved": 1}
    river, elsewhere = turn | {"moves": "c c c c c c"}, turn | {"moves": "r1 c c c c c"}

    def source(address):
        solution = request(port, "/api/point", **address)[1]["solution"]
        return solution["round"], solution["rangesFrom"]

    with explored("uniform", "holdem(ranks=5,stack=5,encoder=cards)") as port:
        assert [solved(port, **one) for one in (river, elsewhere, turn)] == ["solved"] * 3
        assert [source(one) for one in (river, elsewhere)] == [(2, None), (3, None)]
        solved(port, **river)
        assert source(river) == (3, 2)
        solved(port, **turn)
        assert source(river) == (2, None)
