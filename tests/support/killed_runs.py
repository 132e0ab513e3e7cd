"""Kills runs with SIGKILL and resumes them. Forking from one warm process makes that quick."""

import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import sdcfr
from tests.support.files import ROOT
from tests.support.runs import metric, train_inline

# Memories that overflow, so that what they have seen matters too.
SETTINGS = {
    "iterations": 8,
    "learners": 2,
    "checkpoint.every": 2,
    "sampler.traversals": 300,
    "advantage.steps": 3,
    "average": {"steps": 3, "every": 3, "memory": 300},
    "eval.share": 0,
}
RULES = {
    "discounted": {"regret": "discounted"},
    "linear": {"regret": {"name": "linear", "memory": 300}},
}
WRITES = 35  # after the folder is made, and fewer than a run has


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def arm(kind, moment):
    write, replace, calls = Path.write_bytes, Path.replace, count()

    def write_half(path, content):
        if next(calls) == 3 + moment:
            die(write(path, content[: len(content) // 2]))
        return write(path, content)

    def replace_and_go_on(path, target):
        replace(path, target)
        if next(calls) == 3 + moment:
            if kind == "just after a write":
                die()
            threading.Timer(random.Random(moment).random() / 100, die).start()

    if kind == "in mid-write":
        Path.write_bytes = write_half
    else:
        Path.replace = replace_and_go_on


def in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


def outcome(run, rule, kill):
    def train():
        if kill:
            arm(*kill)
        train_inline(run, "leduc", **SETTINGS, **RULES[rule])

    def resume():
        result = sdcfr.resume(run, quiet=True)
        files = sorted(str(file.relative_to(run)) for file in run.glob("a*/*"))
        lines = len((run / "metrics.jsonl").read_text().splitlines())
        facts = [
            result.digest,
            result.decisions,
            files,
            lines,
            metric(run, "loss/advantage_player_1"),
        ]
        run.with_suffix(".json").write_text(json.dumps(facts))

    statuses = in_a_child(train), in_a_child(resume)
    assert statuses == (-signal.SIGKILL if kill else 0, 0), (kill, statuses)
    return json.loads(run.with_suffix(".json").read_text())


def kill_and_resume(folder, moments):
    """For each regret rule, what a whole run ends with, and then what each killed one does."""
    result = subprocess.run(
        [sys.executable, "-m", "tests.support.killed_runs", folder, str(moments)],
        cwd=ROOT,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},  # torch cannot fork beside a GPU
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return [json.loads(result.stdout)[rule] for rule in RULES]


def main(folder, moments):
    rng, results = random.Random(0), {}
    for rule in RULES:
        train_inline(folder / f"warm-{rule}", "leduc", **SETTINGS | RULES[rule] | {"learners": 1})
        kinds = ["in mid-write", "just after a write", "a random time later"] * 7
        kills = [None, *zip(kinds, rng.sample(range(WRITES - 3), moments), strict=False)]
        results[rule] = [outcome(folder / f"{rule}{n}", rule, kill) for n, kill in enumerate(kills)]
    print(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
