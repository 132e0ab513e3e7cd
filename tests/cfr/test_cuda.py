"""Training on a real GPU. Without one, all of this is skipped."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import sdcfr
from tests.cfr.test_fitting import Rendezvous
from tests.cfr.values.test_training import TINY
from tests.support.files import ROOT
from tests.support.methods import METHODS, code_of
from tests.support.runs import train_inline
from workers.teams import NcclTeam

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
OWN_NETWORKS = """
import torch
from torch import nn

class Recurrent(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.read, self.write = nn.GRU(1, 16, batch_first=True), nn.Linear(16, actions)

    def forward(self, features):
        return self.write(self.read(features[..., None])[0].mean(dim=1))

class Convolving(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.read = nn.Sequential(nn.Conv1d(1, 32, 3, padding=1), nn.ReLU(), nn.Conv1d(32, 32, 1))
        self.write = nn.Linear(32 * features, actions)

    def forward(self, features):
        return self.write(self.read(features[:, None]).relu().flatten(1))
"""


def test_every_method_and_optimiser_learns_what_the_cpu_does(run):
    status, out, _ = run("check-device", "kuhn")
    assert (status, "agrees with the CPU" in out) == (0, True)


@pytest.mark.parametrize("method", [*METHODS, "values"])
def test_a_resumed_run_ends_as_a_whole_one_and_goes_on_without_a_gpu(method, tmp_path):
    config, settings = ("holdem_values", TINY) if method == "values" else (None, METHODS[method])
    settings, code = settings | {"device": "cuda"}, code_of(method) if config is None else {}
    whole = train_inline(tmp_path / "whole", config, iterations=4, **settings)
    half = train_inline(tmp_path / "half", config, iterations=2, **settings)
    sdcfr.resume(half, iterations=4, quiet=True, **code)
    last = [Path(one.run, "advantage/000004.safetensors").read_bytes() for one in (whole, half)]
    assert last[0] == last[1]
    again = [f"{key}={value}" for key, value in code.items()]
    command = [sys.executable, "-m", "sdcfr", "resume", half.run, "iterations=5", "device=cpu"]
    subprocess.run([*command, *again], env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)


@pytest.mark.parametrize("name", ["Recurrent", "Convolving"])
def test_a_users_network_learns_and_repeats_itself(name, tmp_path):
    (tmp_path / "net.py").write_text(OWN_NETWORKS)
    network = f"{tmp_path}/net.py:{name}"
    settings = {"device": "cuda", "advantage.network": network, "advantage.steps": 30}
    settings |= {"iterations": 30, "advantage.learning_rate": 1e-2, "eval.share": 0}
    first, second = (train_inline(tmp_path / one, **settings) for one in "ab")
    assert first.digest == second.digest
    trained = sdcfr.evaluate(sdcfr.load(f"{first.run}:single", network=[network]))
    assert trained.exploitability < sdcfr.evaluate("uniform", game="kuhn").exploitability / 3


@pytest.mark.parametrize(
    "settings",
    [
        {"device": "cuda", "learners": 1},
        {"device": "auto", "learners": 3},  # with two GPUs or more, they use NCCL
        {"device": "cuda", "device.shared": True, "learners": 2},
        {"device.fitting": "cuda", "learners": 2},
        {"device.inference": "cuda", "learners": 2},
        {"device": "cuda", "learners": 1, "backend": "inline", "algorithm": "mmd"},
        {
            **{"device": "cuda", "learners": 1, "backend": "inline", "policy": "current"},
            "algorithm": f"{ROOT}/experiments/escher.py:Escher",
        },
    ],
    ids=str,
)
def test_training_converges(settings, tmp_path):
    run = sdcfr.train("leduc", out=tmp_path, iterations=25, quiet=True, **settings)
    uniform = sdcfr.evaluate("uniform", game="leduc")
    assert sdcfr.evaluate(run).exploitability < uniform.exploitability / 2


def test_nccl_starts_and_sums():
    """A team of one, as NCCL refuses two members on one GPU."""
    team = NcclTeam(0, 1, "127.0.0.1", Rendezvous())
    team.sum_(numbers := torch.arange(4.0, device="cuda"))
    team.broadcast_(numbers)
    assert numbers.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("learners", [1, 2])
def test_drawn_batches_converge_in_a_larger_game(tmp_path, learners):
    """With two GPUs, two Learners use NCCL."""
    settings = {"device": "cuda", "learners": learners, "advantage.batch": 256}
    run = sdcfr.train("big_leduc", out=tmp_path, iterations=20, quiet=True, **settings)
    uniform = sdcfr.evaluate("uniform", game="big_leduc")
    assert sdcfr.evaluate(run).exploitability < uniform.exploitability / 4
