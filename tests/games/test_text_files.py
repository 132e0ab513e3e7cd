import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.common.files import decoded

WORDS = st.lists(st.sampled_from(["Zoë", "€5", "José", "name:", "\n", "Müller", "1"]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@given(WORDS)
def test_western_text_comes_back_from_any_usual_encoding(encoding, words):
    assert decoded((text := " ".join(words)).encode(encoding)) == text


@given(st.text(st.characters(exclude_categories=["Cs", "Cf"])))
def test_any_utf_8_comes_back(text):
    assert decoded(text.encode()) == text


@given(st.binary(min_size=3))
def test_any_bytes_give_some_text(content):
    assert decoded(b"x" + content).startswith("x")
