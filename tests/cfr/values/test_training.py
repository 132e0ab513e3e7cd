"""`train holdem_values` on a small deck."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.algorithms.settings import Devices
from cfr.algorithms.snapshot import Snapshot
from cfr.poker.values import networks
from cfr.poker.values.networks import SHIPPED, Stage, ValueNetworks, shipped_networks
from cfr.poker.values.training.memory import SpotMemory, as_samples
from cfr.poker.values.training.spots import row_width
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping
from tests.cfr.test_fitting import Rendezvous
from tests.support.pretend_gpu import DEVICE, PretendGpu
from tests.support.runs import as_arguments, metric, train_inline
from tests.support.spots import SPOTS
from workers.learner import Learner
from workers.settings import TeamShape

SMALL = {"game.ranks": 5, "algorithm.hands": 16, "algorithm.hidden": [24, 12]}
SMALL |= {"algorithm.range_hidden": [16], "algorithm.held_out": 12}
TINY = SMALL | {"algorithm.spots": 0.1, "algorithm.steps": 2, "eval.share": 0}


def train(out, **settings):
    return train_inline(out, "holdem_values", **TINY | settings)


def test_on_ray_it_learns_and_is_judged_and_exported(run):
    settings = SMALL | {
        "algorithm.spots": 5,
        "algorithm.steps": 50,
        "algorithm.learning_rate": 5e-3,
    }
    settings |= {"iterations": 3, "learners": 2, "eval.every": 1}
    status, summary, _ = run("train", "holdem_values", *as_arguments(settings), "--out", "run")
    assert (status, "locked loss on flops" in summary) == (0, True)
    for name in ("error/turn", "error/before_river"):
        curve = metric("run", name)
        assert curve[3] < 0.8 * curve[1], name
    assert 0 < metric("run", "locked_loss/turns")[3] < 0.5  # on one spot, so it need not fall
    assert all(metric("run", f"fresh_error/{stage.label}") for stage in Stage)

    status, out, _ = run("export", "run@2", "--out", "my.values", "--json")
    assert (status, json.loads(out)["iteration"]) == (0, 2)
    with open("my.values", "rb") as file:
        exported = ValueNetworks.decode(file.read(), "")
    assert (exported.deck["ranks"], exported.training["config"]["seed"]) == (5, 0)
    for values in ("my.values", "run"):
        status, _, error = run(
            "solve", SPOTS / "turn.yaml", "--fast", "--values", values, "--out", "x"
        )
        assert (status, "for 5 ranks in 4 suits" in error) == (2, True)
    for command in (["eval"], ["query"], ["report"], ["match", "uniform"]):
        status, _, error = run(*command, "run")
        assert (status, "holds value networks, and is no player" in error) == (2, True)


@pytest.mark.parametrize("learners", [1, 2])
def test_it_resumes_exactly(tmp_path, learners):
    settings = {"learners": learners, "algorithm.memory": 20, "average.every": 1}
    whole = train(tmp_path / "whole", iterations=2, **settings)
    half = train(tmp_path / "half", iterations=1, **settings)
    assert sdcfr.resume(half, iterations=2, quiet=True).digest == whole.digest
    assert sdcfr.resume(half, iterations=3, learners=3 - learners, quiet=True).iterations == 3
    for key in ("hands", "hidden", "range_hidden"):
        with pytest.raises(sdcfr.UsageError, match=f"algorithm.{key} cannot change"):
            sdcfr.resume(half, iterations=4, algorithm={key: 9 if key == "hands" else [9, 9]})


def test_a_learner_with_a_gpu_fits_what_the_others_solve():
    plan, rendezvous = load_plan("holdem_values", read_mapping(TINY)), Rendezvous()

    def member(rank):
        learner = Learner(
            plan.env, plan.algorithm, 0, Devices() if rank else Devices(DEVICE, DEVICE)
        )
        with nullcontext() if rank else PretendGpu():
            learner.join(rank, "127.0.0.1", rendezvous, TeamShape(2, 1, nccl=False))
            learner.update(0, 1)
            learner.restore(0, 1, [Snapshot.decode(learner.snapshot(0))])
            return learner.update(0, 2), learner.algorithm.current(0).weights["ranges1"]

    with ThreadPoolExecutor(2) as pool:
        (fitter, fitted), (solver, received) = pool.map(member, range(2))
    assert (fitter.traversals, solver.traversals > 0) == (0, True)
    assert fitted.any()
    assert np.array_equal(fitted, received)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"game.stack": 20}, "only ranks and suits may change"),
        ({"game": "leduc"}, "must be holdem"),
        ({"game.ranks": 3}, "cards or more"),
        ({"sampler.traversals": 9}, "is not read by the chain of value networks"),
        ({"eval.method": "lbr"}, "needs eval.method=locked"),
        ({"matchmaker.pool": ["uniform"]}, "needs matchmaker=self_play"),
    ],
)
def test_what_it_would_not_read_is_refused(tmp_path, settings, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        train_inline(tmp_path, "holdem_values", **settings)


@given(st.lists(st.integers(0, 9), max_size=6), st.integers(1, 12))
def test_a_memory_keeps_the_newest_spots_and_half_of_those_that_go_stale(counts, capacity):
    width, memory, number = row_width(1), SpotMemory(capacity, row_width(1), "cpu"), 0
    for count in counts:
        rows = np.arange(number, number := number + count, dtype=np.float16)[:, None].repeat(
            width, 1
        )
        memory.add(as_samples([(Stage.TURN, rows), (Stage.FLOP, rows)], width))
    kept = memory.contents()
    for stage, wanted in ((Stage.TURN, number), (Stage.FLOP, sum((n + 1) // 2 for n in counts))):
        numbers = kept.values[kept.keys[:, 0] == stage].view(np.float16)[:, 0]
        assert numbers.tolist() == list(range(number - min(wanted, capacity), number))


def test_the_shipped_file_is_small_and_says_how_it_was_made():
    assert SHIPPED.stat().st_size < 3e6
    assert {"seed", "learners", "algorithm.hidden"} <= shipped_networks().training["config"].keys()


def test_a_file_that_is_damaged_or_newer_is_refused(monkeypatch):
    content = SHIPPED.read_bytes()
    flipped = content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]
    with monkeypatch.context() as patch:
        patch.setattr(networks, "FORMAT", 2)
        newer = shipped_networks().encode()
    for bad, message in [
        (flipped, "checksum"),
        (content[:-9], "cut short"),
        (b"board: Ks9h4d", "not a file of value networks"),
        (newer, "Upgrade sdcfr"),
    ]:
        with pytest.raises(sdcfr.UsageError, match=message):
            ValueNetworks.decode(bad, "my.values")
