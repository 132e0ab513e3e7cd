"""Short training runs, and reading what a run logged."""

import json
import tempfile
from pathlib import Path
from typing import Any

import sdcfr
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping
from sdcfr.results import TrainResult

_ITERATIONS_ALONE: dict[str, Any] = {"backend": "inline", "learners": 1, "eval.share": 0}


def logged(run: str, tag: str) -> list[dict[str, float]]:
    lines = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if tag in line]


def iterate(config: str, overrides: dict[str, Any]) -> TrainResult:
    """With no evaluation and next to no average fit."""
    settings = _ITERATIONS_ALONE | overrides
    if load_plan(config, read_mapping(settings)).algorithm.sampler.name != "block":
        settings["average.steps"] = 1
    with tempfile.TemporaryDirectory() as folder:
        return sdcfr.train(config, out=folder, quiet=True, **settings)
