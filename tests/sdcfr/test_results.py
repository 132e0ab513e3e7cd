import copy
import dataclasses
import pickle

import pytest

import sdcfr
from sdcfr.results import EvalResult


def test_a_games_own_facts_are_fields_like_any_other():
    result = sdcfr.evaluate("uniform", game="fights")
    assert isinstance(result, EvalResult)
    assert dataclasses.asdict(result).keys() == {
        *("policy", "iteration", "unit", "value", "nash_conv", "exploitability"),
        *("answers", "invalid_answers", "accuracy", "ci95", "always_red", "bouts"),
    }
    assert result.accuracy == pytest.approx(0.5)
    assert result == pickle.loads(pickle.dumps(result)) == copy.deepcopy(result)
    assert result != dataclasses.replace(result, bouts=1)
