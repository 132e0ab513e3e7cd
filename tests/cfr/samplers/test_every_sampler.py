"""What every sampler must do. A toy one shows that a class and a registration are enough."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

import sdcfr
from cfr.poker.blueprint.ranges.rows import ByHand
from cfr.samplers.registry import SAMPLERS, SamplerEntry
from cfr.samplers.sampler import Sampler, Walk
from cfr.samplers.settings import SamplerSettings
from cfr.samples import Samples
from cfr.team import Solo
from tests.cfr.samplers.test_block_sampler import estimate, true_regrets
from tests.cfr.samplers.test_heads import Table
from tests.cfr.samplers.test_range_sampler import regrets_on_the_tree
from tests.cfr.samplers.test_samplers import assert_unbiased, prepared
from tests.support.references import peak_bytes
from tests.support.runs import train_inline

SPEC = "nl_leduc(stack=3,pot_fractions=[1])"
NAMES = [*(name for name in SAMPLERS if name != "block"), "toy"]  # `block` gives no rows
# By decision, the range sampler holds only the path to one node, which the estimate leaves out.
HOLDING_A_FRONTIER = [
    *({"name": name} for name in NAMES if name != "range"),
    {"name": "range", "heads": True},
]
every_sampler = pytest.mark.parametrize("name", NAMES)
VARIANTS = [*({"name": name} for name in NAMES), {"name": "range", "heads": True}]
every_variant = pytest.mark.parametrize("sampler", VARIANTS, ids=str)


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


def begun(**settings):
    sampler = prepared(SPEC).sampler(**settings)
    sampler.require_suitable()
    sampler.begin(0, Solo(), "cpu")
    return sampler


def walked(sampler, seat, rng, in_passing=True):
    """One walk's regrets and recorded strategies for each traversal, in the order of the tree."""
    setup, advantages, strategies = prepared(SPEC), [], []
    count = 400 if sampler.settings.traversal == "board" else 20_000
    heads = Table(setup) if in_passing and isinstance(sampler, ByHand) else None
    walk = Walk(seat, count, (heads or setup).profile, rng)
    if not in_passing:
        sampler.sample_strategy(walk, strategies.append)
        return None, setup.summed(strategies) / count
    sampler.sample_regrets(walk, advantages.append, strategies.append)
    sampler.learn(seat, 1, rng)  # what it has learned must leave no bias
    summed = heads.by_infoset if heads else setup.summed
    regrets = summed(advantages) / count
    if heads:  # they are stored over the opponent's usual reach, to the power of 0.75
        usual = dict(zip(sampler.tree.decisions, sampler.save(seat)["usual_reach"], strict=True))
        by_head = np.array([usual[node] for node in sampler.tree.decisions_of(seat)])
        own = setup.tree.seats == seat
        regrets[own] *= by_head[heads.head[own], None] ** 0.75
    return regrets, summed(strategies) / count


def exact_plays(seat, uniformly):
    """[I, A] how often the seat takes each action, if the other takes all or plays uniformly."""
    setup = prepared(SPEC)
    game, plays = setup.game, np.zeros(setup.table.shape)
    states, reach = game.start_outcomes()
    while len(states):
        keys = game.keys(states)
        legal, own = game.legal(keys), game.seats(keys) == seat
        others = legal / legal.sum(axis=1, keepdims=True) if uniformly else legal
        onward = reach[:, None] * np.where(own[:, None], setup.profile(keys), others)
        np.add.at(plays, setup.rows(keys[own]), onward[own])
        rows, actions = np.nonzero(legal)
        source, chance, (states, _, done) = game.step_outcomes(states[rows], actions.copy())
        states, reach = states[~done], (onward[rows, actions][source] * chance)[~done]
    return plays


def assert_estimates(estimates, truth):
    """Entry by entry, and by the slope, which shows a wrong scale long before any entry does."""
    assert_unbiased(estimates, truth, precision=0.02)
    slopes = np.tensordot(estimates, truth) / np.square(truth).sum()
    assert slopes.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("sampler", "seat"),
    [(one, seat) for one in VARIANTS for seat in ((1,) if one["name"] == "toy" else (0, 1))],
    ids=str,
)
def test_a_walk_estimates_the_counterfactual_regrets_and_the_others_play(sampler, seat):
    made, rng, setup = begun(**sampler), np.random.default_rng(0), prepared(SPEC)
    regrets, plays = map(np.array, zip(*(walked(made, seat, rng) for _ in range(30)), strict=True))
    assert_estimates(regrets, regrets_on_the_tree(setup, seat))
    assert made.recorded_seat(setup.walk(seat, 1, rng)) == 1 - seat
    assert_estimates(plays, exact_plays(1 - seat, uniformly=False))


@pytest.mark.parametrize("breadth", [1.3, 1e12])
def test_blocks_estimate_both_seats_counterfactual_regrets(breadth):
    setup, rng = prepared(SPEC), np.random.default_rng(0)
    sampler = setup.sampler(name="block", response=0, breadth=breadth, boards=6, hands=16)
    estimates = np.array([estimate(setup, sampler, rng) for _ in range(1500)])
    assert_estimates(estimates, true_regrets(setup))


@every_sampler
def test_a_walk_of_its_own_records_the_traversers_play(name):
    made, rng = begun(name=name), np.random.default_rng(0)
    plays = np.array([walked(made, 0, rng, in_passing=False)[1] for _ in range(20)])
    assert_estimates(plays, exact_plays(0, uniformly=True))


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
    own = SAMPLERS[sampler["name"]].settings.model_fields.keys()
    assert stored.keys() == own - ({"runouts"} if sampler["name"] == "range" else set())


@pytest.mark.parametrize("sampler", [one for one in VARIANTS if one["name"] != "toy"], ids=str)
def test_it_knows_its_decisions_and_its_memory_within_a_factor_of_three(sampler):
    made, setup, count = begun(**sampler), prepared(SPEC), 5000
    profile = (Table(setup) if isinstance(made, ByHand) else setup).profile
    for traversals in (10, count):  # the first loads the kernels
        walk = Walk(0, traversals, profile, np.random.default_rng(0))
        peak = peak_bytes(partial(made.sample_regrets, walk, lambda _samples: None))
    assert 1 / 3 < count * (made.footprint.rows + made.footprint.others) / walk.decisions < 3
    assert 1 / 3 < made.working_bytes(count, row_bytes=32) / peak < 3


@pytest.mark.parametrize("sampler", HOLDING_A_FRONTIER, ids=str)
def test_more_traversals_take_more_memory_up_to_the_frontier(sampler):
    made = prepared(SPEC).sampler(**sampler)
    few, many, more = (made.working_bytes(traversals, 32) for traversals in (10, 10**8, 10**9))
    assert 0 < few < many == more
