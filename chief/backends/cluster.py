"""Joining a Ray cluster that is already running, finding room on it, and checking its code."""

import hashlib
import importlib.util
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import ray
from ray.exceptions import AuthenticationError

from chief.backends.backend import Backend, Notice
from chief.backends.ray_backend import RayBackend, connect, disconnect, driver_settings
from chief.backends.ray_internals import auto_address, free_resources
from chief.machine import answers
from chief.placement import FIRST_NODE, ComputeNode, Layout, ShortfallError, lay_out
from chief.settings import RunSettings
from games.common.errors import TrainingError, UsageError

_POLL_SECONDS = 0.5
_SETTLE_SECONDS = 120  # Ray takes about a minute to call a silent node dead


@contextmanager
def cluster(run: RunSettings, earlier: Layout | None, notice: Notice) -> Iterator[Backend]:
    """After a loss, `earlier` is the layout that suffered it."""
    with driver_settings(), _connection(run):
        layout = _layout_after(earlier, run) if earlier else _layout(run, notice)
        with closing(RayBackend(layout, run.recovery.patience)) as backend:
            require_same_code(backend)
            yield backend


def survey(run: RunSettings, notice: Notice) -> Layout:
    """Where the Learners would go if the run started now."""
    with driver_settings(), _connection(run):
        return _layout(run, notice)


@contextmanager
def _connection(run: RunSettings) -> Iterator[None]:
    if ray.is_initialized():  # the program's own, which stays
        if run.address != "auto":
            raise UsageError("this process is already connected to Ray: set address=auto")
        yield
        return
    address = _find(run.address)
    with tempfile.TemporaryDirectory() as empty:
        try:
            _connect(address, empty, time.monotonic() + run.cluster.wait)
            yield
        finally:
            disconnect()


def _find(asked: str) -> str:
    """Ray itself would try a dead address for minutes."""
    address = auto_address() if asked == "auto" else asked
    if not address:
        raise UsageError(
            "address=auto found no Ray cluster on this machine. Start one with `ray up`,"
            " `sdcfr slurm` or `ray start`, or set address=local"
        )
    if not answers(address):
        raise UsageError(f"no Ray cluster answers at {address}. Start it, or set address=local")
    return address


def _connect(address: str, empty_folder: str, deadline: float) -> None:
    while True:
        try:
            return connect(address, empty_folder)
        except AuthenticationError:
            raise UsageError(
                f"the Ray cluster at {address} needs its own token, in ~/.ray/auth_token or"
                " RAY_AUTH_TOKEN"
            ) from None
        except ConnectionError:
            if time.monotonic() > deadline:
                raise UsageError(
                    f"this machine is not a node of a Ray cluster at {address}. Run the command on"
                    " one that is, best the head"
                ) from None
        time.sleep(_POLL_SECONDS)  # its node may be starting


def _layout(run: RunSettings, notice: Notice) -> Layout:
    deadline, said = time.monotonic() + run.cluster.wait, ""
    while True:
        try:
            if len(nodes := _nodes(run)) < run.cluster.nodes:
                raise ShortfallError(
                    f"cluster.nodes is {run.cluster.nodes}, and the cluster has {len(nodes)}"
                )
            return lay_out(run, nodes)
        except ShortfallError as error:
            if (left := deadline - time.monotonic()) <= 0:
                raise UsageError(f"{error}. Ask for less, or raise cluster.wait") from None
            if not said:
                notice(said := f"Waiting up to {left:.0f} seconds: {error}.")
        time.sleep(_POLL_SECONDS)


def _layout_after(earlier: Layout, run: RunSettings) -> Layout:
    """Wait until each of the earlier nodes has given its share back, or is known to be dead."""
    used = {node.id: (count, min(count, node.gpus)) for node, count in earlier.by_node.items()}
    deadline, on_gpu = time.monotonic() + _SETTLE_SECONDS, "cuda" in earlier.devices

    def has_given_back(node: ComputeNode) -> bool:
        cpus, gpus = used.get(node.id, (0, 0))
        return node.cpus >= cpus and (node.gpus >= gpus or not on_gpu)

    while not all(map(has_given_back, nodes := _nodes(run))) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    try:
        return lay_out(run, nodes, shrink=True)
    except ShortfallError as error:
        raise TrainingError(f"the nodes that are left cannot go on: {error}") from None


def _nodes(run: RunSettings) -> list[ComputeNode]:
    """This one first, so that the Learner that sends the networks sits beside the Chief."""
    available = free_resources()
    here = os.environ.get(FIRST_NODE) or ray.get_runtime_context().get_node_id()
    nodes = []
    for entry in (entry for entry in ray.nodes() if entry["Alive"]):
        total = entry["Resources"]
        free = available.get(entry["NodeID"], total)  # a new node has not reported yet
        memory = int(total.get("memory", 0) + total.get("object_store_memory", 0))
        counts = int(free.get("CPU", 0)), int(free.get("GPU", 0)) if run.device.may_use_gpu else 0
        nodes.append(ComputeNode(entry["NodeID"], entry["NodeManagerAddress"], *counts, memory))
    return sorted(nodes, key=lambda node: (node.id != here, -node.cpus, node.host))


def require_same_code(backend: RayBackend) -> None:
    """Refuses a cluster whose nodes have another sdcfr than the driver, or none."""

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
