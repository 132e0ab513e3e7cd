"""Runs that released versions wrote must always load and play as they did. Never remake them."""

from pathlib import Path

import numpy as np
import pytest

import sdcfr

NASH_CONV = {
    "format1_leduc": {"single": 2923.089, "average": 3537.984, "current": 2871.100},
    "format1_kuhn3": {"single": 350.933, "average": 554.755, "current": 575.232},
}


@pytest.mark.parametrize("policy", ["single", "average", "current"])
@pytest.mark.parametrize("name", NASH_CONV)
def test_a_stored_run_plays_as_it_did(name, policy):
    run = Path(__file__).parent / "stored_runs" / name
    result = sdcfr.evaluate(f"{run}:{policy}")
    assert result.nash_conv == pytest.approx(NASH_CONV[name][policy], abs=0.05)


# The chance of a call, by spot: (single, average).
CALLS = {
    "format1_fhp": {"AsKd r": (0.721, 0.7247), "7h7d 7c9cKs rc/r": (0.3353, 0.3997)},
    "format1_holdem3": {
        "AsKd r1": (0.4365, 0.3008),
        "Th9h 8h7h2c Ad ccc/r0.5 c f/": (0.1563, 0.2986),
        "Th9h 8h7h2c Ad Kh ccc/ccc/ccc/r1": (0.0, 0.09),
    },
    "format1_holdem_cards": {
        "AsKd r1": (0.1894, 0.0961),
        "Th9h 8h7h2c Ad Kh cc/cc/cc/r1": (0.0, 0.25),
    },
}


@pytest.mark.parametrize("name", CALLS)
def test_a_stored_poker_run_answers_as_it_did(name):
    run, spots = Path(__file__).parent / "stored_runs" / name, list(CALLS[name])
    calls = [sdcfr.load(f"{run}:{one}").probabilities(spots)[:, 1] for one in ("single", "average")]
    assert np.transpose(calls) == pytest.approx(np.array(list(CALLS[name].values())), abs=2e-4)
