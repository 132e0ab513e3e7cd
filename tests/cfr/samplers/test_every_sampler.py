"""What every sampler must do. A toy one shows that a class and a registration are enough."""

from pathlib import Path

import numpy as np
import pytest
import yaml

import sdcfr
from cfr.samplers.registry import SAMPLERS, SamplerEntry
from cfr.samplers.sampler import Sampler
from cfr.samplers.settings import SamplerSettings
from cfr.samples import Samples, concatenate
from cfr.team import Solo
from games.tree import sequence_reach
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping
from tests.cfr.samplers.test_range_sampler import regrets_on_the_tree
from tests.cfr.samplers.test_samplers import assert_unbiased, prepared
from tests.support.runs import train_inline

SPEC = "nl_leduc(stack=3,pot_fractions=[1])"
NAMES = [*(name for name in SAMPLERS if name != "block"), "toy"]  # `block` gives no rows
# By decision, the range sampler holds only the path to one node, which the estimate leaves out.
HOLDING_A_FRONTIER = [
    *({"name": name} for name in NAMES if name != "range"),
    {"name": "range", "heads": True},
]
every_sampler = pytest.mark.parametrize("name", NAMES)
every_variant = pytest.mark.parametrize(
    "sampler", [*({"name": name} for name in NAMES), {"name": "range", "heads": True}], ids=str
)


class Toy(Sampler):
    """Chance sampling: every action of every player is followed."""

    def sample_regrets(self, walk, advantages, strategies=None):
        game = self.game

        def values(states, reach):
            keys, walk.decisions = game.keys(states), walk.decisions + len(states)
            legal, strategy = game.legal(keys), walk.profile(keys)
            own, (rows, actions) = game.seats(keys) == walk.traverser, np.nonzero(legal)
            after, rewards, done = game.step(
                states[rows], actions.copy(), walk.rng.random(len(rows))
            )
            earned = rewards[:, walk.traverser].copy()
            if not done.all():
                below = reach[rows] * np.where(own[rows], 1, strategy[rows, actions])
                earned[~done] += values(after[~done], below[~done])
            by_action = np.zeros_like(strategy)
            by_action[rows, actions] = earned
            mean = (by_action * strategy).sum(axis=1)
            advantages(Samples(keys[own], ((by_action - mean[:, None]) * legal)[own], reach[own]))
            if strategies:
                strategies(Samples(keys[~own], strategy[~own], reach[~own]))
            return mean

        values(game.start(walk.rng.random(walk.traversals)), np.ones(walk.traversals, np.float32))


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.setitem(SAMPLERS, "toy", SamplerEntry(SamplerSettings, f"{__name__}:Toy"))


def begun(name):
    sampler = prepared(SPEC).sampler(name=name)
    sampler.require_suitable()
    sampler.begin(0, Solo(), "cpu")
    return sampler


@every_sampler
def test_its_samples_estimate_the_counterfactual_regrets(name):
    setup, sampler, rng, estimates = prepared(SPEC), begun(name), np.random.default_rng(0), []
    count = 300 if sampler.settings.traversal == "board" else 3000
    for _ in range(20):
        walk, parts = setup.walk(1, count, rng), []
        sampler.sample_regrets(walk, parts.append)
        estimates.append(setup.summed(parts) / count)
    assert walk.decisions > count
    assert_unbiased(np.array(estimates), regrets_on_the_tree(setup, 1), precision=0.15)


@every_sampler
@pytest.mark.parametrize("in_passing", [True, False])
def test_it_records_one_seats_strategy_as_it_is_played(name, in_passing):
    setup, sampler, parts = prepared(SPEC), begun(name), []
    walk = setup.walk(0, 2000, np.random.default_rng(0))
    if in_passing:
        sampler.sample_regrets(walk, lambda _samples: None, parts.append)
    else:
        sampler.sample_strategy(walk, parts.append)
    keys, strategy, weights = concatenate(parts).merged()
    rows = setup.rows(keys)
    assert set(setup.tree.seats[rows]) == {sampler.recorded_seat(walk) if in_passing else 0}
    assert strategy == pytest.approx(setup.table[rows], abs=1e-5)
    reach = sequence_reach(setup.tree.parent, setup.table.astype(float))[setup.tree.parent[rows]]
    assert np.corrcoef(weights, reach)[0, 1] > 0.3


@every_variant
def test_it_learns_and_resumes_exactly_on_two_learners(sampler, tmp_path):
    fits = {"hidden": [32], "steps": 20, "ridge": None, "learning_rate": 0.01}
    settings = {
        "sampler": sampler | {"traversals": 40 if sampler["name"] == "range" else 600},
        "advantage": fits,
        "average": fits | {"loss": "cross_entropy", "every": 3},
        "learners": 2,
        "eval.share": 0,
    }
    whole, half = (train_inline(tmp_path / str(n), SPEC, iterations=n, **settings) for n in (6, 3))
    assert sdcfr.resume(half, iterations=6, quiet=True).digest == whole.digest
    uniform = sdcfr.evaluate("uniform", game=SPEC)
    assert sdcfr.evaluate(f"{whole.run}:single").nash_conv < uniform.nash_conv / 2
    stored = yaml.safe_load(Path(whole, "config.yaml").read_text())["sampler"]
    assert stored.keys() == SAMPLERS[sampler["name"]].settings.model_fields.keys()


@every_variant
def test_it_knows_its_size(sampler):
    made = prepared(SPEC).sampler(**sampler)
    assert 1 <= made.footprint.rows < len(prepared(SPEC).tree.keys) * 10
    assert 0 <= made.working_bytes(10, 32) <= made.working_bytes(10**6, 32)


@pytest.mark.parametrize("sampler", HOLDING_A_FRONTIER, ids=str)
def test_more_traversals_take_more_memory_up_to_the_frontier(sampler):
    made = prepared(SPEC).sampler(**sampler)
    few, many, more = (made.working_bytes(traversals, 32) for traversals in (10, 10**8, 10**9))
    assert 0 < few < many == more


def changes(before, after):
    return {
        key: changes(before[key], value) if isinstance(value, dict) else value
        for key, value in after.items()
        if value != before[key]
    }


@every_sampler
def test_every_released_key_is_accepted_and_checked_with_any_sampler(name):
    released = {
        "sampler": {"name": name, "actions": None, "depth": None, "heads": False, "hands": 3},
        "sampler.explore": 0.5,
        "sampler.epsilon": 0.5,
        "sampler.trace": 0.5,
        "baseline": {"steps": 7},
    }
    sampler = load_plan("kuhn", read_mapping(released)).algorithm.sampler
    own = {
        "external": {"explore": 0.5},
        "multi_outcome": {"explore": 0.5},
        "outcome": {"epsilon": 0.5, "trace": 0.5, "baseline": {"steps": 7}},
        "range": {"hands": 3},
        "toy": {},
    }
    preset = load_plan("kuhn", read_mapping({"sampler": name})).algorithm.sampler
    assert sampler.name == name
    assert changes(preset.model_dump(), sampler.model_dump()) == own[name]
    for key in ("sampler.explore", "sampler.hands", "baseline.steps"):
        with pytest.raises(sdcfr.UsageError, match=f"{key} must be"):
            load_plan("kuhn", read_mapping({"sampler": name, key: -1}))
