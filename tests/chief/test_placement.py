from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.samplers.registry import make_sampler
from chief import placement
from chief.memory_estimate import require_memory
from chief.placement import Node, ShortfallError, lay_out
from chief.settings import RunSettings
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping

GIB = 2**30


@pytest.fixture(autouse=True, scope="module")
def cuda_build():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(placement, "_has_cuda_build", lambda: True)
        yield


def nodes_of(sizes):
    return [Node(str(n), f"10.0.0.{n}", *size, 8 * GIB) for n, size in enumerate(sizes)]


def placed(sizes, learners, shrink=False, **device):
    run = RunSettings(iterations=1, learners=learners, device=device)
    return lay_out(run, nodes_of(sizes), shrink=shrink)


@pytest.mark.parametrize(
    ("learners", "device", "expected", "nccl"),
    [
        ("auto", {}, [4, 8, 2], False),
        (5, {}, [4, 1], False),
        ("auto", {"name": "auto"}, [2, 1], True),
        (2, {"fitting": "cuda"}, [2], True),
        (2, {"inference": "cuda"}, [2], False),
        (6, {"name": "cuda"}, [4, 2], False),
    ],
)
def test_learners_fill_cpus_or_gpus(learners, device, expected, nccl):
    layout = placed([(4, 0), (8, 2), (2, 1)], learners, **device)
    assert (list(layout.by_node.values()), layout.nccl) == (expected, nccl)


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 4)), min_size=1, max_size=5),
    st.integers(1, 60),
    st.sampled_from(["cpu", "cuda"]),
)
def test_no_node_is_asked_for_more_than_it_has(sizes, learners, device):
    room = sum(cpus for cpus, gpus in sizes if gpus or device == "cpu")
    if learners > room:
        with pytest.raises(ShortfallError):
            placed(sizes, learners, name=device)
    if room:
        layout = placed(sizes, learners, shrink=True, name=device)
        assert len(layout.places) == min(learners, room)
        for (node, gpu), count in Counter(layout.places).items():
            assert count <= node.cpus
            assert bool(gpu) == (device == "cuda")
            assert not gpu or count <= node.gpus * int(1 / gpu)  # a share cannot span two GPUs


def test_memory_is_counted_by_node():
    plan = load_plan("fhp", read_mapping({"average.memory": 1e8}))
    sampler = make_sampler(plan.env.build(), plan.algorithm.sampler)
    assert require_memory(plan, sampler, placed([(1, 0)] * 8, "auto")) > 8 * GIB
    with pytest.raises(sdcfr.UsageError, match="node 10.0.0.0, which has 8.0 GiB. Lower average"):
        require_memory(plan, sampler, placed([(7, 0), (1, 0)], "auto"))
