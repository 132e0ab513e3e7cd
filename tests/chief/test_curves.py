"""What a run's curves say: each policy's own seconds, and one history across resumes."""

import time
from functools import partial

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer.event_file_writer import EventFileWriter

import sdcfr
from chief import training
from chief.run_folder import read_metrics
from sdcfr.report.page import read_points
from tests.support.runs import QUICK, metric, train_inline
from workers.learner import Learner

OFTEN = QUICK | {"average.every": 1, "eval.every": 1, "eval.share": 1}


@pytest.fixture(autouse=True)
def _evaluated_after_every_iteration(monkeypatch):
    monkeypatch.setattr(training.Evaluation, "offer", offer_and_wait)


def offer_and_wait(self, iteration, average, _elapsed, offer=training.Evaluation.offer):
    offer(self, iteration, average, float("inf"))
    self.collect()


def test_a_policy_is_charged_for_its_own_fit_and_no_other(tmp_path, monkeypatch):
    fits, average, hour = [], Learner.average, 3600
    monkeypatch.setattr(Learner, "average", lambda *given: fits.append(0) or average(*given))
    slow = partial(training.Budget, clock=lambda: time.monotonic() + len(fits) * hour / 2)
    monkeypatch.setattr(training, "Budget", slow)
    sdcfr.resume(train_inline(tmp_path, iterations=2, **OFTEN), iterations=4, quiet=True)
    points = read_points(tmp_path / "metrics.jsonl")
    for policy, hours in (("single", 0), ("current", 0), ("average", 1)):
        found = [(one.iteration, one.seconds // hour) for one in points["exploitability", policy]]
        assert found == [(iteration, hours) for iteration in (1, 2, 3, 4)]


def crashed_and_resumed(path, monkeypatch, **settings):
    """It dies in iteration 6, and goes back to 3."""
    update = Learner.update
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "update", lambda *given: update(*given) if given[2] < 6 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train_inline(path, iterations=7, **settings)
    EventFileWriter(str(path / "tensorboard"), filename_suffix=".mine").close()
    return sdcfr.resume(path, quiet=True)


def test_tensorboard_shows_each_iteration_once(tmp_path, monkeypatch):
    crashed_and_resumed(tmp_path, monkeypatch, **OFTEN)
    sdcfr.resume(tmp_path, iterations=8, quiet=True)
    events = EventAccumulator(str(tmp_path / "tensorboard"), purge_orphaned_data=False).Reload()
    for tag in ("loss/advantage_player_0", "exploitability/single", "exploitability/average"):
        assert [one.step for one in events.Scalars(tag)] == list(range(1, 9))
    assert len(events.Scalars("exploitability_by_second/single")) == 8
    assert len(list(tmp_path.glob("tensorboard/*.mine"))) == 1


@pytest.mark.parametrize("policy", ["single", "average", "current"])
def test_ratings_are_those_of_a_run_that_never_stopped(tmp_path, monkeypatch, policy):
    settings = OFTEN | {"policy": policy, "matchmaker.pool": "uniform", "eval.hands": 100}
    whole = train_inline(tmp_path / "whole", iterations=7, **settings)
    resumed = crashed_and_resumed(tmp_path / "resumed", monkeypatch, **settings)
    for tag in ("rating/mean", "rating/deviation", "winnings_against/@previous"):
        assert metric(resumed, tag) == pytest.approx(metric(whole, tag))
    assert (
        sum("rating/mean" in line for line in read_metrics(tmp_path / "resumed/metrics.jsonl")) == 7
    )


def test_ratings_go_on_where_earlier_versions_were_thinned_out(tmp_path):
    settings = OFTEN | {"eval.rate": True, "eval.hands": 100, "single.memory": 2}
    run = sdcfr.resume(train_inline(tmp_path, iterations=7, **settings), iterations=8, quiet=True)
    assert list(metric(run, "rating/mean")) == list(range(1, 9))
