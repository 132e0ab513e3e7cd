import tracemalloc

import numpy as np
import pytest

import sdcfr
from cfr.samplers.branching import BranchingSampler
from cfr.samplers.sampler import Walk
from cfr.samplers.settings import ExternalSettings
from chief import estimates as memory_estimate
from chief.plan_check import check_plan
from games.game import unreported
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_arguments

GIB = 2**30


def required(*arguments):
    plan = load_plan(*read_arguments(arguments))
    return check_plan(plan, unreported).local.memory


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr(memory_estimate, "machine_memory", lambda: 8 * GIB)


@pytest.mark.parametrize(
    "arguments",
    [
        ["fhp", "average.memory=1e9"],
        ["fhp", "regret=linear", "regret.memory=1e9"],
        ["holdem", "sampler.traversals=1e7"],
        ["fhp", "sampler.traversals=1e6"],
        ["holdem", "regret=linear", "sampler.traversals=1e7", "sampler.frontier=1e7"],
        ["holdem", "advantage.batch=1e7"],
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
        ["fhp", "average.memory=1e9", "iterations=5"],
    ],
    ids=" ".join,
)
def test_presets_and_memories_that_never_fill_fit_a_laptop(small_machine, arguments):
    assert required(*arguments) < 4 * GIB


def test_a_refused_run_leaves_no_folder_behind(small_machine, tmp_path):
    with pytest.raises(sdcfr.UsageError, match="Lower average.memory"):
        sdcfr.train("fhp", out=tmp_path / "run", average={"memory": 1e10})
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
        tracemalloc.start()
        sampler.sample_regrets(traversal, lambda _samples: None)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return traversal.decisions, max(widest), peak

    whole, split = walk(10**6), walk(50)
    assert whole[0] == split[0] > 10_000
    assert split[1] <= 50 < 2000 < whole[1]
    assert split[2] < whole[2] / 10
