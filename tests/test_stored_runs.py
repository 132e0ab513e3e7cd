"""Runs that released versions wrote must always load and play as they did. Never remake them."""

from pathlib import Path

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
