"""A real Ray cluster of two machines that share no folder. tests/cluster has the slower checks."""

import json
import shutil

import pytest

import sdcfr
from tests.support.files import TOY_GAMES
from tests.support.lab import lab
from tests.support.own_parts import IDEA, saved
from tests.support.runs import QUICK, as_arguments, train_inline


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with lab(2, tmp_path_factory.mktemp("unused")) as (head, worker):
        head.start_ray(1)
        worker.start_ray(1, head)
        shutil.copy(TOY_GAMES, head.home / "mine.py")
        yield head, worker


@pytest.mark.slow
def test_a_game_file_trains_on_both_and_a_killed_learner_costs_nothing(cluster, tmp_path):
    head, worker = cluster
    settings = QUICK | {"iterations": 14, "eval.share": 0}
    where = ["address=auto", "learners=auto", "cluster.nodes=2", "--out", "run"]
    training = head.train("train", "mine.py:SlowWeather", *as_arguments(settings), *where)
    training.wait_until((head.home / "run/advantage/000005.safetensors").exists)
    worker.actors("Learner")[0].kill()
    status, result = training.finish()
    assert status == 0, training.log
    assert training.log.count("Using 2 Learners on 2 nodes") == 2
    assert "(retry 1 of 3)" in training.log
    whole = train_inline(tmp_path, f"{TOY_GAMES}:Weather", learners=2, **settings)
    assert json.loads(result)["digest"] == whole.digest
    assert not (worker.home / "run").exists()


@pytest.mark.slow
def test_an_exception_in_the_game_is_shown_and_not_retried(cluster):
    arguments = ["address=10.9.0.1:6379", "learners=2", "sampler.traversals=2001", "eval.share=0"]
    training = cluster[0].train("train", "mine.py:Storm", *arguments)
    assert training.finish() == (1, "")
    assert 'raise KeyError("a hailstone")' in training.log
    assert "retry" not in training.log


@pytest.mark.slow
def test_missing_resources_get_a_message(cluster):
    training = cluster[0].train("train", "kuhn", "address=auto", "learners=3", "cluster.wait=1")
    assert training.finish() == (2, "")
    assert "error: learners=3 needs a free CPU for each Learner" in training.log


@pytest.mark.slow
def test_a_match_plays_on_both_and_gives_the_result_of_one_process(cluster, tmp_path):
    head, _ = cluster
    run = train_inline(tmp_path / "played", "nl_leduc(stack=4)", iterations=2).run
    shutil.copytree(run, head.home / "played")
    search = "+river(iterations=5)"
    playing = head.train("match", f"played{search}", "uniform", "--hands", 40, "--address", "auto")
    status, result = playing.finish()
    assert status == 0, playing.log
    assert json.loads(result) == vars(sdcfr.match([run + search, "uniform"], hands=40))


@pytest.mark.slow
def test_a_sweep_puts_a_run_on_each_node_and_keeps_them_on_the_head(cluster, tmp_path):
    head, worker = cluster
    network = saved(head.home, IDEA, "Gated")
    settings = QUICK | {"iterations": 600, "eval.share": 0, "advantage.network": network}
    swept = settings | {"config": "kuhn", "seeds": 2, "address": "auto"}
    (head.home / "sweep.yaml").write_text(
        json.dumps(swept | {"advantage.network": "idea.py:Gated"})
    )
    sweeping = head.train("sweep", "sweep.yaml", "--out", "swept")
    sweeping.wait_until(lambda: head.actors("Learner") and worker.actors("Learner"))
    status, result = sweeping.finish()
    assert status == 0, sweeping.log
    second = head.home / json.loads(result)["runs"][1]["run"]
    whole = train_inline(tmp_path, seed=1, **settings)
    assert sdcfr.resume(second, network=network).digest == whole.digest
