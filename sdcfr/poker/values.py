"""Value networks as users name them: a file, a run of `holdem_values`, or else those we ship."""

import os
from pathlib import Path

from cfr.poker.values.networks import ValueNetworks, shipped_networks
from chief.run_folder import RunFolder, read_metrics
from games.common.errors import UsageError
from sdcfr.inputs.config import flat_settings, stored_plan
from sdcfr.inputs.players import split_player
from sdcfr.outputs import reserved_file, write_output
from sdcfr.results import ExportResult


def load_values(name: str | os.PathLike[str] | None) -> ValueNetworks:
    if name is None:
        return shipped_networks()
    path = Path(name).expanduser()
    run = Path(str(path).rpartition("@")[0] or path)
    if path.is_dir() or (run.is_dir() and not path.exists()):
        return _of_run(os.fspath(name))
    try:
        return ValueNetworks.decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read the value networks in {path}: {error.strerror}") from None


def export_values(run: str, out: str | os.PathLike[str], overwrite: bool) -> ExportResult:
    if os.fspath(out).lower().endswith(".onnx"):
        raise UsageError("value networks have no ONNX form. Export a file such as my.values")
    networks = _of_run(run)
    with reserved_file(out, overwrite, []) as path:
        write_output(path, content := networks.encode())
    return ExportResult(str(path), ["value networks"], networks.training["iteration"], len(content))


def _of_run(run: str) -> ValueNetworks:
    path, iteration, policy = split_player(run)
    folder = RunFolder.open(path)
    if not (plan := stored_plan(folder.config)).algorithm.method.judge:
        raise UsageError(f"{path} is a player. Value networks come from a run of holdem_values")
    if policy:
        raise UsageError(f"{path} holds value networks, and no policy: leave out :{policy}")
    stored = folder.stored("advantage")
    if (iteration := max(stored, default=1) if iteration is None else iteration) not in stored:
        raise UsageError(f"{path} has not stored iteration {iteration}")
    spec, weights = folder.read("advantage", iteration).networks[0]
    assert spec
    lines = (line for line in read_metrics(folder.metrics) if line["iteration"] == iteration)
    seconds = next((line["seconds"] for line in lines), None)
    training = {"config": flat_settings(plan), "iteration": iteration, "seconds": seconds}
    weights = {name: layer.astype("float32") for name, layer in weights.items()}
    return ValueNetworks(weights, spec.sizes, training)
