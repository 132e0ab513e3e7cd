"""What every architecture must do. A toy one shows that a class and a registration are enough."""

import json

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors import safe_open

import sdcfr
from cfr.fitting.fit import fit
from cfr.fitting.settings import FitSettings
from cfr.networks.building import (
    NetworkStack,
    architecture_named,
    choose_spec,
    format_1_spec,
    is_for_game,
    load_network,
    make_network,
)
from cfr.networks.layered import LayeredNetwork, affine
from cfr.networks.network import network_inputs
from cfr.networks.registry import ARCHITECTURES
from cfr.poker.network_ranges import outputs_at_legal
from cfr.poker.range_policy import KeyByKey, by_ranges
from cfr.policies.bots import make_bot
from cfr.policies.network_policies import NetworkPolicy
from cfr.samples import Samples
from cfr.team import Solo
from games.poker.engine.infosets import CARD_BITS, LEGAL_SHIFT
from games.tree import build_tree
from tests.support.runs import train_inline

SPEC = "nl_leduc(stack=4,encoder=cards)"
every_network = pytest.mark.parametrize("name", [*ARCHITECTURES, "toy"])


class Toy(LayeredNetwork):
    def layer_inputs(self, parameters, features):
        for weight, bias in self.dense_layers(parameters)[:-1]:
            yield features
            features = affine(features, weight, bias).tanh()
        yield features


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.setitem(ARCHITECTURES, "toy", f"{__name__}:Toy")


@pytest.fixture(scope="module")
def game():
    return sdcfr.make_game(SPEC)


@pytest.fixture(scope="module")
def keys(game):
    return build_tree(game).keys


def fresh(name, game, softmax=False):
    spec = choose_spec(architecture_named(name).rows_of(game), name, (16, 16), softmax)
    return make_network(game, spec).reset(np.random.default_rng(0))


def scrambled(name, game, seed=0, softmax=False):
    network = fresh(name, game, softmax)
    network.flat[:] = torch.from_numpy(
        np.random.default_rng(seed).normal(0, 0.3, len(network.flat))
    )
    return network


def as_policy(network):
    return NetworkPolicy(network.game, "current", 1, [network.save()] * 2)


@every_network
@pytest.mark.parametrize("softmax", [False, True])
def test_a_fresh_one_plays_uniformly(name, softmax, game, keys):
    played = as_policy(fresh(name, game, softmax)).at_keys(keys)
    assert played == pytest.approx(make_bot(game, "uniform").at_keys(keys))


@every_network
def test_it_comes_back_from_its_spec_and_weights_for_its_own_game_alone(name, game, keys):
    network = scrambled(name, game)
    again = load_network(game, network.save())
    assert (again.outputs_at_infosets(keys) == network.outputs_at_infosets(keys)).all()
    assert is_for_game(game, network.save())
    for other in ("kuhn", "nl_leduc(stack=9,encoder=cards)", "nl_leduc(stack=4)"):
        assert not is_for_game(sdcfr.make_game(other), network.save())


@pytest.mark.parametrize("name", ["mlp", "cards", "heads"])
@pytest.mark.parametrize("softmax", [False, True])
def test_format_1_weights_get_the_spec_that_they_were_made_from(name, softmax, game):
    spec, weights = fresh(name, game, softmax).save()
    assert format_1_spec(weights, game.feature_size, game.actions) == spec


@every_network
def test_a_stack_answers_as_its_networks_do(name, game, keys):
    networks = [scrambled(name, game, seed) for seed in range(3)]
    stack = NetworkStack.of(game, [network.save() for network in networks])
    one_by_one = np.array([network.outputs_at_infosets(keys) for network in networks])
    assert stack.outputs(keys, network_inputs(game, keys)) == pytest.approx(one_by_one, abs=1e-4)


@every_network
@pytest.mark.parametrize("softmax", [False, True])
def test_a_whole_range_is_answered_as_its_hands_are(name, softmax, game, keys):
    policy = as_policy(scrambled(name, game, softmax=softmax))
    decisions = game.tree.keys(game.tree.decisions_of(1, 1), game.key_words)
    late = keys[(keys[:, 1:] == decisions[0, 1:]).all(axis=1)]
    hands = np.tile(late[:, 0] & np.uint64(CARD_BITS), 2).view(np.int64)
    assert min(len(decisions), len(hands)) > 2
    by_key = KeyByKey(policy).at_legal(decisions, hands)
    assert by_ranges(policy).at_legal(decisions, hands) == pytest.approx(by_key, abs=1e-5)


@every_network
def test_held_hands_are_answered_as_their_keys_are(name, game, keys):
    policy = as_policy(scrambled(name, game, softmax=True))
    decisions, hands = game.split(keys)
    decision = game.tree.keys(game.tree.decisions_of(1, 1), game.key_words)[-1]
    own = np.flatnonzero((decisions == decision).all(axis=1))
    chosen = np.array([4, 0, 4, 2])
    answers = by_ranges(policy).holding(hands[own])(decision, chosen)
    assert answers == pytest.approx(policy.at_keys(keys[own[chosen]]), abs=1e-5)


@every_network
def test_a_range_is_answered_by_the_weights_that_were_loaded_last(name, game):
    first, second = (scrambled(name, game, seed) for seed in range(2))
    decisions = game.tree.keys(game.tree.decisions_of(0, 0), game.key_words)
    asked = decisions, game.split(game.keys(game.start(np.linspace(0, 0.9, 4))))[1]
    before = outputs_at_legal(first, *asked)
    after = outputs_at_legal(first.load(second.save().weights), *asked)
    assert (after == outputs_at_legal(second, *asked)).all()
    assert (after != before).any()


@pytest.mark.parametrize("name", [name for name in [*ARCHITECTURES, "toy"] if name != "towers"])
@pytest.mark.parametrize("optimizer", ["adam", "rotated_adam", "soap"])
def test_it_fits_a_few_rows(name, optimizer, game, keys):
    network, rng = fresh(name, game), np.random.default_rng(0)
    rows = network.rows
    own = keys if rows is game else np.unique(keys[:, :1] % 2**LEGAL_SHIFT, axis=0)
    own = own[:: len(own) // 4]
    targets = (rng.normal(size=(len(own), rows.actions)) * rows.legal(own)).astype(np.float32)
    samples = Samples(own, targets, np.ones(len(own), np.float32))
    settings = FitSettings(steps=150, learning_rate=0.02, optimizer=optimizer)
    assert fit(network, rows, samples, settings, Solo(), rng) < 0.02


@every_network
def test_it_trains_resumes_and_exports_under_its_name(name, game, keys, tmp_path):
    fits = {"network": name, "hidden": [8], "steps": 3, "ridge": None}
    settings = {
        "sampler": {"name": "range", "traversals": 4, "heads": name == "heads"},
        "advantage": fits,
        "average": fits | {"loss": "cross_entropy"},
    }
    if name == "towers":
        settings = {part: {"network": name, "hidden": [8]} for part in ("advantage", "average")}
        settings["sampler"] = {"name": "block", "traversals": 16}
    run = train_inline(tmp_path / "run", SPEC, iterations=2, **settings).run
    sdcfr.resume(run, iterations=3, quiet=True)
    with safe_open(f"{run}/advantage/000003.safetensors", "numpy") as file:
        specs = json.loads(file.metadata()["sdcfr"])["networks"]
    assert [(spec["architecture"], spec["hidden"]) for spec in specs] == [(name, [8])] * 2

    exported = sdcfr.export(run, out=tmp_path / "policy.sdcfr").file
    for policy in ("single", "average"):
        truth = sdcfr.load(f"{run}:{policy}").at_keys(keys)
        assert (sdcfr.load(f"{exported}:{policy}").at_keys(keys) == truth).all()
    model = onnxruntime.InferenceSession(sdcfr.export(run, out=tmp_path / "model.onnx").file)
    inputs = {"features": game.features(keys), "legal": game.legal(keys), "seat": game.seats(keys)}
    assert model.run(None, inputs)[0] == pytest.approx(truth, abs=1e-4)
    single = sdcfr.export(f"{run}:single", out=tmp_path / "single.onnx").file
    found = onnxruntime.InferenceSession(single).run(
        None, inputs | {"draws": np.float32([0.99] * 2)}
    )
    assert found[0] == pytest.approx(sdcfr.load(f"{run}:current").at_keys(keys), abs=1e-3)


def test_a_run_of_an_unknown_architecture_says_so(tmp_path):
    run = train_inline(tmp_path, iterations=1, advantage={"network": "toy"}, eval={"share": 0})
    exported = sdcfr.export(run, out=tmp_path / "policy.sdcfr")
    del ARCHITECTURES["toy"]
    with pytest.raises(sdcfr.UsageError, match="no network architecture toy"):
        sdcfr.load(exported)


@pytest.mark.parametrize(
    ("config", "overrides", "message"),
    [
        ("kuhn", {"advantage.network": "cards"}, "needs game.encoder=cards"),
        ("kuhn", {"average.network": "towers"}, "needs sampler=block"),
        ("kuhn", {"average.network": "Heads"}, "needs sampler.heads=true"),
        ("kuhn", {"sampler": "outcome", "baseline.network": "cards"}, "needs game.encoder=cards"),
        (
            "kuhn",
            {"advantage.network": "cnn"},
            "or mlp or residual or toy or your own as FILE.py:Class, not cnn",
        ),
        (
            "fhp_heads",
            {"advantage.network": "mlp", "sampler.heads": True},
            "needs sampler.heads=false",
        ),
    ],
)
def test_one_that_does_not_suit_is_refused_at_once(tmp_path, config, overrides, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        train_inline(tmp_path / "run", config, **overrides)
    assert not (tmp_path / "run").exists()
