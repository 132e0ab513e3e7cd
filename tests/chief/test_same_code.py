"""Comparing the code on a cluster's nodes with the driver's."""

import configparser
import importlib.util
import shutil
from types import SimpleNamespace

import pytest

from chief.backends.cluster import require_same_code
from chief.placement import ComputeNode
from games.common.errors import UsageError
from tests.support.files import ROOT

_SETUP = configparser.ConfigParser()
_SETUP.read(ROOT / "setup.cfg")
PACKAGES = _SETUP["importlinter"]["root_packages"].split()


@pytest.mark.parametrize("package", PACKAGES)
def test_a_node_is_refused_if_any_package_differs_or_is_missing(package, tmp_path, monkeypatch):
    copy = shutil.copytree(ROOT / package, tmp_path / package, ignore=lambda *_: ["__pycache__"])
    find_spec = importlib.util.find_spec

    def find_on_node(name):
        if name != package:
            return find_spec(name)
        return SimpleNamespace(origin=copy / "__init__.py") if copy.exists() else None

    def on_nodes(_nodes, work):
        with monkeypatch.context() as node:
            node.setattr(importlib.util, "find_spec", find_on_node)
            return [work()]

    layout = SimpleNamespace(by_node={ComputeNode("id", "far", 1, 0): 1})
    backend = SimpleNamespace(layout=layout, on_nodes=on_nodes)
    require_same_code(backend)
    max(copy.rglob("*.py"), key=lambda file: len(file.parts)).write_text("changed = True")
    with pytest.raises(UsageError, match="the node far has another version of sdcfr"):
        require_same_code(backend)
    shutil.rmtree(copy)
    with pytest.raises(UsageError, match="the node far has no sdcfr"):
        require_same_code(backend)
