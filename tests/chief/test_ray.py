"""The slower checks on real Ray, always started by the product's own local start-up."""

import json
import signal
import sys
import time

import pytest

import sdcfr
from tests.support.processes import SDCFR, running
from tests.support.runs import train_inline

pytestmark = pytest.mark.slow


def test_ray_and_inline_give_one_digest_run_after_run_in_a_process(tmp_path):
    """Also with Ray imported first, and with more Learners than a small machine has cores."""
    code = """
import json, os, signal, ray, sdcfr
before = os.environ["HOME"], os.getcwd(), signal.getsignal(signal.SIGTERM)
digests = [
    sdcfr.train("leduc", iterations=12, learners=n, eval={"share": 0}).digest for n in (1, 3)
]
assert before == (os.environ["HOME"], os.getcwd(), signal.getsignal(signal.SIGTERM))
assert "RAY_AUTH_TOKEN" not in os.environ
print(json.dumps(digests))
"""
    with running([sys.executable, "-c", code], tmp_path) as command:
        status, out, err = command.finish()
    assert status == 0, err
    inline = [train_inline(tmp_path / str(n), "leduc", iterations=12, learners=n) for n in (1, 3)]
    assert json.loads(out) == [run.digest for run in inline]


def test_poker_on_ray_shares_one_table_and_gives_the_inline_digest(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    settings = {"iterations": 2, "learners": 2}
    settings |= {"sampler.traversals": 8, "eval.method": "lbr", "eval.hands": 100}
    overrides = [f"{key}={value}" for key, value in settings.items()]
    arguments = [sys.executable, "-m", "sdcfr", "train", "fhp", *overrides, "--json"]
    with running(arguments, tmp_path) as command:
        status, out, err = command.finish()
    assert status == 0, err
    assert "Local best response wins" in err
    assert len(list(tmp_path.glob("cache/sdcfr/*-final.npy"))) == 1
    assert json.loads(out)["digest"] == train_inline(tmp_path / "inline", "fhp", **settings).digest


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_ray_starts_leaves_nothing(tmp_path, number):
    with running([SDCFR, "train", "kuhn", "--out", "run"], tmp_path) as command:
        command.wait_until(lambda: len(command.family()) > 2)
        command.process.send_signal(number)
        status, _, err = command.finish()
    assert status == 128 + number
    assert "Traceback" not in err
    assert not list(tmp_path.glob("run/*"))


def test_an_actors_error_reaches_the_user_as_it_was_raised(tmp_path):
    wild = ["average.optimizer=sgd", "average.learning_rate=1e9", "eval.share=0"]
    with running([SDCFR, "train", "kuhn", "iterations=3", *wild], tmp_path) as command:
        status, _, err = command.finish()
    assert status == 1
    assert "\nerror: the loss of player 0's average network is not finite" in err
    assert "kept up to iteration 3" in err


def test_killing_a_python_program_leaves_no_process_and_no_temporary_folder(tmp_path):
    code = "import sdcfr; sdcfr.train('kuhn', minutes=10, out='run', eval={'share': 0})"
    with running([sys.executable, "-c", code], tmp_path) as command:
        command.wait_until((tmp_path / "run/advantage/000002.safetensors").exists)
        home = command.home()
        assert home.exists()
        command.process.terminate()
        assert command.finish()[0] == 143
    assert not home.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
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


@pytest.mark.parametrize("searches", ["", "+river(iterations=5)"])
def test_a_match_on_ray_gives_the_result_of_one_process(tmp_path, searches):
    run = train_inline(tmp_path / "run", "nl_leduc(stack=4)", iterations=2)
    players, hands = [run.run + searches, "uniform"], 40 if searches else 120_000
    arguments = ["match", *players, "--hands", str(hands), "--address", "local", "--json"]
    with running([sys.executable, "-m", "sdcfr", *arguments], tmp_path) as command:
        status, out, err = command.finish()
    assert status == 0, err
    assert json.loads(out) == vars(sdcfr.match(players, hands=hands))
