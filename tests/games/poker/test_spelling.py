import pytest

import sdcfr
from games.poker.notation.spot_words import read_words
from games.poker.parameters import Holdem
from games.poker.spelling import read_cards, read_size
from games.poker.spot.parameters import ByRound


@pytest.mark.parametrize("text", ["Ks10h2c", "kSTH2C", "K♠10♡2♣\ufe0f"])
def test_cards_are_read_in_any_spelling(text):
    assert read_cards(text) == read_words(text).cards == [11, 16 + 8, 48]


@pytest.mark.parametrize("text", ["Ks9", "Ks 9h", "1h", "Kx", "AKs"])
def test_anything_else_has_no_cards(text):
    assert read_cards(text) == []


@pytest.mark.parametrize(
    ("text", "number", "unit"),
    [
        (".5", 0.5, ""),
        ("5e-1", 0.5, ""),
        ("1/4", 0.25, ""),
        ("75 %", 0.75, "pot"),
        ("2pot", 2, "pot"),
        ("POT", 1, "pot"),
        ("half-pot", 0.5, "pot"),
        ("2.5x", 2.5, "x"),
        ("5/2x", 2.5, "x"),
    ],
)
def test_a_size_means_the_same_in_a_query_and_in_a_spot_file(text, number, unit):
    assert read_size(text) == read_words(f"raise {text}").moves[0][2:] == (number, unit)
    assert ByRound(flop=text).flop == (f"{number:g}" + "x" * (unit == "x"),)


@pytest.mark.parametrize(("text", "size"), [("3bbs", (3, "bb")), ("1,200 chips", (1200, "chips"))])
def test_amounts_have_their_units(text, size):
    assert read_size(text) == size


@pytest.mark.parametrize("text", [".", "1.2.3", "x", "3bb", "1/0", "-1"])
def test_a_spot_file_refuses_what_is_no_share_of_the_pot(text):
    with pytest.raises(ValueError, match="is not a size"):
        ByRound(flop=text)


def test_a_geometric_size_is_read_by_its_name():
    keys = {"board": "Ks9h4d", "pot": 100, "stack": 1300, "oop": "AA", "ip": "QQ"}
    game = sdcfr.make_game(keys | {"bets": ["e"], "raises": ["2e"]})
    for line in ("2c3c r3e c r2e c all-in", "2c3c bet e call bet 2e call bet e"):
        assert game.spots.situation(line).real.moves == (100, 100, 400, 400, 1300)
    key = game.parse(["AsAh bet e raise 2e"])
    assert (game.parse(game.describe(key)) == key).all()


def test_a_rake_may_be_in_percent():
    assert Holdem(rake="2.5 %").rake == 0.025
