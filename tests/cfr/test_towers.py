"""Training `towers` networks on blocks, and the presets that do."""

import numpy as np
import pytest
import torch

import sdcfr
from cfr.algorithms.settings import AlgorithmSettings
from cfr.fitting.optimizers import Soap
from cfr.networks.building import load_network
from cfr.poker.blueprint.blocks.algorithms import BlockRegretMatching
from cfr.poker.blueprint.blocks.errors import HandWeights, hedge_errors, regret_errors
from cfr.poker.blueprint.blocks.tower_pair import whiten_
from games.common.errors import TrainingError
from games.poker.engine.infosets import with_hands
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.presets import response_algorithm
from sdcfr.inputs.yaml_source import read_mapping
from tests.support.runs import train_inline

SPEC = "nl_leduc(stack=3,pot_fractions=[1])"
SMALL = {
    "sampler": {"name": "block", "traversals": 60},
    "advantage": {"hidden": [24, 12], "learning_rate": 5e-3, "sync": 3},
    "average": {"hidden": [24, 12], "learning_rate": 2e-2},
    "eval.share": 0,
}
HEDGE = {
    "sampler": SMALL["sampler"] | {"temperature": 0.02, "response": 4, "whole_last_round": True},
    "average": {},
}
PRESETS = ["holdem", "limit_holdem", "royal_holdem", "flop5", "nl_leduc"]


def test_the_written_gradients_are_those_of_the_stored_networks():
    game, rng = sdcfr.make_game("nl_leduc(board=[1,1],stack=4)"), np.random.default_rng(0)
    settings = AlgorithmSettings(
        sampler={"name": "block", "boards": 2}, advantage={"hidden": [6, 5]}
    )
    algorithm = BlockRegretMatching(game, settings, seed=0)
    pair, tree, draw = algorithm._playing, algorithm._sampler.tree, algorithm._sampler.draw(rng)
    pair.flat[:] = torch.from_numpy(rng.normal(0, 0.3, len(pair.flat)))
    inputs, outputs = algorithm._inputs(draw), algorithm._sampler.arrays(draw).outputs
    errors = rng.normal(size=outputs.shape).astype(np.float32)
    pair.forward(inputs, outputs)
    pair.backward(inputs, errors)

    networks = [load_network(game, algorithm.current(seat)) for seat in (0, 1)]
    for row, child in enumerate(draw.children):
        node = tree.parent[child, None]
        hands = draw.block.words[tree.round[child]].ravel()
        features = game.features(with_hands(tree.keys(node, game.key_words), hands))
        own = networks[tree.flat.kind[node[0]]](torch.tensor(features))[:, tree.action[child]]
        assert own.detach().numpy() == pytest.approx(outputs[row], abs=1e-4)
        (own @ torch.from_numpy(errors[row])).backward()
    for seat, network in enumerate(networks):
        for name, written in pair.network(seat, pair.gradient).weights.items():
            sharing = networks if name.startswith("cards") else [network]
            truth = sum(one.named[name].grad for one in sharing).numpy()
            assert written == pytest.approx(truth, rel=1e-3, abs=1e-3)


def test_no_output_can_grow_without_limit():
    outputs = np.array([[-1e4, -30, 1, 30, 1e4]], np.float32)
    errors, one = np.sign(outputs) / 2, np.ones(1, np.float32)
    weights = HandWeights(np.ones(1, np.int64), np.zeros(1, np.int64), 0 * outputs, one, one)
    regret_errors(errors, outputs, one, np.float32(0), np.float32(0.15), weights)
    assert np.sign(errors[0]).tolist() == [1, 1, 1, -1, -1]


def test_hedge_comes_to_rest_at_the_quantal_response():
    values = np.random.default_rng(0).normal(0, 0.1, (3, 16)).astype(np.float32)
    logits, one = np.zeros_like(values), np.ones(1, np.float32)
    weights = HandWeights(np.array([3]), np.zeros(1, np.int64), 1 + logits, one, one)
    for _ in range(2000):
        strategy = torch.tensor(logits).softmax(dim=0).numpy()
        errors = values - (strategy * values).sum(axis=0)
        hedge_errors(errors, logits, strategy, 2 * one, np.float32(0.2), weights)
        logits += errors
    assert strategy == pytest.approx(torch.tensor(10 * values).softmax(dim=0).numpy(), abs=1e-4)


def test_a_whitened_layer_tells_inputs_apart_that_are_much_alike():
    rng = np.random.default_rng(0)
    varied = 5 + rng.normal(size=(500, 3)) * [1, 0.3, 0.2]
    samples = torch.tensor(np.hstack([varied, np.ones((500, 1)), np.zeros((500, 1))])).float()
    whiten_(layer := torch.tensor(rng.normal(size=(400, 5))).float(), samples)
    outputs = samples @ layer.T
    assert outputs.mean(dim=0).abs().max() < 1e-3
    assert float(outputs.std()) == pytest.approx(1, abs=1e-3)
    sizes = torch.linalg.svdvals(outputs)
    assert sizes[2] > 0.7 * sizes[0]  # 0.2 before, and random weights alone spread by a tenth
    whiten_(same := layer.clone(), samples[:1])
    assert torch.equal(same, layer)


def test_soap_solves_a_badly_scaled_problem():
    rng = np.random.default_rng(0)
    turn = np.linalg.qr(rng.normal(size=(12, 12)))[0]
    inputs = torch.tensor(rng.normal(size=(200, 12)) * np.geomspace(1, 0.01, 12) @ turn).float()
    truth, weights = torch.tensor(rng.normal(size=(2, 3, 12))).float(), torch.zeros(2, 3, 12)
    soap = Soap([weights])
    for number in range(1, 401):
        soap.step([(truth - weights) @ inputs.T @ inputs], 0.1 * (1 - number / 401), number)
    assert (weights - truth).norm() < 0.05 * truth.norm()


@pytest.mark.parametrize("rule", [{}, HEDGE], ids=["regret matching", "hedge"])
def test_one_iterations_single_is_its_current_and_so_is_its_export(rule, tmp_path):
    run = train_inline(tmp_path / "run", SPEC, iterations=1, **SMALL | rule).run
    sdcfr.export(f"{run}:single", out=tmp_path / "single.sdcfr")
    players = f"{run}:current", f"{run}:single", tmp_path / "single.sdcfr"
    current, *others = (
        sdcfr.load(one).probabilities(["Ks", "Qh c", "Ks Qh c c"]) for one in players
    )
    for other in others:
        assert other == pytest.approx(current, abs=1e-5)


@pytest.mark.parametrize("rule", [{}, HEDGE], ids=["regret matching", "hedge"])
def test_two_learners_near_an_equilibrium_and_resume_exactly(rule, tmp_path):
    settings = SMALL | rule | {"learners": 2, "average.every": 3}
    whole, half = (train_inline(tmp_path / str(n), SPEC, iterations=n, **settings) for n in (6, 3))
    assert sdcfr.resume(half, iterations=6, quiet=True).digest == whole.digest
    assert sdcfr.load(whole).networks[0].spec.architecture == "towers"
    uniform = sdcfr.evaluate("uniform", game=SPEC).nash_conv
    for policy in ("single", "average"):
        assert sdcfr.evaluate(f"{whole.run}:{policy}").nash_conv < uniform / 8
    assert sdcfr.resume(half, iterations=7, learners=1, quiet=True).iterations == 7
    with pytest.raises(sdcfr.UsageError, match=r"average\.hidden (cannot change|is not read)"):
        sdcfr.resume(half, iterations=8, average={"hidden": [4]}, quiet=True)
    with pytest.raises(sdcfr.UsageError, match=r"sampler\.temperature cannot change"):
        sdcfr.resume(half, iterations=8, sampler={"temperature": 1}, quiet=True)


@pytest.mark.parametrize("section", ["advantage", "average"])
def test_a_fit_that_diverges_names_its_rate(section, tmp_path):
    settings = SMALL | {section: {"hidden": [24] * 6, "learning_rate": 1e12}, "learners": 2}
    with pytest.raises(TrainingError, match=f"Lower {section}.learning_rate"):
        train_inline(tmp_path, SPEC, **settings)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_use_blocks_and_a_response_does_not(preset):
    plan = load_plan(preset)
    assert plan.algorithm.sampler.name == "block"
    assert response_algorithm(plan.env).sampler.name != "block"


@pytest.mark.parametrize("game", ["holdem", "holdem(ranks=5,stack=6)"])
def test_a_game_gets_its_presets_encoder_wherever_it_is_named(game, tmp_path):
    (file := tmp_path / "mine.yaml").write_text("game: limit_holdem")
    named = read_mapping({"game": game})
    plans = load_plan(game), load_plan(None, named), load_plan(file, named), load_plan(file)
    assert {plan.env.parameters.encoder for plan in plans} == {"texture"}
    own = load_plan(game, read_mapping({"game.encoder": "strength"}))
    assert (own.env.parameters.encoder, own.algorithm.sampler.name) == ("strength", "block")


@pytest.mark.parametrize(
    "game",
    [
        "holdem(stack=400)",
        "holdem(pot_fractions=[0.5,0.75,1])",
        pytest.param("holdem(pot_fractions=[0.25,0.5,1])", marks=pytest.mark.slow),
    ],
)
def test_blocks_take_deep_stacks_and_three_sizes(game, tmp_path):
    run = train_inline(tmp_path, game, iterations=1, sampler={"traversals": 8}, eval={"share": 0})
    policy = sdcfr.load(f"{run.run}:current")
    assert policy.networks[0].spec.architecture == "towers"
    assert np.ptp(policy.probabilities(["AsAd", "7s2d"]), axis=0).max() > 0


@pytest.mark.parametrize(
    ("game", "overrides", "message"),
    [
        ("holdem", {"regret": "linear"}, "needs regret=discounted"),
        ("holdem", {"matchmaker.pool": ["uniform"]}, "needs matchmaker=self_play"),
        ("holdem(stack=400,pot_fractions=[0.25,0.5,1])", {}, "up to 2,000,000 betting decisions"),
        ("nl_leduc", {"average.network": "mlp"}, "a sampler other than block"),
    ],
)
def test_blocks_are_refused_where_they_cannot_work(tmp_path, game, overrides, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        train_inline(tmp_path / "run", game, sampler="block", **{"eval.share": 0} | overrides)
    assert not list(tmp_path.glob("run/*"))
