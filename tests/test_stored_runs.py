"""Runs that released versions wrote must always load and play as they did. Never remake them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import sdcfr
from tests.support import metric
from workers.snapshot import Snapshot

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


# The start of its digest, its decisions, and its NashConv, after three iterations.
RESUMABLE = {
    "format1_resume_linear": ("af129d731e2d0f8c", 855, 202.023),
    "format1_resume_range": ("5bbed25cb0481ae3", 4280, 748.886),
}


@pytest.mark.parametrize("name", RESUMABLE)
def test_a_stored_run_resumes(name, tmp_path):
    run = shutil.copytree(Path(__file__).parent / "stored_runs" / name, tmp_path / "run")
    digest, decisions, nash_conv = RESUMABLE[name]
    stored = sdcfr.resume(run, quiet=True)
    assert (stored.digest[:16], stored.decisions) == (digest, decisions)
    assert sdcfr.resume(run, iterations=4, learners=1, quiet=True).decisions > decisions
    assert list(metric(run, "seconds/fit")) == [1, 2, 3, 4]
    assert sdcfr.evaluate(f"{run}@3").nash_conv == pytest.approx(nash_conv, abs=0.05)


def test_stored_memories_read_as_they_did():
    linear, by_range = (
        Snapshot.decode(file.read_bytes())
        for file in sorted(Path(__file__).parent.glob("stored_runs/*/*/*/learner_0_player_1.*"))
    )
    assert (linear.regrets.rows.size, linear.regrets.seen, linear.strategies.seen) == (20, 75, 100)
    assert (by_range.regrets.rows.size, by_range.strategies.rows.size) == (20, 17)
    assert by_range.strategies.threshold == pytest.approx(0.533919)
    assert by_range.usual_reach.sum() == pytest.approx(6.94482)
