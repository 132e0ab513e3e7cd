"""How `explore` behaves under a mouse, a finger and a keyboard, in Chromium."""

import re
import threading
from collections import defaultdict

import pytest
from playwright.sync_api import expect

import sdcfr
from cfr.poker.study.analyst import Effort
from sdcfr.poker.explore import solving
from tests.support.browser import is_in_view, needs_chromium, opened_page
from tests.support.exploring import explored, request

pytestmark = needs_chromium
SMALL = "holdem(ranks=5,stack=4,encoder=cards)"
RIVER = {"moves": "c c c c c c", "board": "AsKsThTdQc"}
CELLS = """(cells) => cells.map((cell) => [
  [...cell.querySelectorAll("small")].map((one) => one.textContent),
  cell.querySelector("i").style.background,
])"""


@pytest.fixture
def finish(monkeypatch):
    """Each solve waits for one call of this."""
    turns, resolve = threading.Semaphore(0), solving.resolve

    def held(*task):
        stops = task[-1]
        while not turns.acquire(timeout=0.02):
            if stops:
                return None
        return resolve(*task)

    monkeypatch.setattr(solving, "resolve", held)
    return turns.release


def test_a_solve_outlasts_a_double_click_and_is_told_of_everywhere(finish):
    with explored("uniform", SMALL) as port, opened_page() as page:
        notice, line = page.locator("#notice"), page.locator("#line button")
        page.goto(f"http://127.0.0.1:{port}/?moves=c+c+c+c+c+c&board={RIVER['board']}")
        page.get_by_text("Solve from here").dblclick(delay=100)
        expect(notice).to_contain_text("Solving the river A♠K♠T♥T♦Q♣")
        page.keyboard.press("Enter")
        assert request(port, "/api/solve")[1]["state"] == "running"

        page.get_by_label("Change the flop").click()
        assert is_in_view(page.get_by_text("Cancel"))
        line.first.click()
        expect(page.locator("#turn h2")).to_have_text("Button to act")
        page.get_by_role("button", name="Call 50").first.dblclick(delay=200)
        expect(line).to_have_text(["Start", "Button Call 50"])
        line.first.click()
        page.locator(".move", has_text="Fold").click()
        expect(page.locator("#turn h2")).to_have_text("The hand is over")
        assert is_in_view(page.locator("progress"))

        finish()
        expect(notice).to_contain_text("Solved the river")
        assert "solved" not in page.url
        page.get_by_text("Show it").click()
        expect(page.locator("#source")).to_contain_text("between the player's ranges")

        # As from another tab.
        request(port, "/api/solve", "POST", **RIVER | {"moves": "c c c c"})
        page.goto(f"http://127.0.0.1:{port}/?moves=c+c")
        expect(page.locator("#turn h2")).to_have_text("Choose the flop")
        page.get_by_text("Cancel").click()
        expect(notice).to_be_hidden()
        finish()
        request(port, "/api/solve", "POST", **RIVER)
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(notice).to_contain_text("Solved the river")


def test_values_have_their_intervals_and_equal_ones_look_alike(monkeypatch):
    with explored("always-call", SMALL) as port, opened_page() as page:
        page.goto(f"http://127.0.0.1:{port}/?moves=c+c+c+c+c+c&board={RIVER['board']}&view=ev")
        expect(page.locator(".total")).to_have_count(2)
        shades = defaultdict(set)
        for (figure,), shade in page.locator(".cell:has(i)").evaluate_all(CELLS):
            shades[figure].add(shade)
        assert len(shades) > 3
        assert {len(alike) for alike in shades.values()} == {1}
        tiny = "[-0, -0.04].flatMap((one) => [chips(one), MEASURES.ev.short(one, 0)])"
        assert page.evaluate(tiny) == ["0"] * 4

        monkeypatch.setattr(Effort.__new__, "__defaults__", (0, 4000, 4000, None))
        with explored("uniform", SMALL) as other:
            page.goto(f"http://127.0.0.1:{other}/?view=ev")
            expect(page.locator(".total")).to_have_count(2)
        cells = page.locator(".cell").evaluate_all(CELLS)
        assert all(re.fullmatch(r"-?[\d.]+ ±[\d.]+", " ".join(figures)) for figures, _ in cells)
        expect(page.locator(".acting .side")).to_contain_text("±")
        shown = [
            re.findall(r"[\d.]+", one) for one in page.locator(".move small").all_inner_texts()
        ]
        moves = sdcfr.query("uniform", game=SMALL, ev=True).moves
        for figures, move in zip(shown[1:], moves[1:], strict=True):
            expected = [move.ev_for_all, move.ci95_for_all]
            assert list(map(float, figures)) == pytest.approx(expected, abs=0.51)


def test_on_a_phone_tables_open_in_view_and_cards_can_be_hit_or_reached_by_keys():
    game = "holdem(stack=10,encoder=cards)"
    with explored("uniform", game) as port, opened_page(320, 568, touch=True) as page:
        page.goto(f"http://127.0.0.1:{port}/?moves=c+c+c+c&board=KsQs4d")
        boxes = page.locator(".picker button")
        expect(boxes).to_have_count(52)
        fits = "(all) => all.every((b) => b.scrollWidth <= b.clientWidth && b.offsetWidth > 36)"
        assert boxes.evaluate_all(fits)
        page.get_by_text("Compare every turn").focus()
        for key, card in (("Tab", "As"), ("ArrowRight", "Js"), ("ArrowDown", "Jh")):
            page.keyboard.press(key)
            expect(page.get_by_label(card, exact=True)).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#turn h2")).to_have_text("Big blind to act")

        address = page.url
        for panel in page.locator(".range").all():
            for hand in ("AA", "A2s", "98o", "22"):
                panel.locator(f"[data-hand='{hand}']").tap()
                expect(panel.locator(".detail caption")).to_have_text(hand)
                assert is_in_view(panel.locator(".detail"))
                panel.locator(".detail").tap()
                expect(panel.locator(".detail")).to_be_hidden()
        assert page.url == address
