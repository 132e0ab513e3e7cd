"""A local Ray that cannot start."""

import psutil
import pytest

from chief.backends.local_ray import local_ray
from chief.placement import local_layout
from chief.settings import RunSettings
from games.errors import TrainingError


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
