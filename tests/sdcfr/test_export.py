import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import sdcfr
from games.tree import build_tree
from tests.sdcfr.test_own_parts import UNUSUAL, saved
from tests.support.files import STORED_RUNS, manual_blocks
from tests.support.runs import train_inline


@pytest.fixture(scope="module")
def exported(leduc_run, tmp_path_factory):
    return sdcfr.export(leduc_run, out=tmp_path_factory.mktemp("export") / "my leduc.sdcfr")


@pytest.mark.parametrize("which", ["", ":average", ":current", "@7", "@3:current"])
def test_a_file_answers_exactly_as_its_run_does(leduc_run, exported, which):
    before, after = (sdcfr.load(f"{one}{which}") for one in (leduc_run.run, exported.file))
    keys = build_tree(before.game).keys
    assert (after.name, after.iteration) == (before.name, before.iteration)
    assert np.array_equal(after.probabilities(keys), before.probabilities(keys))


def test_a_named_policy_goes_alone(leduc_run, exported, tmp_path):
    alone = sdcfr.export(f"{leduc_run.run}@10:average", out=tmp_path / "file")
    assert (alone.policies, alone.bytes < exported.bytes / 5) == (["average"], True)
    with pytest.raises(sdcfr.UsageError, match="no single policy. It has average at 10"):
        sdcfr.load(f"{alone.file}:single")


def test_it_opens_without_ray(exported):
    code = (
        "import sys; sys.modules['ray'] = None; import sdcfr; print(sdcfr.load(sys.argv[1]).name)"
    )
    result = subprocess.run([sys.executable, "-c", code, exported], capture_output=True, text=True)
    assert result.stdout == "single\n", result.stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-100], "damaged or cut short"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum is wrong"),
        (lambda content: content.replace(b"leduc", b"kuhn "), "checksum is wrong"),
        (lambda content: content.replace(b'format\\": 2', b'format\\": 3'), "Upgrade sdcfr"),
        (lambda content: b"", "not a file from"),
        (lambda content: b"game: leduc\n", "not a file from"),
    ],
)
def test_a_damaged_file_is_refused(exported, tmp_path, damage, message):
    (tmp_path / "file").write_bytes(damage(Path(exported).read_bytes()))
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.load(tmp_path / "file")


def random_keys(game):
    rng, found = np.random.default_rng(0), []
    states = game.start(rng.random(50))
    while len(states):
        found.append(keys := game.keys(states))
        actions = (rng.random((len(keys), game.actions)) + game.legal(keys)).argmax(axis=1)
        states, _, done = game.step(states, actions, rng.random(len(keys)))
        states = states[~done]
    return np.concatenate(found)


@pytest.mark.parametrize("name", ["format1_kuhn3", "format1_holdem_cards", "outlaw(horizon=5)"])
def test_onnxruntime_gives_the_average_policy(tmp_path, name):
    run = (
        STORED_RUNS / name
        if name.startswith("format")
        else train_inline(tmp_path / "run", name).run
    )
    model = onnxruntime.InferenceSession(
        sdcfr.export(f"{run}:average", out=tmp_path / "model.ONNX").file
    )
    policy = sdcfr.load(f"{run}:average")
    game, keys = policy.game, random_keys(policy.game)
    inputs = {"features": game.features(keys), "legal": game.legal(keys), "seat": game.seats(keys)}
    assert model.run(None, inputs)[0] == pytest.approx(policy.probabilities(keys), abs=1e-4)
    assert game.action_names[0] in model.get_modelmeta().custom_metadata_map["actions"]


@pytest.mark.parametrize("own", [False, True])
def test_with_three_players_onnx_draws_iterations_as_the_run_does(tmp_path, own):
    network = saved(tmp_path, UNUSUAL, "Net") if own else None
    settings = {"advantage.network": network, "advantage.steps": 3, "average.steps": 3}
    run = train_inline(tmp_path / "run", "kuhn(players=3)", iterations=3, **settings)
    exported = sdcfr.export(run, out=tmp_path / "model.onnx", network=network)
    assert exported.policies == ["single"]
    model, game = onnxruntime.InferenceSession(exported.file), sdcfr.make_game("kuhn(players=3)")
    keys = build_tree(game).keys
    inputs = {"features": game.features(keys), "legal": game.legal(keys), "seat": game.seats(keys)}
    played = [sdcfr.load(f"{run.run}@{t}:current", network=network) for t in (1, 2, 3)]
    tables = np.array([policy.at_keys(keys) for policy in played])
    # The weights are 1, 4 and 9, out of 14.
    for draws, drawn in (([0.0, 1.1, 5.1], [0, 1, 2]), ([13.9, 0.9, 4.9], [2, 0, 1])):
        found = model.run(None, inputs | {"draws": np.float32(draws) / 14})[0]
        truth = tables[np.array(drawn)[inputs["seat"]], np.arange(len(keys))]
        assert found == pytest.approx(truth, abs=1e-4)


def test_a_lone_players_onnx_is_the_policy_that_its_run_plays(tmp_path):
    run = train_inline(tmp_path / "run", "outlaw(horizon=5)", iterations=1, eval={"share": 0})
    assert sdcfr.export(run, out=tmp_path / "a.onnx").policies == [sdcfr.load(run).name]
    with pytest.raises(sdcfr.UsageError, match="not single"):
        sdcfr.export(f"{run.run}:single", out=tmp_path / "b.onnx")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(*manual_blocks("using.md", "python"), names := {})
    assert names["probabilities"].sum(axis=1) == pytest.approx([1, 1])
    exec(*manual_blocks("games.md", "python"), names := {})
    assert names["ended"] or names["truncated"]


def test_a_mistake_replaces_nothing(run, leduc_run):
    Path("taken").write_text("mine")
    assert "already exists" in run("export", leduc_run, "--out", "taken")[2]
    assert "nothing to export" in run("export", "uniform", "--game", "kuhn", "--out", "x")[2]
    assert [file.read_text() for file in Path().iterdir()] == ["mine"]
    assert run("export", leduc_run, "--out", "taken", "--overwrite")[0] == 0
