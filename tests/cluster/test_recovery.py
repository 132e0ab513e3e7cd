"""Killing and freezing the parts of a run on a local Ray."""

import json
import random
import signal
import time

import pytest

from tests.support.files import TOY_GAMES
from tests.support.killed_runs import kill_and_resume
from tests.support.lab import lab
from tests.support.processes import SDCFR, running
from tests.support.runs import QUICK, as_arguments, train_inline

SLOW, FAST = f"{TOY_GAMES}:SlowWeather", f"{TOY_GAMES}:Weather"


def has(run, iteration):
    return (run / f"advantage/{iteration:06d}.safetensors").exists


def test_runs_killed_at_twenty_moments_end_as_if_they_had_not_been(tmp_path):
    for whole, *killed in kill_and_resume(tmp_path, moments=20):
        assert killed == [whole] * 20


def test_killed_and_frozen_actors_leave_the_digest_as_it_was(tmp_path):
    settings = QUICK | {"iterations": 60, "learners": 2, "recovery.patience": 10}
    blows = [
        ("Learner", signal.SIGKILL),
        ("Chief", signal.SIGKILL),
        ("EvalMaster", signal.SIGKILL),
        ("Learner", signal.SIGSTOP),
        ("Chief", signal.SIGSTOP),
    ]
    train = [SDCFR, "train", SLOW, *as_arguments(settings), "--out", "run", "--json"]
    with running(train, tmp_path) as command:
        for number, (name, blow) in enumerate(blows):
            command.wait_until(has(tmp_path / "run", 5 + 10 * number))
            (victim := command.actor(name)).send_signal(blow)
            command.wait_until(lambda victim=victim: victim not in command.family())
        status, out, err = command.finish()
    assert status == 0, err
    assert err.count("(retry 1 of 3)") == len(blows)
    assert "the Chief has not answered for 10 seconds" in err
    assert json.loads(out)["digest"] == train_inline(tmp_path / "whole", FAST, **settings).digest


def test_retries_are_bounded(tmp_path):
    settings = ["recovery.retries=1", "minutes=9", "learners=1", "eval.share=0", "--out", "run"]
    with running([SDCFR, "train", SLOW, *settings], tmp_path) as command:
        for _ in range(2):
            command.wait_until(has(tmp_path / "run", 3))
            command.actor("Learner").kill()
            while has(tmp_path / "run", 3)() and command.process.poll() is None:
                time.sleep(0.05)
        status, _, err = command.finish()
    assert status == 1
    assert "recovery.retries (1)" in err
    assert "Traceback" not in err


@pytest.mark.parametrize("rule", ["discounted", "linear"])
def test_killing_the_driver_leaves_the_digest_as_it_was(tmp_path, rule):
    """Its actors outlive it for a moment."""
    settings = QUICK | {"iterations": 24, "learners": 1, "regret": rule, "eval.share": 0}
    rng = random.Random(rule)
    with lab(1, tmp_path) as (machine,):
        machine.start_ray(1)
        arguments = ["train", SLOW, *as_arguments(settings), "address=auto", "--out", "run"]
        for iteration in (5, 15):
            training = machine.train(*arguments)
            training.wait_until(has(machine.home / "run", iteration))
            time.sleep(rng.random() / 2)
            training.kill()
            arguments = ["resume", "run", "--game", SLOW]
        training = machine.train(*arguments)
        status, result = training.finish()
        assert status == 0, training.log
    assert json.loads(result)["digest"] == train_inline(tmp_path / "whole", FAST, **settings).digest


def test_a_frozen_learner_on_a_cluster_gives_its_cpu_back(tmp_path):
    settings = QUICK | {"iterations": 12, "learners": 2, "recovery.patience": 10, "eval.share": 0}
    with lab(1, tmp_path) as (machine,):
        machine.start_ray(2)
        training = machine.train(
            "train", SLOW, *as_arguments(settings), "address=auto", "--out=run"
        )
        training.wait_until(has(machine.home / "run", 4))
        machine.actors("Learner")[0].suspend()
        status, result = training.finish()
        assert status == 0, training.log
    assert json.loads(result)["digest"] == train_inline(tmp_path / "whole", FAST, **settings).digest
