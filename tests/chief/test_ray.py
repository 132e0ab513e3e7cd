"""Real Ray, always started by the product's own local start-up."""

import json
import os
import re
import shutil
import signal
import sys
import time
from ipaddress import ip_address

import psutil
import pytest

import sdcfr
from tests.support.processes import SDCFR, running
from tests.support.runs import metric, train_inline

SLOW = pytest.mark.slow


def is_loopback(text):
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@SLOW
def test_ray_and_inline_give_one_digest_run_after_run_in_a_process(tmp_path):
    """Also with Ray imported first, and with the caller's environment and signals left alone."""
    code = """
import json, os, signal, ray, sdcfr
before = os.environ["HOME"], os.getcwd(), signal.getsignal(signal.SIGTERM)
digests = [
    sdcfr.train("leduc", iterations=12, learners=n, eval={"share": 0}).digest for n in (1, 2)
]
assert before == (os.environ["HOME"], os.getcwd(), signal.getsignal(signal.SIGTERM))
assert "RAY_AUTH_TOKEN" not in os.environ
print(json.dumps(digests))
"""
    with running([sys.executable, "-c", code], tmp_path) as command:
        status, out, err = command.finish()
    assert status == 0, err
    inline = [train_inline(tmp_path / str(n), "leduc", iterations=12, learners=n) for n in (1, 2)]
    assert json.loads(out) == [run.digest for run in inline]


@SLOW
def test_poker_on_ray_shares_one_table_and_gives_the_inline_digest(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    settings = {"iterations": 2, "learners": 2, "advantage.steps": 3, "average.steps": 3}
    settings |= {"sampler.traversals": 8, "eval.method": "lbr", "eval.hands": 100}
    overrides = [f"{key}={value}" for key, value in settings.items()]
    arguments = [sys.executable, "-m", "sdcfr", "train", "fhp", *overrides, "--json"]
    with running(arguments, tmp_path) as command:
        status, out, err = command.finish()
    assert status == 0, err
    assert "Local best response wins" in err
    assert len(list(tmp_path.glob("cache/sdcfr/*-final.npy"))) == 1
    assert json.loads(out)["digest"] == train_inline(tmp_path / "inline", "fhp", **settings).digest


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_local_run_never_names_an_outside_address(tmp_path):
    # More Learners than cores, minibatches split between them, and a file that could hide ours.
    (tmp_path / "games.py").write_text("raise SystemExit")
    trace = [
        "strace",
        "-fqq",
        "--seccomp-bpf",
        "-o",
        "trace",
        "-e",
        "trace=bind,connect,sendto,sendmsg,sendmmsg",
    ]
    few_steps = ["advantage.steps=3", "average.steps=3"]
    train = [
        SDCFR,
        "train",
        "big_leduc",
        "iterations=2",
        "learners=3",
        *few_steps,
        "--out",
        "run",
        "--json",
    ]
    with running([*trace, "-s0", *train], tmp_path) as command:
        status, out, err = command.finish()
    assert status == 0, err
    text = (tmp_path / "trace").read_text()
    addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', text)
    assert len(addresses) > 10
    assert {address for address in addresses if not is_loopback(address)} == set()
    assert "htons(53)" not in text  # a resolver on loopback would pass the question on
    assert json.loads(out)["iterations"] == 2
    assert metric(tmp_path / "run", "resident_mib/learner_2").keys() == {1, 2}
    logged = metric(tmp_path / "run", "exploitability/average")[2]
    assert logged == pytest.approx(sdcfr.evaluate(f"{tmp_path}/run:average").exploitability)


def test_a_signal_to_the_whole_group_checkpoints_and_leaves_no_process(tmp_path):
    with running(
        [SDCFR, "train", "leduc", "minutes=10", "learners=2", "--out", "run"], tmp_path
    ) as command:
        command.wait_until((tmp_path / "run/advantage/000010.safetensors").exists)
        family = command.family()
        titles = " ".join(word for process in family for word in process.cmdline())
        assert [titles.count(f"ray::{name}") for name in ("Chief", "Learner", "EvalMaster")] == [
            1,
            2,
            1,
        ]
        sockets = [socket for process in family for socket in process.net_connections()]
        assert {s.laddr.ip for s in sockets if not is_loopback(s.laddr.ip)} == set()
        assert any(socket.status == psutil.CONN_LISTEN for socket in sockets)
        os.killpg(command.process.pid, signal.SIGTERM)
        status, _, err = command.finish()
    assert status == 143
    assert "sdcfr eval run" in err
    assert "Traceback" not in err
    reached = sdcfr.evaluate(tmp_path / "run").iteration
    assert reached >= 10
    assert f"To go on from iteration {reached}: " in err
    resumed = sdcfr.resume(tmp_path / "run", iterations=reached + 1, backend="inline", quiet=True)
    whole = train_inline(tmp_path / "whole", "leduc", iterations=reached + 1, learners=2)
    assert resumed.digest == whole.digest


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@SLOW
def test_a_signal_while_ray_starts_leaves_nothing(tmp_path, number):
    with running([SDCFR, "train", "kuhn", "--out", "run"], tmp_path) as command:
        command.wait_until(lambda: len(command.family()) > 2)
        command.process.send_signal(number)
        status, _, err = command.finish()
    assert status == 128 + number
    assert "Traceback" not in err
    assert not list(tmp_path.glob("run/*"))


@SLOW
def test_an_actors_error_reaches_the_user_as_it_was_raised(tmp_path):
    wild = ["average.optimizer=sgd", "average.learning_rate=1e9", "eval.share=0"]
    with running([SDCFR, "train", "kuhn", "iterations=3", *wild], tmp_path) as command:
        status, _, err = command.finish()
    assert status == 1
    assert "\nerror: the loss of player 0's average network is not finite" in err
    assert "kept up to iteration 3" in err


@SLOW
def test_killing_a_python_program_leaves_no_process_and_no_temporary_folder(tmp_path):
    code = "import sdcfr; sdcfr.train('kuhn', minutes=10, out='run', eval={'share': 0})"
    with running([sys.executable, "-c", code], tmp_path) as command:
        command.wait_until((tmp_path / "run/advantage/000002.safetensors").exists)
        home = next(p for p in command.family() if p.name() == "raylet").environ()["HOME"]
        assert os.path.exists(home)
        command.process.terminate()
        assert command.finish()[0] == 143
    assert not os.path.exists(home)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@SLOW
def test_a_signal_ends_a_call_that_would_take_hours(tmp_path, number):
    train = [
        SDCFR,
        "train",
        "kuhn",
        "iterations=1",
        "average.steps=1e9",
        "eval.share=0",
        "--out=run",
    ]
    with running(train, tmp_path) as command:
        command.wait_until((tmp_path / "run/advantage/000001.safetensors").exists)
        time.sleep(1)
        command.process.send_signal(number)
        status, _, err = command.finish()
    assert status == 128 + number
    assert "kept up to iteration 1" in err
    assert "Traceback" not in err
