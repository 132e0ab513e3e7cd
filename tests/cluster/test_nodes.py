"""Losing a machine, and what can be wrong with a cluster."""

import json
import shutil
import sys

import pytest

import sdcfr
from tests.support.files import ROOT, TOY_GAMES
from tests.support.lab import lab
from tests.support.runs import QUICK, as_arguments, metric, train_inline


def test_a_run_on_three_nodes_survives_one_that_goes_silent(tmp_path):
    with lab(3, tmp_path) as (head, kept, lost):
        head.start_ray(1)
        kept.start_ray(1, head)
        lost.start_ray(1, head)
        shutil.copy(TOY_GAMES, head.home / "mine.py")
        where = ["address=auto", "learners=3", "iterations=30", "--out", "run"]
        training = head.train("train", "mine.py:SlowWeather", *as_arguments(QUICK), *where)
        training.wait_until((head.home / "run/advantage/000008.safetensors").exists)
        lost.run("ip link set eth0 down")  # unlike a killed process, it closes no connection
        lost.power_off()
        status, result = training.finish()
        assert status == 0, training.log
        assert "Using 3 Learners on 3 nodes" in training.log
        assert "Using 2 Learners on 2 nodes" in training.log
        last = max(metric(head.home / "run", "resident_mib/learner_2"))
        final = (head.home / "run/average/000030.safetensors").read_bytes()
    # The same change of Learners, made by hand.
    by_hand = train_inline(
        tmp_path / "r", f"{TOY_GAMES}:Weather", learners=3, iterations=last, **QUICK
    )
    by_hand = sdcfr.resume(by_hand, game=f"{TOY_GAMES}:Weather", learners=2, iterations=30)
    assert json.loads(result)["decisions"] == by_hand.decisions
    assert final == (tmp_path / "r/average/000030.safetensors").read_bytes()


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """A head with no CPU, a worker with other code, and a machine outside the cluster."""
    with lab(3, tmp_path_factory.mktemp("unused")) as (head, worker, outsider):
        worker.run(f"echo > other.py && mount --bind other.py {ROOT}/cfr/solvers/tabular.py")
        head.start_ray(0)
        worker.start_ray(1, head)
        yield head, outsider


@pytest.mark.parametrize(
    ("on_head", "command", "message"),
    [
        (True, "sdcfr train kuhn address=auto", "10.9.0.2 has another version of sdcfr"),
        (True, "sdcfr train kuhn address=auto cluster.nodes=3 cluster.wait=1", "the cluster has 2"),
        (True, "RAY_AUTH_TOKEN=another sdcfr train kuhn address=auto", "needs its own token"),
        (True, "sdcfr train kuhn address=node1:1234", "no Ray cluster answers"),
        (False, "sdcfr train kuhn address=auto", "found no Ray cluster"),
        (False, "sdcfr train kuhn address=node1:6379 cluster.wait=0", "is not a node of"),
    ],
)
def test_a_cluster_that_cannot_serve_gets_a_message(machines, on_head, command, message):
    status, output = machines[0 if on_head else 1].attempt(command)
    assert status == 2, output
    assert message in output
    assert "Traceback" not in output


def test_a_programs_own_connection_is_used_and_left_open(tmp_path):
    with lab(1, tmp_path) as (machine,):
        machine.start_ray(1)
        (machine.home / "program.py").write_text(
            "import ray, sdcfr\n"
            "ray.init(address='auto')\n"
            "run = sdcfr.train('kuhn', address='auto', iterations=2, eval={'share': 0})\n"
            "print(sdcfr.resume(run, iterations=3).iterations, ray.is_initialized())\n"
        )
        assert "3 True" in machine.run(f"{sys.executable} program.py")


def test_a_disk_that_really_fills_keeps_a_run_that_resumes(tmp_path):
    settings = QUICK | {"iterations": 40, "backend": "inline", "learners": 1}
    with lab(1, tmp_path) as (machine,):
        machine.run("mkdir disk && mount -t tmpfs -o size=1m none disk")
        training = machine.train("train", "leduc", *as_arguments(settings), "--out", "disk/run")
        assert training.finish() == (1, ""), training.log
        assert "No space left on device" in training.log
        assert "Traceback" not in training.log
        machine.run("sdcfr eval disk/run && mount -o remount,size=100m disk")
        result = machine.train("resume", "disk/run").finish()[1]
    assert json.loads(result)["digest"] == train_inline(tmp_path / "r", "leduc", **settings).digest
