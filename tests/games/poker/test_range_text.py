from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pokerkit import parse_range

from games.common.errors import UsageError
from games.poker.engine.cards import card_names
from games.poker.notation.range_text import read_board, read_range
from tests.support.spots import DECK

RANKS = "23456789TJQKA"


def named(text):
    weights = {card_names(holding): weight for holding, weight in read_range(text).items()}
    return {frozenset([name[:2], name[2:]]): weight for name, weight in weights.items()}


@pytest.mark.parametrize(
    "text",
    ["TT+", "QQ-88", "A5s-A2s", "98o-65o", "K9s+", "AK", "AsKh", "T9s+", "Q8o+", "22", "J7+"],
)
def test_hands_are_those_that_pokerkit_reads(text):
    # PokerKit has no run of kickers, and its plus raises only a connector's kicker.
    same = {"A5s-A2s": "A5s A4s A3s A2s", "T9s+": "T9s-AKs"}.get(text, text)
    theirs = {frozenset(map(repr, hand)) for hand in parse_range(same)}
    assert named(text) == dict.fromkeys(theirs, 1)


@pytest.mark.parametrize(
    "text",
    [
        "tt+ a5S-a2S:0.5 askh",
        "TT+,\r\n  A2s - A5s : .5 ;AsKh,",
        "1010+\tA5s\N{EN DASH}A2s:50%, K♥A♠",
        "TT+,[50]A5s,A4s-A2s[/50],AsKh:1.000,72o:0",
        "TT+,AA:0.1,A5s-A2s:5e-1,A3s,AsKh",
    ],
)
def test_a_range_reads_the_same_however_it_is_pasted(text):
    assert read_range(text) == read_range("TT+,A5s-A2s:0.5,AsKh")


@given(st.dictionaries(st.sampled_from(list(combinations(DECK, 2))), st.floats(1e-6, 1)))
def test_any_weighted_hands_are_read_back(weights):
    text = ",".join(f"{second}{first}:{weight}" for (first, second), weight in weights.items())
    assert named(text) == {frozenset(hand): weight for hand, weight in weights.items()}


@given(st.text(RANKS + "shdco+-:.,% []/10", max_size=12))
def test_any_text_is_a_range_or_a_clear_error(text):
    try:
        weights = read_range(text)
    except UsageError:
        return
    assert all(holding.bit_count() == 2 and 0 < one <= 1 for holding, one in weights.items())


@pytest.mark.parametrize(
    "token",
    ["AKx", "AAs", "AsAs", "A5s-K2s", "A5s-A2o", "QQ-AK", "A", "AK++", "AA:2", "AA:nan", "AA:0,5"],
)
def test_a_bad_token_is_named(token):
    with pytest.raises(UsageError) as error:
        read_range(f"KK, {token}, 22")
    assert repr(token) in str(error.value)


def test_a_board_may_have_spaces_tens_and_symbols():
    assert read_board("[k♠ 10H, 4d]") == read_board("KsTh4d")
