"""`sampler.heads`: rows that hold a whole hand's decisions, and the networks that answer them."""

import shutil

import numpy as np
import onnxruntime
import pytest

import sdcfr
from cfr.evaluators.exact import TreeBestResponse
from cfr.parallel import Threads
from cfr.poker.blueprint.ranges.heads import HeadsNetwork
from cfr.poker.bounds.range_best_response import RangeBestResponse
from cfr.samplers.sampler import Walk
from cfr.samples import concatenate
from games.keys import KeyIndex
from games.poker.engine.infosets import CARD_BITS, LEGAL_SHIFT
from games.tree import build_tree, sequence_reach
from sdcfr.inputs.config import load_plan
from tests.cfr.samplers.test_range_sampler import (
    GAMES,
    GAMES_MOSTLY_SLOW,
    SLOW,
    regrets_on_the_tree,
)
from tests.cfr.samplers.test_samplers import assert_unbiased, prepared
from tests.support.files import STORED_RUNS
from tests.support.runs import train_inline

SMALL = "fhp(ranks=3,suits=3,board=1,cap=2)"
TINY_FITS = {
    "advantage.hidden": [32, 32],
    "average.hidden": [32, 32],
    "eval.share": 0,
}


class Table:
    """A profile on the whole tree, as rows of hands. Each information set has its cell."""

    def __init__(self, setup):
        self.setup, self.rows = setup, HeadsNetwork.rows_of(setup.game)
        keys = setup.tree.keys
        self.hands, self.hand = np.unique(keys[:, :1] % 2**LEGAL_SHIFT, axis=0, return_inverse=True)
        self.head, self.index = self.rows.heads_at(keys), KeyIndex(self.hands)
        self.shape = len(self.hands), self.rows.decisions_a_row, setup.game.actions
        self.played = np.zeros(self.shape, np.float32)
        self.played[self.hand, self.head] = setup.table

    def profile(self, keys):
        return self.played[self.index.rows(keys)].reshape(len(keys), -1)

    def by_infoset(self, parts):
        samples, sums = concatenate(parts), np.zeros((len(self.hands), self.rows.actions))
        np.add.at(sums, self.index.rows(samples.keys), samples.values * samples.weights[:, None])
        assert not (samples.values * ~self.rows.legal(samples.keys)).any()
        return sums.reshape(self.shape)[self.hand, self.head]

    def sample(self, player, count, rng, **settings):
        sampler = self.setup.sampler(name="range", heads=True, **settings)
        sampler.usual_reach = lambda node, reach: 1.0  # so that rows are the regrets themselves
        walk, advantages, strategies = Walk(player, count, self.profile, rng), [], []
        sampler.sample_regrets(walk, advantages.append, strategies.append)
        return self.by_infoset(advantages) / count, self.by_infoset(strategies) / count


@pytest.mark.parametrize(
    ("player", "hands", "boards"), [(0, 3, 800), pytest.param(1, 1000, 400, marks=SLOW)]
)
@pytest.mark.parametrize("spec", GAMES_MOSTLY_SLOW)
def test_regrets_are_unbiased(spec, player, hands, boards):
    table, rng = Table(prepared(spec)), np.random.default_rng(0)
    estimates = [table.sample(player, boards, rng, hands=hands)[0] for _ in range(40)]
    assert_unbiased(np.array(estimates), regrets_on_the_tree(table.setup, player), precision=0.05)


@SLOW
def test_strategies_are_recorded_by_their_own_reach():
    setup = prepared(GAMES[1])
    _, recorded = Table(setup).sample(0, 40_000, np.random.default_rng(0), hands=2, frontier=999)
    reach = sequence_reach(setup.tree.parent, setup.table.astype(np.float64))[:-1]
    # Chance deals a rank one time in three, and then a given card one time in five.
    chance = np.where(setup.tree.keys[:, 0] & CARD_BITS < 64, 1 / 3, 1 / 15)
    truth = reach.reshape(recorded.shape) * (chance * (setup.tree.seats == 1))[:, None]
    assert recorded == pytest.approx(truth, rel=0.1)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    sizes = {"sampler.traversals": 64, "advantage.learning_rate": 5e-3, "average.steps": 300}
    folder = tmp_path_factory.mktemp("heads")
    return train_inline(
        folder, SMALL, sampler="range", iterations=25, learners=2, **sizes, **TINY_FITS
    ).run


@pytest.mark.parametrize("policy", ["single", "average"])
def test_a_small_flop_game_is_learned(run, policy):
    assert sdcfr.load(f"{run}:current").networks[0].spec.architecture == "heads"
    uniform = sdcfr.evaluate("uniform", game=SMALL).nash_conv
    assert sdcfr.evaluate(f"{run}:{policy}").nash_conv < uniform / 15


@pytest.mark.parametrize("name", ["average", "current"])
def test_the_best_response_by_hands_is_that_on_the_whole_tree(run, name):
    policy = sdcfr.load(f"{run}:{name}")
    by_hands, whole = (
        kind(policy.game).exploitability(policy, Threads())
        for kind in (RangeBestResponse, TreeBestResponse)
    )
    assert by_hands.exploitability == pytest.approx(whole.exploitability, abs=0.01)


def test_single_after_one_iteration_is_that_iterations_network(run):
    keys = build_tree(sdcfr.make_game(SMALL)).keys
    single, current = (
        sdcfr.load(f"{run}@1:{name}").at_keys(keys) for name in ("single", "current")
    )
    assert single == pytest.approx(current, abs=1e-3)


@pytest.mark.parametrize("spec", [SMALL, "fhp", "push_fold", "nl_leduc(stack=[5,9],encoder=cards)"])
def test_exports_find_each_decisions_head(tmp_path, spec):
    sampler = {"name": "range", "heads": True, "traversals": 20}
    fits = {"average.steps": 20, "average.loss": "cross_entropy", "advantage.steps": 3}
    fits |= {"advantage.ridge": None, "average.ridge": None}
    run = train_inline(tmp_path / "run", spec, iterations=2, sampler=sampler, **fits, **TINY_FITS)
    game, rng, keys = sdcfr.make_game(spec), np.random.default_rng(0), []
    states = game.start(rng.random(3000))
    while len(states):
        keys.append(game.keys(states))
        actions = (rng.random((len(states), game.actions)) + game.legal(keys[-1])).argmax(axis=1)
        states, _, done = game.step(states, actions, rng.random(len(states)))
        states = states[~done]
    keys = np.concatenate(keys)
    truth = sdcfr.load(f"{run.run}:average").at_keys(keys)

    model = onnxruntime.InferenceSession(sdcfr.export(run, out=tmp_path / "model.onnx").file)
    inputs = {"features": game.features(keys), "legal": game.legal(keys), "seat": game.seats(keys)}
    assert model.run(None, inputs)[0] == pytest.approx(truth, abs=1e-4)
    file = sdcfr.export(run, out=tmp_path / "policy.sdcfr").file
    assert (sdcfr.load(f"{file}:average").at_keys(keys) == truth).all()


def test_a_learner_may_have_no_board(tmp_path):
    few = {"sampler.traversals": 1, "average.steps": 5, "learners": 3}
    run = train_inline(tmp_path, "fhp_heads", iterations=8, **few, **TINY_FITS)
    assert sdcfr.load(run).probabilities(["AsKd"]).sum() == pytest.approx(1)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    settings = {"sampler": "range", "average.steps": 5, "average.memory": 500, "learners": 2}
    whole = train_inline(tmp_path / "whole", SMALL, iterations=4, **settings, **TINY_FITS)
    half = train_inline(tmp_path / "half", SMALL, iterations=2, **settings, **TINY_FITS)
    sdcfr.resume(half, iterations=4, quiet=True)
    for kind in ("advantage", "average"):
        files = [tmp_path / name / kind / "000004.safetensors" for name in ("whole", "half")]
        assert files[0].read_bytes() == files[1].read_bytes()
    with pytest.raises(sdcfr.UsageError, match=r"sampler\.heads cannot change"):
        sdcfr.resume(whole, iterations=5, sampler={"heads": False})


@pytest.mark.parametrize(("name", "heads"), [("format1_fhp", False), ("format1_heads", True)])
def test_a_copy_of_a_runs_config_trains_as_that_run_did(tmp_path, name, heads):
    stored = STORED_RUNS / name / "config.yaml"
    copy = load_plan(shutil.copy(stored, tmp_path / "mine.yaml")).algorithm
    assert copy.sampler == load_plan(stored).algorithm.sampler
    assert (
        copy.sampler.heads,
        bool(copy.advantage.passes),
        bool(copy.advantage.slack),
    ) == (heads,) * 3


@pytest.mark.parametrize(
    ("game", "overrides", "message"),
    [
        ("fhp", {"sampler.name": "external"}, "choose sampler=range"),
        ("fhp_heads", {"matchmaker.pool": ["uniform"]}, "needs matchmaker=self_play"),
        ("fhp_heads", {"sampler.heads": "some"}, r"sampler\.heads"),
        ("fhp_heads", {"regret": "linear"}, "needs regret=discounted"),
        ("fhp_heads", {"advantage.start": "scratch"}, "needs advantage.start=warm"),
        ("big_leduc", {"sampler.name": "range", "average.loss": "cross_entropy"}, "heads-up poker"),
        ("limit_holdem", {"sampler.name": "range"}, "up to 1,000 betting decisions"),
    ],
)
def test_heads_are_refused_where_they_cannot_work(tmp_path, game, overrides, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        train_inline(tmp_path / "run", game, **{"sampler.heads": True} | overrides)
    assert not list(tmp_path.glob("run/*"))
