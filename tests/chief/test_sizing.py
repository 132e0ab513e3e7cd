"""Presets follow the cores and the minutes, and a run says what it will take."""

import shutil

import pytest

import sdcfr
from chief import estimates, machine, placement
from chief.plan_check import check_plan
from chief.sizing import sized
from games.game import unreported
from sdcfr.inputs.config import dump_plan, load_plan, stored_plan
from sdcfr.inputs.yaml_source import read_mapping

GIB = 2**30


@pytest.fixture
def on(monkeypatch):
    def plan(cores, config="big_leduc", memory=512 * GIB, **overrides):
        monkeypatch.setattr(placement, "usable_cores", lambda: cores)
        for module in (machine, estimates):
            monkeypatch.setattr(module, "machine_memory", lambda: memory)
        return sized(load_plan(config, read_mapping(overrides)), unreported)

    return plan


def sizes(plan):
    settings = plan.algorithm
    return settings.sampler.traversals, settings.advantage.hidden[0], settings.average.memory


@pytest.mark.parametrize("config", ["big_leduc", "holdem_6max"])
def test_sizes_grow_with_cores_and_with_minutes(on, config):
    usual = on(2, config)
    assert usual.algorithm == on(1, config).algorithm == load_plan(config).algorithm
    assert (usual.run.learners, on(48, config).run.learners) == (2, 48)
    for larger in (on(48, config), on(2, config, minutes=600)):
        assert all(map(int.__gt__, sizes(larger), sizes(usual)))


def test_blocks_grow_by_their_learners_and_not_twice(on):
    usual, large = on(2, "nl_leduc"), on(64, "nl_leduc")
    assert sizes(large)[0] == sizes(usual)[0]
    assert sizes(large)[1] > sizes(usual)[1]


def test_hedge_gets_less_noise_with_more_time(on):
    def noise(plan):
        sampler = plan.algorithm.sampler
        return sampler.hands, sampler.response, 1 / plan.algorithm.advantage.learning_rate

    usual, hour, year = (noise(on(2, "fhp", minutes=minutes)) for minutes in (10, 60, 5e5))
    assert all(
        first < second <= third for first, second, third in zip(usual, hour, year, strict=True)
    )
    assert noise(on(2, "fhp", minutes=60, **{"sampler.hands": 16}))[:2] == (16, usual[1])
    assert noise(on(2, "holdem", minutes=600)) == noise(on(2, "holdem"))


def test_what_the_user_or_a_paper_set_stays(on):
    assert sizes(on(64, **{"sampler.traversals": 50, "advantage.hidden": [8]}))[:2] == (50, 8)
    assert on(64, grow=False).algorithm == on(2).algorithm == on(64, learners=2).algorithm
    assert on(64, "fhp_paper", memory=2**42).algorithm == load_plan("fhp_paper").algorithm
    assert on(64, learners="auto").run.learners == "auto"


def test_growth_stays_within_the_memory(on):
    roomy, tight = (on(8, "holdem_6max", memory=size * GIB, minutes=1e6) for size in (512, 12))
    assert sizes(on(2, "holdem_6max")) < sizes(tight) < sizes(roomy)
    assert (
        check_plan(on(8, "holdem_6max", 12 * GIB, minutes=1e6), unreported).local.memory < 12 * GIB
    )
    assert on(64, memory=4 * GIB).run.learners == 6


def test_the_saved_config_repeats_the_run_on_another_machine(on, tmp_path):
    first, file = on(16, minutes=100), tmp_path / "saved.yaml"
    file.write_text(dump_plan(first))
    assert on(64, file) == first == stored_plan(file)


def test_a_run_saves_what_was_chosen(tmp_path):
    given = {"backend": "inline", "iterations": 1, "eval.share": 0, "average.steps": 1}
    sdcfr.train("leduc", out=tmp_path, quiet=True, learners=4, **given)
    assert sizes(stored_plan(tmp_path / "config.yaml"))[0] == 2 * sizes(load_plan("leduc"))[0]


def test_a_run_says_first_that_its_disk_is_too_small(run, monkeypatch):
    free = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: free)
    _, _, said = run("train", "kuhn", "iterations=1", "backend=inline")
    assert (
        said.index("folder should take")
        < said.index("only 1.0 kB free")
        < said.index("iteration 1")
    )
