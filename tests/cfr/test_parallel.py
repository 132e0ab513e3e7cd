"""Work on threads: its progress, its stop, and the cores and memory that it may use."""

import threading
import time

import pytest

import sdcfr
from cfr import parallel
from cfr.parallel import Threads, usable_cores
from cfr.poker.bounds.range_best_response import RangeBestResponse
from cfr.poker.search import searcher
from games.common import cgroups
from games.common.cgroups import machine_memory


def test_a_stop_ends_the_jobs_that_are_under_way(monkeypatch):
    monkeypatch.setattr(parallel, "_REPORT_SECONDS", 0.01)
    begun, completed, before = [], [], threading.active_count()

    def work(item):
        begun.append(item)
        for _ in range(3000):
            time.sleep(0.01)
        completed.append(item)

    def stop(_task, _finished):
        if len(begun) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(Threads(2, stop).map("waiting", work, range(5)))
    assert (sorted(begun), completed) == ([0, 1], [])
    assert threading.active_count() <= before


def test_a_best_response_to_a_search_states_its_cost_and_progress(monkeypatch):
    policy = sdcfr.load("uniform+river(iterations=1)", game="nl_leduc(stack=4)")
    reports, solves, solve = [], set(), searcher.SolvedRound

    def counted(game, arrival, *rest):
        solves.add((arrival.real.moves, arrival.board))
        return solve(game, arrival, *rest)

    monkeypatch.setattr(searcher, "SolvedRound", counted)
    threads = Threads(1, lambda *report: reports.append(report))
    RangeBestResponse(policy.game).exploitability(policy, threads)
    assert reports[0] == (f"The player must search {len(solves)} subgames", 0)
    assert reports[-1] == ("best response", 1)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/slurm/job_7/step_0",
            {
                "slurm/job_7/memory.max": 2**28,
                "slurm/job_7/step_0/memory.max": "max",
                "slurm/job_8/memory.max": 2**20,
                "slurm/job_7/cpu.max": "150000 100000",
                "slurm/job_7/step_0/cpu.max": "max 100000",
            },
        ),
        (
            "5:cpu,cpuacct:/job_7/step_0\n4:memory:/job_7/step_0\n0::/",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/job_7/memory.limit_in_bytes": 2**28,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100000,
                "cpu/job_7/cpu.cfs_quota_us": 100000,
                "cpu/job_7/cpu.cfs_period_us": 100000,
            },
        ),
        ("0::/hidden/by/a/container", {"memory.max": 2**28, "cpu.max": "50000 100000"}),
    ],
)
def test_the_tightest_control_group_above_a_process_binds(tmp_path, monkeypatch, membership, files):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "_MOUNT", tmp_path)
    assert (machine_memory(), usable_cores()) == (2**28, 1)
