"""Checkpoints and resuming, inline. A run that was never stopped is the truth."""

import errno
import json
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.memories.reservoir import Reservoir, WeightedReservoir
from cfr.samples import Samples
from chief.actors import inherited_spans
from chief.progress import Progress
from chief.run_folder import RunFolder
from chief.signals import stop_put_off
from tests.support.files import TOY_GAMES
from tests.support.killed_runs import kill_and_resume
from tests.support.runs import metric, train_inline

SHORT = {"advantage.steps": 3, "average.steps": 3, "eval.share": 0, "checkpoint.every": 2}


def resume(run, **overrides):
    return sdcfr.resume(run, quiet=True, **overrides)


def files_of(run):
    return {file: file.read_bytes() for file in Path(run).rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    return train_inline(tmp_path_factory.mktemp("six"), iterations=6, **SHORT)


@pytest.fixture
def copy(six, tmp_path):
    return Path(shutil.copytree(six, tmp_path / "copy"))


def test_killed_runs_end_as_if_they_had_not_been(tmp_path):
    for whole, *killed in kill_and_resume(tmp_path, moments=3):
        assert killed == [whole] * 3


@pytest.mark.parametrize(
    ("config", "overrides"),
    [
        ("kuhn(players=3)", {"regret": "linear", "sampler.merge_rows": False}),
        ("nl_leduc(stack=6)", {"sampler": {"name": "range", "traversals": 8}, "learners": 2}),
        ("outlaw(horizon=6)", {"sampler.traversals": 300, "learners": 2}),
        ("leduc", {"advantage.start": "scratch", "sampler.explore": 0.3}),
    ],
)
def test_a_finished_run_goes_on_as_a_longer_one_would(tmp_path, config, overrides):
    settings = SHORT | overrides | {"average.memory": 200, "average.every": 3}
    train_inline(tmp_path / "short", config, iterations=3, **settings)
    longer = resume(tmp_path / "short", iterations=5)
    whole = train_inline(tmp_path / "whole", config, iterations=5, **settings)
    assert (longer.digest, longer.decisions) == (whole.digest, whole.decisions)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_checkpoints_the_iteration_in_hand(six, tmp_path, monkeypatch, number):
    add = Progress.add

    def add_and_signal(progress, iteration, seconds):
        add(progress, iteration, seconds)
        if iteration.number == 3:
            signal.raise_signal(number)

    monkeypatch.setattr(Progress, "add", add_and_signal)
    before = signal.signal(number, lambda *_: sys.exit(77))
    with pytest.raises(SystemExit, match="77"):
        train_inline(tmp_path, iterations=6, **SHORT)
    signal.signal(number, before)
    assert RunFolder(tmp_path).checkpoints.stored()[-1] == 3
    assert resume(tmp_path).digest == six.digest


def test_a_signal_does_not_hide_that_its_checkpoint_failed():
    def stop_and_fail():
        with stop_put_off(print):
            signal.raise_signal(signal.SIGUSR1)
            raise OSError("full")

    with pytest.raises(OSError, match="full"):
        stop_and_fail()


def test_minutes_add_up_over_resumes(tmp_path):
    first = train_inline(tmp_path, minutes=0.005, **SHORT)
    assert resume(tmp_path) == first
    later = resume(tmp_path, minutes=first.seconds.total / 60 + 0.02)
    seconds = [json.loads(line)["seconds"] for line in (tmp_path / "metrics.jsonl").open()]
    assert later.iterations > first.iterations
    assert seconds == sorted(seconds)
    assert list(metric(tmp_path, "seconds/fit")) == list(range(1, later.iterations + 1))


def test_a_checkpoint_does_not_grow_with_the_iterations(tmp_path):
    def size():
        newest = max(tmp_path.glob("checkpoint/*"))
        return sum(file.stat().st_size for file in newest.iterdir())

    train_inline(tmp_path, iterations=10, **SHORT | {"average.memory": 30, "checkpoint.every": 10})
    early = size()
    resume(tmp_path, iterations=60)
    assert size() < 1.05 * early
    assert RunFolder(tmp_path).checkpoints.stored() == [50, 60]


@pytest.mark.parametrize("rule", ["discounted", "linear"])
def test_the_number_of_learners_may_change(tmp_path, rule):
    train_inline(tmp_path, iterations=20, learners=2, regret=rule, eval={"share": 0})
    for iterations, learners in ((30, 3), (60, 1)):
        resume(tmp_path, iterations=iterations, learners=learners)
    assert sdcfr.evaluate(f"{tmp_path}:single").exploitability < 10
    assert sdcfr.evaluate(f"{tmp_path}:average").exploitability < 15


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([Reservoir, WeightedReservoir]))
def test_changing_the_learners_keeps_every_row_once_and_its_weight(earlier, learners, memory):
    game, rng, saved, before = sdcfr.make_game("kuhn"), np.random.default_rng(0), [], {}
    for rank in range(earlier):
        one, rows = memory(game, 400), 500 + 40 * rank
        keys = np.arange(rank * 1000, rank * 1000 + rows, dtype=np.uint64)[:, None]
        one.add(Samples(keys, np.ones((rows, 3), np.float32), np.ones(rows, np.float32)), rng)
        saved.append(one.save())
        before |= zip(one.contents().keys[:, 0].tolist(), one.contents().weights, strict=True)
    after = []
    for rank in range(learners):
        one, spans = (
            memory(game, 400 * earlier // learners),
            inherited_spans(rank, learners, earlier),
        )
        one.restore([saved[source].part(*span) for source, span in spans.items()])
        after += zip(one.contents().keys[:, 0].tolist(), one.contents().weights, strict=True)
    assert len(after) == len(before)
    assert dict(after) == pytest.approx(before, rel=0.02)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seed": 1}, "seed cannot change"),
        ({"game": "leduc"}, "game cannot change"),
        ({"game.players": 3}, "game.players cannot change"),
        ({"game": f"{TOY_GAMES}:Weather"}, "game cannot change"),
        ({"regret": "linear"}, "regret cannot change"),
        ({"advantage.hidden": [8]}, "advantage.hidden cannot change"),
        ({"average.weight_exponent": 0}, "average.weight_exponent cannot change"),
        ({"iterations": 5}, "already trained 6 iterations"),
        ({"iteratons": 9}, "Did you mean iterations"),
    ],
)
def test_a_change_that_would_spoil_the_run_is_refused_by_name(copy, overrides, message):
    before = files_of(copy)
    with pytest.raises(sdcfr.UsageError, match=message):
        resume(copy, **overrides)
    assert files_of(copy) == before


def test_one_trainer_at_a_time_and_any_number_of_readers(copy):
    with RunFolder(copy).locked():
        with pytest.raises(sdcfr.UsageError, match="another process is training"):
            resume(copy, iterations=7)
        assert sdcfr.evaluate(copy).iteration == 6
    assert resume(copy, iterations=7).iterations == 7


DAMAGE = {
    "cut short": lambda content: content[: len(content) // 2],
    "empty": lambda _content: b"",
    "one bit": lambda content: content[:-4] + bytes([content[-4] ^ 1]) + content[-3:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["state.json", "learner_0_player_1.safetensors"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(six, copy, name, damage, capsys):
    file = copy / "checkpoint/000006" / name
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert sdcfr.resume(copy).digest == six.digest
    assert f"{file} is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_network_is_named_and_earlier_ones_still_load(copy, damage):
    file = copy / "advantage/000005.safetensors"
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    with pytest.raises(sdcfr.UsageError, match="000005.safetensors is missing or damaged"):
        sdcfr.load(copy)
    assert sdcfr.load(f"{copy}@4").iteration == 4


def test_without_a_whole_checkpoint_the_policies_still_load(copy):
    for file in copy.glob("checkpoint/*/learner*"):
        file.unlink()
    with pytest.raises(sdcfr.UsageError, match="cannot be resumed.*policies still load"):
        resume(copy, iterations=9)
    assert sdcfr.load(copy).iteration == 6


def test_a_newer_format_is_left_as_it_is(copy):
    (copy / "run.json").write_text('{"format": 3}')
    before = files_of(copy)
    with pytest.raises(sdcfr.UsageError, match="Upgrade sdcfr"):
        resume(copy, iterations=9)
    assert files_of(copy) == before


@pytest.mark.parametrize("writes", range(5, 19))
def test_a_disk_that_fills_at_any_write_loses_nothing(six, tmp_path, monkeypatch, writes):
    write, calls = Path.write_bytes, count()

    def write_until_full(path, content):
        if next(calls) < writes:
            return write(path, content)
        write(path, content[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_until_full)
        with pytest.raises(sdcfr.TrainingError, match=f"No space left on device: '{tmp_path}"):
            train_inline(tmp_path, iterations=6, **SHORT)
    assert not list(tmp_path.rglob("*.partial"))
    assert resume(tmp_path).digest == six.digest
