"""Short ways to train and to read a run."""

import json
from pathlib import Path

import sdcfr

QUICK = {"advantage.steps": 3, "average.steps": 3, "sampler.traversals": 200, "checkpoint.every": 3}


def train_inline(out, config="kuhn", **overrides):
    limits = {} if "minutes" in overrides else {"iterations": 4}
    settings = {"backend": "inline", "learners": 1} | limits | overrides
    return sdcfr.train(config, out=out, quiet=True, **settings)


def metric(run, name):
    lines = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return {line["iteration"]: line[name] for line in lines if name in line}


def as_arguments(settings):
    return [f"{key}={value}" for key, value in settings.items()]
