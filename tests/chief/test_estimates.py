"""The estimates of memory and disk, against what runs really take."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import sdcfr
from cfr.samplers.branching import BranchingSampler
from cfr.samplers.sampler import Walk
from cfr.samplers.settings import ExternalSettings
from chief import estimates
from chief.plan_check import check_plan
from chief.progress import Progress
from games.game import unreported
from sdcfr.inputs.config import load_plan, stored_plan
from sdcfr.inputs.yaml_source import read_arguments, read_mapping
from sdcfr.terminal.display import Display
from tests.support.references import peak_bytes
from tests.support.runs import as_arguments, train_inline

GIB = 2**30
SLOW = pytest.mark.slow
FEW_STEPS = {"advantage.steps": 2, "average.steps": 2}
BLOCKS = {"sampler": "block", "sampler.traversals": 8}
# The peak that `getrusage` gives for a child starts at its parent's.
TELLING_ITS_PEAK = """
import atexit, sys, sdcfr.cli
atexit.register(lambda: print(open("/proc/self/status").read()))
sdcfr.cli.main(sys.argv[1:])
"""
# Large enough for rows to outweigh what a run allocates anyway.
METHODS = {
    "discounted": (
        "fhp_by_decision",
        FEW_STEPS | {"sampler": "external", "sampler.traversals": 10_000},
    ),
    "linear": ("holdem_6max", FEW_STEPS | {"sampler.traversals": 2000}),
    "outcome": (
        "fhp_by_decision",
        FEW_STEPS | {"sampler": "outcome", "sampler.traversals": 20_000},
    ),
    "range": ("fhp_by_decision", FEW_STEPS | {"sampler.traversals": 40}),
    "heads": ("fhp_heads", FEW_STEPS),
    "blocks": ("holdem", BLOCKS),
    "hedge": ("fhp", BLOCKS),
    "nfsp": ("fhp", FEW_STEPS | {"algorithm": "nfsp", "sampler.traversals": 20_000}),
    "mmd": ("fhp", {"algorithm": "mmd", "sampler.traversals": 20_000, "advantage.steps": 2}),
}


def required(*arguments):
    plan = load_plan(*read_arguments(arguments))
    return check_plan(plan, unreported).local.memory


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr(estimates, "machine_memory", lambda: 8 * GIB)


@pytest.mark.parametrize(
    "arguments",
    [
        ["fhp_heads", "average.memory=1e9"],
        ["fhp", "regret=linear", "regret.memory=1e9"],
        ["holdem_by_decision", "sampler.traversals=1e7"],
        ["fhp_heads", "sampler.traversals=1e6"],
        ["holdem", "regret=linear", "sampler.traversals=1e7", "sampler.frontier=1e7"],
        ["holdem_by_decision", "advantage.batch=1e7"],
        ["holdem_6max", f"average.hidden={[4096] * 16}"],
    ],
    ids=lambda arguments: arguments[-1][:24],
)
def test_a_run_that_cannot_fit_is_refused_by_the_key_to_lower(small_machine, arguments):
    with pytest.raises(sdcfr.UsageError, match=f"has 8.0 GiB. Lower {arguments[-1].split('=')[0]}"):
        required(*arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        *([name] for name in ("fhp", "flop5", "limit_holdem", "holdem", "holdem_6max")),
        ["leduc", "sampler.traversals=1e6"],
        ["fhp_heads", "average.memory=1e9", "iterations=5"],
    ],
    ids=" ".join,
)
def test_presets_and_memories_that_never_fill_fit_a_laptop(small_machine, arguments):
    assert required(*arguments) < 4 * GIB


def test_a_refused_run_leaves_no_folder_behind(small_machine, tmp_path):
    with pytest.raises(sdcfr.UsageError, match="Lower average.memory"):
        sdcfr.train("fhp_heads", out=tmp_path / "run", average={"memory": 1e10})
    assert not (tmp_path / "run").exists()


def test_one_deep_traversal_stays_within_the_frontier():
    game, widest = sdcfr.make_game("holdem(stack=5000,pot_fractions=[0.5,0.75,1],all_in=false)"), []

    def always_calls(keys):
        widest.append(len(keys))
        return np.eye(game.actions, dtype=np.float32)[np.ones(len(keys), int)]

    def walk(frontier):
        sampler = BranchingSampler(game, ExternalSettings(frontier=frontier))
        traversal = Walk(0, 100, always_calls, np.random.default_rng(0))
        widest.clear()
        peak = peak_bytes(lambda: sampler.sample_regrets(traversal, lambda _samples: None))
        return traversal.decisions, max(widest), peak

    whole, split = walk(10**6), walk(50)
    assert whole[0] == split[0] > 10_000
    assert split[1] <= 50 < 2000 < whole[1]
    assert split[2] < whole[2] / 10


@pytest.fixture
def disk_ratio(tmp_path, monkeypatch):
    """Of the size that a run foresees to the size that it comes to."""
    foreseen = []
    monkeypatch.setattr(Display, "foresee", lambda _display, disk: foreseen.append(disk))

    def ratio(config, settings):
        usual = {"iterations": 6, "checkpoint.every": 3, "eval.share": 0}
        train_inline(tmp_path, config, **usual | settings)
        (disk,) = foreseen
        return disk / sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file())

    return ratio


@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("leduc", FEW_STEPS | {"iterations": 30}),
        (
            "leduc",
            FEW_STEPS | {"iterations": 30, "advantage.hidden": [128, 128], "single.memory": 4},
        ),
        ("leduc", FEW_STEPS | {"regret": "linear", "average.every": 1, "learners": 2}),
        ("leduc", {"algorithm": "nfsp", "sampler.traversals": 500}),
        ("leduc", {"algorithm": "mmd", "sampler.traversals": 500}),
        ("nl_leduc", BLOCKS),
    ],
)
def test_a_small_games_disk_is_foreseen_within_a_half(disk_ratio, config, settings):
    assert 0.8 < disk_ratio(config, settings) < 1.5


@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("fights", FEW_STEPS | {"iterations": 20}),
        ("outlaw", FEW_STEPS | {"sampler.traversals": 100}),
        *(
            pytest.param(*case, marks=SLOW)
            for case in (
                *METHODS.values(),
                ("gym:CartPole-v1", FEW_STEPS),
                ("openspiel:liars_dice", FEW_STEPS),
                ("openspiel:connect_four", FEW_STEPS | {"sampler.traversals": 100}),
                ("diplomacy(years=1)", FEW_STEPS | {"sampler.traversals": 4}),
            )
        ),
    ],
)
def test_any_runs_disk_is_foreseen_within_a_factor_of_three(disk_ratio, config, settings):
    assert 0.7 < disk_ratio(config, settings) < 3


def test_minutes_count_as_the_iterations_that_fit_at_the_pace_and_on_the_schedule():
    """After 20 iterations of 0.1 s and a traversing of 0.4 s, which then takes three times that."""
    progress = Progress(iterations=20, seconds=10, traverse_seconds=8, pace=0.5)

    def foreseen(**limit):
        plan = load_plan("leduc", read_mapping(limit | {"sampler.schedule": [[19, 1], [20, 3]]}))
        return estimates.DiskForecast(plan, None, 1).make(progress, [])

    assert foreseen(minutes=(10 + 1000 * 1.3) / 60) == pytest.approx(
        foreseen(iterations=1020), 1e-3
    )


@pytest.mark.parametrize(
    "method",
    [one if one in ("discounted", "hedge") else pytest.param(one, marks=SLOW) for one in METHODS],
)
def test_the_arrays_are_estimated_within_a_factor_of_three(tmp_path, method):
    config, settings = METHODS[method]
    settings = settings | {"iterations": 4, "eval.share": 0}

    def forget_the_start(metrics):  # a public tree reserves far more than it touches
        if metrics["iteration"] == 1:
            tracemalloc.reset_peak()

    train_inline(tmp_path / "first", config, **settings | {"iterations": 1})  # it loads the kernels
    peak = peak_bytes(
        lambda: train_inline(tmp_path / "run", config, callback=forget_the_start, **settings)
    )
    checked = check_plan(stored_plan(tmp_path / "run" / "config.yaml"), unreported)
    parts = estimates.estimate_memory(checked.plan, checked.sampler, learners=1)
    assert 1 / 3 < (parts.total() - parts["learners"]) / peak < 3


@SLOW
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    "settings",
    [{"sampler.traversals": 400}, {"sampler.traversals": 100, "average.batch": 200_000}],
    ids=["rows", "batches"],
)
def test_a_whole_process_is_estimated_within_a_factor_of_two(tmp_path, settings):
    given = FEW_STEPS | settings | {"iterations": 4, "backend": "inline", "learners": 1}
    arguments = ["fhp_by_decision", *as_arguments(given | {"eval.share": 0})]
    command = [
        sys.executable,
        "-c",
        TELLING_ITS_PEAK,
        "train",
        *arguments,
        "--out",
        tmp_path / "run",
    ]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    peak = 1024 * int(status.partition("VmHWM:")[2].split()[0])
    assert 0.7 < required(*arguments) / peak < 2
