"""Each patch is still needed and still works. No Ray is started, and nothing is sent."""

import inspect
import re
import subprocess
import sys
from types import SimpleNamespace

from ray._private import ray_constants, services, state, worker
from ray._private.runtime_env import uv_runtime_env_hook
from ray.core.generated import gcs_pb2

from chief.backends import ray_internals
from tests.support.files import ROOT


def test_no_other_file_uses_rays_private_names_or_patches():
    private = re.compile(r"\bray\._|from ray import _|unittest")
    users = [file.name for file in ROOT.glob("chief/**/*.py") if private.search(file.read_text())]
    assert users == ["ray_internals.py"]


def test_a_ray_that_was_imported_first_keeps_a_loopback_address(monkeypatch):
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda _address: "192.0.2.1")
    assert services.canonicalize_bootstrap_address("127.0.0.1:6379") == "192.0.2.1:6379"
    with ray_internals.loopback_kept():
        assert services.canonicalize_bootstrap_address("127.0.0.1:6379") == "127.0.0.1:6379"


def test_uv_run_gives_the_actors_no_new_environment(monkeypatch):
    monkeypatch.setattr(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", True)
    monkeypatch.setattr(uv_runtime_env_hook, "_get_uv_run_cmdline", lambda: ["uv", "run", "sdcfr"])
    monkeypatch.setattr(uv_runtime_env_hook, "hook", lambda _given: {"py_executable": "uv run"})
    assert worker._maybe_modify_runtime_env(None, False) == {"py_executable": "uv run"}
    with ray_internals.uv_ignored():
        assert worker._maybe_modify_runtime_env(None, False) is None


def test_the_thread_that_prints_errors_is_silenced():
    assert "target=listen_error_messages" in inspect.getsource(worker.connect)
    assert "print_to_stdstream" in inspect.getsource(worker.listen_error_messages)
    with ray_internals.errors_unprinted():
        assert not inspect.isfunction(worker.listen_error_messages)


def test_a_new_token_replaces_the_one_that_ray_has_read():
    """In a process of its own, as Ray also reads the mode only once."""
    code = """
import os
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="theirs")
from chief.backends.ray_internals import AuthenticationTokenLoader, token_read_afresh
def show(token):
    os.environ["RAY_AUTH_TOKEN"] = token
    print(AuthenticationTokenLoader.instance().get_raw_token())
show("theirs")
show("unread")
with token_read_afresh():
    show("ours")
show("theirs")
"""
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert shown.split() == ["theirs", "theirs", "ours", "theirs"]


def test_auto_is_the_address_that_ray_would_join(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "192.0.2.1:6379")
    assert ray_internals.auto_address() == "192.0.2.1:6379"
    monkeypatch.setenv("RAY_ADDRESS", "192.0.2.1")
    assert ray_internals.auto_address() is None


def test_free_resources_come_by_node(monkeypatch):
    message = gcs_pb2.AvailableResources(node_id=b"\x01", resources_available={"CPU": 3})
    gcs = SimpleNamespace(get_all_available_resources=lambda: [message.SerializeToString()])
    monkeypatch.setattr(state.state, "_connect_and_get_accessor", lambda: gcs)
    assert ray_internals.free_resources() == {"01": {"CPU": 3}}
