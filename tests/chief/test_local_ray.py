"""A local Ray that cannot start, or that starts inside another."""

import json

import psutil
import pytest

import sdcfr
from chief.backends.local_ray import local_ray
from chief.placement import local_layout
from chief.settings import RunSettings
from games.common.errors import TrainingError


def test_a_failed_start_says_why_and_leaves_no_process(tmp_path, monkeypatch):
    import ray  # noqa: F401 - only the node is to get the broken one

    (tmp_path / "ray.py").write_text("raise ImportError('a broken install')")
    monkeypatch.syspath_prepend(tmp_path)
    before = psutil.Process().children()
    with (
        pytest.raises(TrainingError, match=r"(?s)Ray did not start.*a broken install"),
        local_ray(local_layout(RunSettings(iterations=1)), patience=10),
    ):
        pass
    assert psutil.Process().children() == before


@pytest.mark.slow
def test_a_private_ray_takes_nothing_from_the_job_that_it_runs_in(tmp_path, monkeypatch):
    job = {"runtime_env": {"working_dir": "gcs://_ray_pkg_0123456789abcdef.zip"}, "metadata": {}}
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", json.dumps(job))
    settings = {"iterations": 1, "learners": 1, "eval.share": 0, "recovery.retries": 0}
    assert sdcfr.train("kuhn", out=tmp_path / "run", quiet=True, **settings).iterations == 1
