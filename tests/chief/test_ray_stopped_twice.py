"""One run on real Ray: killed, resumed, and asked to stop. Starts are slow, so the tests share two.

Both are the product's own local start-up.
"""

import os
import re
import shutil
import signal
from ipaddress import ip_address
from types import SimpleNamespace

import psutil
import pytest

import sdcfr
from tests.support.processes import SDCFR, running
from tests.support.runs import as_arguments, metric, train_inline

# The game is large enough for the Learners to split their minibatches.
GAME = "big_leduc"
SETTINGS = {"learners": 2, "advantage.steps": 3, "average.steps": 3, "sampler.traversals": 500}
SETTINGS |= {"checkpoint.every": 2, "average.every": 1}
STRACE = ["strace", "-fqq", "--seccomp-bpf", "-s0", "-o", "trace"]
STRACE += ["-e", "trace=bind,connect,sendto,sendmsg,sendmmsg"]
STRACE += ["-DD"]  # it runs apart, so that the command is our child and signals miss the tracer
TRACED = shutil.which("strace")


def is_loopback(text):
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def stored(run, iteration):
    return (run / f"advantage/{iteration:06d}.safetensors").exists()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stopped")
    (folder / "games.py").write_text("raise SystemExit")  # it must not hide ours from the actors
    return folder / "run"


@pytest.fixture(scope="module")
def killed(run):
    train = [SDCFR, "train", GAME, *as_arguments(SETTINGS), "eval.share=0", "--out", "run"]
    with running(train, run.parent) as command:
        command.wait_until(lambda: stored(run, 3))
        home = command.home()
        command.process.kill()
        status, _, _ = command.finish(grace=30)  # left alone, Ray's agents would stay a minute
    checkpoint = max(int(path.name) for path in run.glob("checkpoint/[0-9]*[0-9]"))
    return SimpleNamespace(status=status, home=home, checkpoint=checkpoint)


@pytest.fixture(scope="module")
def resumed(run, killed):
    resume = [SDCFR, "resume", "run", "eval.share=1"]
    with running([*STRACE, *resume] if TRACED else resume, run.parent) as command:
        command.wait_until(lambda: "exploitability/average" in (run / "metrics.jsonl").read_text())
        command.wait_until(lambda: stored(run, killed.checkpoint + 1))
        family, home = command.family(), command.home()
        titles = " ".join(word for process in family for word in process.cmdline())
        sockets = [socket for process in family for socket in process.net_connections()]
        os.killpg(command.process.pid, signal.SIGTERM)
        command.process.wait(300)  # `finish` would also wait for strace, and so for all it traces
        left = [process for process in command.family() if process.name() != "strace"]
        status, _, err = command.finish()
    reached = max(int(path.stem) for path in run.glob("advantage/[0-9]*.safetensors"))
    return SimpleNamespace(
        titles=titles,
        sockets=sockets,
        home=home,
        left=left,
        status=status,
        err=err,
        reached=reached,
    )


def test_kill_9_leaves_no_process_and_no_temporary_folder(killed):
    assert killed.status == -signal.SIGKILL
    assert not killed.home.exists()


def test_the_run_has_the_digest_of_one_that_was_never_stopped(run, killed, resumed, tmp_path):
    assert 0 < killed.checkpoint < resumed.reached
    last = resumed.reached + 1
    copy = shutil.copytree(run, tmp_path / "copy")
    ended = sdcfr.resume(copy, iterations=last, backend="inline", eval={"share": 0}, quiet=True)
    whole = train_inline(tmp_path / "whole", GAME, iterations=last, eval={"share": 0}, **SETTINGS)
    assert ended.digest == whole.digest


def test_a_signal_to_the_whole_group_checkpoints_and_leaves_nothing(resumed):
    assert resumed.status == 128 + signal.SIGTERM, resumed.err
    assert f"To go on from iteration {resumed.reached}: " in resumed.err
    assert "sdcfr eval run" in resumed.err
    assert "Traceback" not in resumed.err
    assert resumed.left == []
    assert not resumed.home.exists()


def test_each_actor_has_a_process_and_reports(run, resumed):
    counts = [resumed.titles.count(f"ray::{name}") for name in ("Chief", "Learner", "EvalMaster")]
    assert counts == [1, 2, 1]
    assert list(metric(run, "resident_mib/learner_1")) == list(range(1, resumed.reached + 1))
    iteration, logged = metric(run, "exploitability/average").popitem()
    assert logged == pytest.approx(sdcfr.evaluate(f"{run}@{iteration}:average").exploitability)


def test_every_socket_is_on_loopback(resumed):
    assert any(socket.status == psutil.CONN_LISTEN for socket in resumed.sockets)
    assert {s.laddr.ip for s in resumed.sockets if not is_loopback(s.laddr.ip)} == set()


@pytest.mark.skipif(not TRACED, reason="needs strace")
def test_no_system_call_names_an_outside_address(run, resumed):
    text = (run.parent / "trace").read_text()
    addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', text)
    assert len(addresses) > 10
    assert {address for address in addresses if not is_loopback(address)} == set()
    assert "htons(53)" not in text  # a resolver on loopback would pass the question on
