"""The GPU's code path, on a pretended device. test_cuda.py has what needs a real one."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import islice, product

import numpy as np
import pytest
import torch

import sdcfr
from cfr.algorithms.settings import AlgorithmSettings, Devices
from cfr.fitting import fit as fitting
from cfr.fitting import minibatches
from cfr.fitting.minibatches import Minibatches
from cfr.fitting.optimizers import Adam, Soap
from cfr.networks.building import choose_spec, make_row_network
from sdcfr.api import device_check
from sdcfr.api.device_check import compare
from sdcfr.inputs.config import dump_plan, load_plan, stored_plan
from sdcfr.inputs.game_spec import parse_game
from sdcfr.inputs.yaml_source import read_mapping
from tests.cfr.test_fitting import LEDUC, Rendezvous, noise, on_a_team
from tests.support.methods import plan_of
from tests.support.pretend_gpu import DEVICE, PretendGpu
from tests.support.runs import train_inline
from workers.learner import Learner
from workers.settings import TeamShape

FIT = {"hidden": [8], "steps": 3, "batch": 10**5, "learning_rate": 1e-3}
DRAWN = FIT | {"steps": 32, "batch": 16, "optimizer": "sgd", "learning_rate": 0.02}
CROSS_ENTROPY = {"loss": "cross_entropy"}
EPISODES = {"name": "outcome", "traversals": 60, "baseline": DRAWN}
BLOCKS, TOWERS = {"name": "block", "traversals": 8}, {"hidden": [8, 4], "learning_rate": 1e-3}
POOLS, SOFTMAX, PRODUCTS = "searchsorted", "_softmax", {"mm", "addmm", "bmm", "linear", "matmul"}
# A game, settings, and operations that only a device's own path has.
METHODS = {
    "ridge": ("kuhn", {"advantage": FIT | {"ridge": 0.1, "clip": 1}, "average": FIT}, set()),
    "pools": ("leduc", {"advantage": DRAWN, "average": DRAWN | CROSS_ENTROPY}, {POOLS, SOFTMAX}),
    "cards": (
        "nl_leduc(encoder=cards)",
        {
            "regret": {"name": "linear"},
            "advantage": FIT | {"start": "scratch", "optimizer": "sgd"},
            "average": FIT | CROSS_ENTROPY | {"optimizer": "sgd"},
        },
        {SOFTMAX},
    ),
    "outcome": ("leduc", {"sampler": EPISODES, "advantage": DRAWN, "average": DRAWN}, {POOLS}),
    "soap": ("leduc", {"advantage": FIT | {"optimizer": "soap"}, "average": FIT}, set()),
    "heads": (
        "nl_leduc(stack=5)",
        {
            "sampler": {"name": "range", "heads": True},
            "advantage": FIT | {"optimizer": "rotated_adam", "slack": 0.3},
            "average": FIT | CROSS_ENTROPY,
        },
        set(),
    ),
    "blocks": (
        "nl_leduc(stack=5)",
        {"sampler": BLOCKS, "advantage": TOWERS, "average": TOWERS},
        set(),
    ),
    "hedge": (
        "nl_leduc(stack=5)",
        {"sampler": BLOCKS | {"temperature": 0.01}, "advantage": TOWERS},
        set(),
    ),
    "nfsp": (
        "leduc",
        {
            "algorithm": {"name": "nfsp", "anticipation": 0.5},
            "sampler": {"name": "outcome", "traversals": 60},
            "advantage": DRAWN,
            "average": DRAWN | CROSS_ENTROPY,
        },
        {POOLS, SOFTMAX},
    ),
    "mmd": (
        "leduc",
        {"algorithm": {"name": "mmd"}, "sampler": EPISODES, "advantage": FIT | {"batch": 16}},
        {POOLS},
    ),
}
BOTH = (DEVICE, DEVICE)


def flat(network):
    return np.concatenate([values.ravel() for values in network.weights.values()])


def trained(method, devices):
    """The Learner, how far its advantage network has moved, and its average network."""
    game, settings, _ = METHODS[method]
    settings = AlgorithmSettings(**{"sampler": {"traversals": 40}} | settings)
    learner = Learner(parse_game(game), settings, 0, devices)
    first = flat(learner.algorithm.current(0))
    for iteration in (1, 2):
        for player in (0, 1):
            learner.update(player, iteration)
    moved = flat(learner.update(0, 3).fit.network) - first
    return learner, moved, flat(learner.average(0, 3, 32).network)


def test_the_pretended_device_is_as_strict_as_a_real_one():
    with PretendGpu():
        held = torch.ones(3, device=DEVICE)
        with pytest.raises(AssertionError, match="two devices"):
            held + torch.ones(3)
        with pytest.raises((TypeError, RuntimeError)):
            held.numpy()


@pytest.mark.parametrize(
    ("method", "devices"),
    [
        *((method, BOTH) for method in METHODS),
        *product(["ridge", "pools", "cards", "heads"], [("cpu", DEVICE), (DEVICE, "cpu")]),
    ],
    ids=str,
)
def test_another_device_does_the_work_and_learns_what_the_cpu_does(method, devices):
    """Draws by weight pick the same rows on both."""
    reference, expected, expected_average = trained(method, Devices())
    with PretendGpu() as gpu:
        learner, moved, average = trained(method, Devices(*devices))
        learner.restore(0, 2, [reference.algorithm.snapshot(0)])
        assert learner.snapshot(0) == reference.snapshot(0)
    assert np.linalg.norm(moved - expected) < 1e-3 * np.linalg.norm(expected)
    assert average == pytest.approx(expected_average, abs=1e-4)
    assert PRODUCTS & gpu.on_device.keys()
    assert bool(PRODUCTS & gpu.on_host.keys()) == ("cpu" in devices)
    if devices[1] == DEVICE:
        assert METHODS[method][2] <= gpu.on_device.keys()


def test_a_devices_softmax_is_over_the_legal_actions():
    with PretendGpu():
        network = make_row_network(LEDUC, choose_spec(LEDUC, None, (2,), softmax=True), DEVICE)
        logits = torch.tensor([[1.0, 3, 4], [900, 1, 3]]).log().to(DEVICE)
        weights = torch.tensor([[2.0, 2, 2], [0, 1, 1]]).to(DEVICE)
        found = network.predictions(logits, logits, weights).cpu().numpy()
    assert found == pytest.approx(np.array([[1 / 8, 3 / 8, 1 / 2], [0, 1 / 4, 3 / 4]]))


@pytest.mark.parametrize("by_weight", [True, False])
@pytest.mark.parametrize(("pool", "uploads"), [(1000, 6), (64, 6 * 100)])
def test_batches_drawn_on_the_device_stand_for_all_rows(monkeypatch, by_weight, pool, uploads):
    rows = noise(LEDUC, 200)
    monkeypatch.setattr(minibatches, "_POOL_BYTES", 4 * LEDUC.feature_size * pool)
    source = Minibatches(
        LEDUC, rows, 1, 1, by_weight, torch.device(DEVICE), np.random.default_rng(0)
    )

    def moments(batch):
        return ((batch.weights * (1 + batch.targets)).T @ batch.inputs).cpu()

    with PretendGpu() as gpu:
        mean = sum(map(moments, islice(source.drawn(32, 200), 200))) / 200
        assert gpu.uploads == uploads
        exact = moments(next(source.whole()))
    assert (mean - exact).norm() < 0.05 * exact.norm()


def test_learners_that_share_a_gpu_add_up_through_the_host():
    def work(team):
        with PretendGpu():
            summed, first = (torch.full((3,), team.rank + 1.0, device=DEVICE) for _ in range(2))
            team.sum_(summed)
            team.broadcast_(first)
            return summed.cpu().tolist(), first.cpu().tolist()

    assert on_a_team(2, work) == [([3] * 3, [1] * 3)] * 2


def team_trained(settings, size, fitters, device):
    rendezvous, shape = Rendezvous(), TeamShape(size, fitters, nccl=False)

    def member(rank):
        devices = Devices(device, device) if rank < fitters else Devices()
        learner = Learner(parse_game("nl_leduc(stack=5)"), settings, 0, devices)
        with PretendGpu() if DEVICE in devices else nullcontext():
            learner.join(rank, "127.0.0.1", rendezvous, shape)
            reports = [learner.update(player, t) for t in (1, 2) for player in (0, 1)]
            average = learner.average(0, 2, 3).network
            networks = [learner.algorithm.current(1), *[average] * (rank == 0)]
        assert all(report.decisions for report in reports)
        return list(map(flat, networks))

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(member, range(size)))


@pytest.mark.parametrize("fitters", [1, 2])
@pytest.mark.parametrize(
    "settings",
    [
        {"sampler": {"traversals": 900}},
        {"sampler": {"traversals": 90, "merge_rows": False}, "regret": {"name": "linear"}},
        {"sampler": {"name": "block", "traversals": 8}},
    ],
)
def test_cores_that_only_traverse_give_what_a_team_of_equals_learns(settings, fitters, monkeypatch):
    plain, fitted_by = FIT | {"optimizer": "sgd"}, []
    settings = AlgorithmSettings(**settings, advantage=plain, average=plain)
    expected = team_trained(settings, 3, 3, "cpu")[0]
    descend = fitting.Fitter._descend
    monkeypatch.setattr(
        fitting.Fitter,
        "_descend",
        lambda one, *rest: fitted_by.append(one.network.device.type) or descend(one, *rest),
    )
    first, *others = team_trained(settings, 3, fitters, DEVICE)
    assert np.concatenate(first) == pytest.approx(np.concatenate(expected), abs=1e-5)
    assert all((other[0] == first[0]).all() for other in others)
    assert "cpu" not in fitted_by


def test_the_check_passes_a_sound_device_and_catches_a_faulty_one(monkeypatch):
    plan = load_plan("kuhn")
    with PretendGpu():
        sound = compare(plan, Devices(DEVICE, DEVICE))
        monkeypatch.setattr(Minibatches, "_up", lambda self, tensor: skewed(tensor, self.device))
        monkeypatch.setattr(device_check, "_TRIALS", {"sgd": device_check._TRIALS["sgd"]})
        faulty = compare(plan, Devices(DEVICE, DEVICE))
    assert (sound.agrees, faulty.agrees) == (True, False)


@pytest.mark.parametrize("trial", [name for name in device_check._TRIALS if name != "sgd"])
def test_the_check_catches_optimisers_that_step_backwards(trial, monkeypatch):
    adam, soap = Adam.__call__, Soap.step

    def signed(rate, gradient):
        return -rate if gradient.device.type == DEVICE else rate

    monkeypatch.setattr(Adam, "__call__", lambda it, up, rate: adam(it, up, signed(rate, up)))
    monkeypatch.setattr(Soap, "step", lambda it, up, rate, n: soap(it, up, signed(rate, up[0]), n))
    with PretendGpu():
        assert device_check.update_error(trial, Devices(*BOTH)) > 0.1


def test_a_users_network_runs_without_cudnn_on_a_device(tmp_path):
    source = """
import torch

class Net(torch.nn.Linear):
    def forward(self, features):
        assert features.is_cpu == torch.backends.cudnn.enabled
        return super().forward(features)
"""
    (tmp_path / "net.py").write_text(source)
    plan = load_plan("kuhn", read_mapping({"advantage.network": f"{tmp_path}/net.py:Net"}))
    with PretendGpu():
        Learner(plan.env, plan.algorithm, 0, Devices(*BOTH)).update(0, 1)
    assert torch.backends.cudnn.enabled


@pytest.mark.parametrize("method", ["block", "hedge", "nfsp", "mmd", "own_algorithm"])
def test_no_gpu_is_reserved_for_inference_that_a_method_cannot_do_apart(method, tmp_path):
    with pytest.raises(sdcfr.UsageError, match="device.inference is not read by"):
        plan_of(method, **{"device.inference": "cuda"})
    plan = plan_of(method, **{"device": "cuda", "device.fitting": "cpu"})
    assert not plan.run.device.may_use_gpu
    stored = tmp_path / "config.yaml"
    stored.write_text(dump_plan(plan).replace("inference: null", "inference: cuda"))
    assert not stored_plan(stored).run.device.may_use_gpu


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_auto_leaves_a_gpu_that_is_counted_and_cannot_compute(tmp_path, monkeypatch):
    expected = train_inline(tmp_path / "cpu").digest
    monkeypatch.setattr("chief.placement._has_cuda_build", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert train_inline(tmp_path / "auto", device="auto").digest == expected
    with pytest.raises(sdcfr.UsageError, match="cannot use the GPU.*set device=cpu"):
        train_inline(tmp_path / "cuda", device="cuda")


def skewed(tensor, device):
    return tensor.to(device) * (1.1 if device.type == DEVICE else 1)


def test_the_check_is_a_command(run):
    status, out, _ = run("check-device", "kuhn", "device=cpu", "--json")
    assert (status, json.loads(out)["difference"]) == (0, 0)
    assert "cpu agrees with the CPU" in run("check-device", "kuhn", "device=cpu")[1]
    if not torch.cuda.is_available():
        assert run("check-device", "kuhn")[0] == 2


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_without_a_gpu_auto_is_the_cpu_and_cuda_is_refused(tmp_path):
    assert train_inline(tmp_path / "a", device="auto").digest == train_inline(tmp_path / "b").digest
    for asked in ({"device": "cuda"}, {"device.fitting": "CUDA"}):
        with pytest.raises(sdcfr.UsageError, match="et device=cpu"):
            train_inline(tmp_path / "c", **asked)
    assert not (tmp_path / "c").exists()


def test_a_run_from_a_gpu_loads_and_resumes_anywhere(tmp_path):
    train_inline(tmp_path)
    config = tmp_path / "config.yaml"
    config.write_text(config.read_text().replace("name: cpu", "name: cuda"))
    assert "cuda" in config.read_text()
    assert sdcfr.load(tmp_path).iteration == 4
    assert sdcfr.resume(tmp_path, iterations=5, device="cpu", quiet=True).iterations == 5
