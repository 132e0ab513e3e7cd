"""`train` and `resume`. Heavy imports wait until needed."""

import os
from collections.abc import Callable
from typing import Any

from games.adapters.waiting import quietly
from games.common.errors import UsageError
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.yaml_source import read_mapping
from sdcfr.results import TrainResult

PathLike = str | os.PathLike[str]


def train(
    config: PathLike | None = None,
    *,
    out: PathLike | None = None,
    quiet: bool = False,
    callback: Callable[[dict[str, float]], object] | None = None,
    **overrides: Any,
) -> TrainResult:
    """Train from a preset's name or a YAML file, showing progress on stderr unless `quiet`.

    Overrides are config keys, nested as dicts: `train("leduc", sampler={"traversals": 8000})`.
    `callback` gets each iteration's metrics, and ends the run by returning True.
    """
    if not isinstance(config, str | os.PathLike | None):
        raise UsageError("config is a preset's name or a file. Pass settings as train(**settings)")
    with quietly(quiet):  # a game may be enumerated, to choose its settings
        plan = load_plan(config, read_mapping(overrides))
    from sdcfr.api.runs import start_run

    return start_run(plan, out, quiet, _checked(callback))[0]


def resume(
    run: PathLike,
    *,
    game: str | None = None,
    network: Networks = None,
    quiet: bool = False,
    callback: Callable[[dict[str, float]], object] | None = None,
    **overrides: Any,
) -> TrainResult:
    """Go on from a run's last checkpoint. `iterations` and `minutes` are totals for the run."""
    from sdcfr.api.runs import resume_run

    given = overrides if game is None else overrides | {"game": game}
    return resume_run(run, read_mapping(given), quiet, network, _checked(callback))[0]


def _checked(callback: Any) -> Any:
    if callback is not None and not callable(callback):
        raise UsageError("callback must be a function, which takes a dict of metrics")
    return callback
