from itertools import combinations, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pokerkit import parse_range

from games.common.errors import UsageError
from games.poker.engine.cards import card_names
from games.poker.notation.range_text import read_board, read_range, write_range
from tests.support.spots import DECK

RANKS = "23456789TJQKA"


def named(text):
    weights = {card_names(holding): weight for holding, weight in read_range(text).items()}
    return {frozenset([name[:2], name[2:]]): weight for name, weight in weights.items()}


@pytest.mark.parametrize(
    "text",
    ["TT+", "QQ-88", "A5s-A2s", "98o-65o", "K9s+", "AK", "AsKh", "AKs+", "Q8o+", "22", "J7+"],
)
def test_hands_are_those_that_pokerkit_reads(text):
    # PokerKit has no run of kickers.
    same = {"A5s-A2s": "A5s A4s A3s A2s"}.get(text, text)
    theirs = {frozenset(map(repr, hand)) for hand in parse_range(same)}
    assert named(text) == dict.fromkeys(theirs, 1)


@pytest.mark.parametrize(
    "text",
    [
        "tt+ a5S-a2S:0.5 askh",
        "TT+,\r\n  A2s - A5s : .5 ;AsKh,",
        "1010+\tA5s\N{EN DASH}A2s:50%, K♥A♠",
        "TT+,[50]A5s,A4s-A2s[/50],AsKh:1.000,72o:0",
        "TT+,AA,A5s-A2s:5e-1,A3s:50%,AsKh",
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
    [
        "AKx",
        "AAs",
        "AsAs",
        "A5s-K2s",
        "A5s-A2o",
        "QQ-AK",
        "A",
        "AK++",
        "AA:2",
        "AA:nan",
        "AA:0,5",
        "KhKd-JhJs",
        "AhJh-AsTs",
        "KhKh-JhJh",
        "AhJh-ATs",
    ],
)
def test_a_bad_token_is_named(token):
    with pytest.raises(UsageError) as error:
        read_range(f"KK, {token}, 22")
    assert repr(token) in str(error.value)


@pytest.mark.parametrize(
    ("run", "hands"),
    [
        ("KhKd-JhJd", "KhKd QhQd JhJd"),
        ("JdJh-KhKd", "KhKd QhQd JhJd"),
        ("QsQc+", "QsQc KsKc AsAc"),
        ("AhJh+", "AhJh AhQh AhKh"),
        ("JdAh+", "AhJd AhQd AhKd"),
        ("A♠5♠-A♠3♠", "As5s As4s As3s"),
        ("9h8c-7h6c", "9h8c 8h7c 7h6c"),
    ],
)
def test_a_run_may_have_suits(run, hands):
    assert set(named(run)) == {frozenset(map(repr, hand)) for hand in parse_range(hands)}


def test_the_narrower_entry_wins_in_any_order():
    for entries in permutations(["22+", "AA:0", "QQ+:0.5", "AsAh:0.25"]):
        assert named(",".join(entries)) == named("JJ-22,KK-QQ:0.5,AsAh:0.25")


@pytest.mark.parametrize("text", ["AA,AA:0.5", "AK:0,KA", "QQ-TT:0.5,TT-88", "AsKh,[50]KhAs[/50]"])
def test_equally_narrow_entries_must_agree(text):
    with pytest.raises(UsageError, match="different weights"):
        read_range(text)


def test_a_narrower_entry_settles_a_dispute():
    assert named("QQ-TT:0.5,TT-88,TT:0") == named("QQ-JJ:0.5,99-88")


@pytest.mark.parametrize(
    ("text", "alone", "rising", "sizes"),
    [
        ("54s+", "54s", "AKs-54s", (4, 40)),
        ("KQ+:0.5", "KQ:0.5", "AK-KQ:0.5", (16, 32)),
        ("QhJd+", "QhJd", "AhKd-QhJd", (1, 3)),
    ],
)
def test_a_plus_on_a_connector_is_refused_with_both_spellings(text, alone, rising, sizes):
    with pytest.raises(UsageError, match=f"Write {alone} .* or {rising} "):
        read_range(text)
    assert (len(read_range(alone)), len(read_range(rising))) == sizes


def test_a_plus_on_a_connector_is_read_where_both_readings_agree():
    assert named("ATs+,KQs+") == named("ATs+,KQs")


@pytest.mark.parametrize("text", ["A{}", "AA:{}", "[{}]AA[/]", "AA{}x"])
@pytest.mark.parametrize("filling", "1 ")
def test_a_huge_token_is_refused(text, filling):
    """A pattern that took quadratic time would need hours."""
    with pytest.raises(UsageError):
        read_range(text.format(filling * 1_000_000))


@given(st.floats(1e-30, 1))
def test_a_small_weight_is_written_beside_a_large_one(weight):
    text = write_range([("AA", "AsAh", 1), ("KK", "KsKh", weight), ("QQ", "QsQh", 0)])
    assert named(text) == pytest.approx(named(f"AA,KK:{weight}"), rel=0.005, abs=0)


def test_a_board_may_have_spaces_tens_and_symbols():
    assert read_board("[k♠ 10H, 4d]") == read_board("KsTh4d")
