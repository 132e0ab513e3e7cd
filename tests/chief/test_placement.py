from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.samplers.registry import make_sampler
from chief import placement
from chief.estimates import require_memory
from chief.placement import ComputeNode, ShortfallError, lay_out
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
    return [ComputeNode(str(n), f"10.0.0.{n}", *size, 8 * GIB) for n, size in enumerate(sizes)]


def placed(sizes, learners, shrink=False, **device):
    run = RunSettings(iterations=1, learners=learners, device=device)
    return lay_out(run, nodes_of(sizes), shrink=shrink)


@pytest.mark.parametrize(
    ("learners", "device", "by_node", "fitters", "nccl"),
    [
        ("auto", {}, {"0": 4, "1": 8, "2": 2}, 14, False),
        (5, {}, {"0": 4, "1": 1}, 5, False),
        ("auto", {"name": "auto"}, {"0": 4, "1": 8, "2": 2}, 3, True),
        (2, {"fitting": "cuda"}, {"1": 2}, 2, True),
        (4, {"inference": "cuda"}, {"0": 1, "1": 2, "2": 1}, 4, False),
        (6, {"name": "cuda", "shared": True}, {"1": 4, "2": 2}, 6, False),
    ],
)
def test_learners_fill_gpus_and_then_cpus(learners, device, by_node, fitters, nccl):
    layout = placed([(4, 0), (8, 2), (2, 1)], learners, **device)
    assert {node.id: count for node, count in layout.by_node.items()} == by_node
    assert layout.team == (sum(by_node.values()), fitters, nccl)


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 4)), min_size=1, max_size=5),
    st.integers(1, 60),
    st.sampled_from(["cpu", "cuda"]),
    st.booleans(),
)
def test_no_node_is_asked_for_more_than_it_has(sizes, learners, device, shared):
    beside_gpus, room = sum(cpus for cpus, gpus in sizes if gpus), sum(cpus for cpus, _ in sizes)
    if device == "cuda" and (shared or not beside_gpus):
        room = beside_gpus
    if learners > room:
        with pytest.raises(ShortfallError):
            placed(sizes, learners, name=device, shared=shared)
    if room:
        layout = placed(sizes, learners, shrink=True, name=device, shared=shared)
        assert len(layout.places) == min(learners, room)
        assert all(count <= node.cpus for node, count in layout.by_node.items())
        for (node, gpu), count in Counter(layout.places).items():
            assert not gpu or count <= node.gpus * int(1 / gpu)  # a share cannot span two GPUs
        on_gpu = [layout.devices_at(place).fitting == "cuda" for place in layout.places]
        fitters = layout.team.fitters * (device == "cuda")
        assert on_gpu == [rank < fitters for rank in range(len(on_gpu))]
        assert any(on_gpu) == (device == "cuda")


def test_memory_is_counted_by_node():
    plan = load_plan("fhp_heads", read_mapping({"average.memory": 1e8}))
    sampler = make_sampler(plan.env.build(), plan.algorithm.sampler)
    assert require_memory(plan, sampler, placed([(1, 0)] * 8, "auto")) > 8 * GIB
    with pytest.raises(sdcfr.UsageError, match="node 10.0.0.0, which has 8.0 GiB. Lower average"):
        require_memory(plan, sampler, placed([(7, 0), (1, 0)], "auto"))
