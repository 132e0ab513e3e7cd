"""Refusing a cluster whose nodes have another sdcfr than the driver, or none."""

import hashlib
import importlib.util
from pathlib import Path

from chief.backends.ray_backend import RayBackend
from games.common.errors import UsageError


def require_same_code(backend: RayBackend) -> None:
    # Ray sends a local function whole, so this one runs where sdcfr is missing too.
    def fingerprint() -> str | None:
        digest = hashlib.sha256()
        # Actors run `sdcfr` too, when a user's game file imports it.
        for package in ("games", "cfr", "arena", "workers", "chief", "sdcfr"):
            spec = importlib.util.find_spec(package)
            if not spec or not spec.origin:
                return None
            for file in sorted(Path(spec.origin).parent.rglob("*.py")):
                digest.update(file.read_bytes())
        return digest.hexdigest()

    nodes, ours = list(backend.layout.by_node), fingerprint()
    for node, theirs in zip(nodes, backend.on_nodes(nodes, fingerprint), strict=True):
        if theirs != ours:
            raise UsageError(
                f"the node {node.host} has {'another version of' if theirs else 'no'} sdcfr."
                " Install the same one on every node, where its Ray is installed"
            )
