"""`single.memory`: an unbiased choice of networks, through checkpoints, damage and exports."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.memories.strategy_buffer import thinned
from chief.run_folder import RunFolder
from tests.support.runs import QUICK, metric, train_inline

BOUNDED = QUICK | {"single.memory": 5, "eval.share": 1, "eval.every": 2}
SPOTS = ["J", "Q r", "K c", "Q cr"]


@given(st.lists(st.floats(0.01, 100), min_size=2, max_size=60), st.integers(2, 20), st.integers(0))
def test_the_total_stays_and_nothing_dropped_comes_back(weights, capacity, seed):
    earlier, later = thinned(weights[:-1], capacity, seed), thinned(weights, capacity, seed)
    assert sum(later.values()) == pytest.approx(sum(weights))
    assert len(later) == min(capacity, len(weights))
    assert later.keys() - earlier.keys() == {len(weights)}


def test_every_iteration_keeps_its_weight_in_expectation():
    weights = np.arange(1.0, 25) ** 2
    mixtures = [thinned(weights, 5, seed) for seed in range(3000)]
    kept = np.array([[one.get(t, 0) for t in range(1, 25)] for one in mixtures])
    assert (abs(kept.mean(0) - weights) <= 4 * kept.std(0) / len(kept) ** 0.5 + 1).all()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train_inline(tmp_path_factory.mktemp("whole"), iterations=30, **QUICK)


def test_a_bounded_run_learns_the_same_and_keeps_few_networks(whole, tmp_path):
    run = train_inline(tmp_path / "run", iterations=30, **BOUNDED)
    assert run.digest == whole.digest
    assert len(list(Path(run, "advantage").glob("*.safetensors"))) <= 5 + 3
    single, mixture = sdcfr.load(run), thinned([t**2 for t in range(1, 31)], 5, 0)
    assert (single.passes, single.iteration) == (5, 30)
    opening = [sdcfr.load(f"{whole.run}@{t}:current").probabilities(["J"]) for t in mixture]
    expected = np.average(opening, axis=0, weights=list(mixture.values()))
    assert single.probabilities(["J"]) == pytest.approx(expected, abs=1e-6)
    logged = metric(run, "exploitability/single")[30]
    assert logged == pytest.approx(sdcfr.evaluate(run).exploitability, abs=1e-3)
    exported = sdcfr.load(sdcfr.export(run, out=tmp_path / "a.sdcfr"))
    assert (exported.probabilities(SPOTS) == single.probabilities(SPOTS)).all()
    with pytest.raises(sdcfr.UsageError, match=f"and current at {', '.join(map(str, mixture))},"):
        sdcfr.load(f"{run.run}@{min(set(range(1, 30)) - mixture.keys())}")


@pytest.mark.parametrize("stop", [6, 21])
def test_it_resumes_exactly_from_either_checkpoint(tmp_path, stop):
    straight = train_inline(tmp_path / "straight", iterations=24, **BOUNDED)
    for name in ("newest", "older"):
        run = train_inline(tmp_path / name, iterations=stop, **BOUNDED)
        if name == "older":
            Path(run, "checkpoint", f"{stop:06d}", "state.json").write_text("{")
        sdcfr.resume(run, iterations=24, quiet=True)
        played = [sdcfr.load(one).probabilities(SPOTS) for one in (run, straight)]
        assert (played[0] == played[1]).all()
    with pytest.raises(sdcfr.UsageError, match="single.memory cannot change"):
        sdcfr.resume(run, iterations=30, single={"memory": 9})


@pytest.mark.parametrize("lost", ["network", "mixture"])
def test_a_lost_file_is_an_error_and_not_a_thinner_policy(tmp_path, lost):
    run = train_inline(tmp_path, iterations=15, **BOUNDED)
    first = RunFolder(tmp_path).stored("advantage")[0]
    name = f"{first:06d}.safetensors" if lost == "network" else "mixture.json"
    Path(run, "advantage", name).unlink()
    with pytest.raises(sdcfr.UsageError, match="is missing"):
        sdcfr.load(run)
