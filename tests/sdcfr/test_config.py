import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfr.algorithms.settings import AlgorithmSettings
from chief.settings import RunSettings
from games.common.errors import UsageError
from sdcfr.inputs.config import dump_plan, load_plan
from sdcfr.inputs.presets import PRESETS
from sdcfr.inputs.validation import known_keys
from sdcfr.inputs.yaml_source import read_arguments, read_mapping
from tests.support.files import ROOT

KEYS = [key for model in (RunSettings, AlgorithmSettings) for key in known_keys(model)]
CLEAN = "game: kuhn\niterations: 10\nregret:\n  name: linear\n  memory: 1000000\n"


def plan(*arguments):
    return load_plan(*read_arguments(arguments))


@pytest.fixture
def from_file(tmp_path):
    def load(content, *arguments):
        path = tmp_path / "my.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return plan(str(path), *arguments)

    return load


@pytest.mark.parametrize("preset", PRESETS)
def test_a_resolved_config_reads_back_the_same(preset, from_file):
    others = {"outlaw": "skull=true", "diplomacy": "power=Italy", "fights": "bouts=my.csv"}
    changed = "game." + others.get(preset, "players=2")
    original = plan(preset, "iterations=3", "minutes=2", changed)
    assert from_file(dump_plan(original)) == original


def test_scientific_notation_is_numbers():
    algorithm = plan("regret=linear", "regret.memory=1e6", "advantage.learning_rate=1e-3").algorithm
    assert (algorithm.regret.memory, algorithm.advantage.learning_rate) == (1_000_000, 0.001)
    assert plan("seed=9007199254740993").run.seed == 2**53 + 1


def test_one_limit_lifts_the_other(from_file):
    def limits(result):
        return result.run.iterations, result.run.minutes

    assert limits(plan("leduc", "iterations=5")) == (5, None)
    assert limits(plan("leduc_paper", "minutes=2")) == (None, 2)
    assert limits(plan("leduc", "minutes=2", "iterations=5")) == (5, 2)
    assert limits(from_file("iterations: 5")) == (5, None)


def test_a_game_brings_its_own_defaults(from_file):
    assert plan("game=big_leduc") == plan("big_leduc") == from_file("game: big_leduc")
    assert plan() == plan("leduc") == from_file("# nothing\n")
    assert plan("game=kuhn(players=3)") == plan("kuhn", "game.players=3")
    assert from_file("game: leduc(cap=3)", "game=kuhn") == plan("kuhn")


def test_a_larger_variant_gets_the_settings_for_larger_games():
    larger = plan("leduc", "game.ranks=8")
    assert (str(larger.env), larger.algorithm) == ("leduc(ranks=8)", plan("big_leduc").algorithm)
    assert larger == plan("leduc", "game=leduc(ranks=8)") == plan("leduc(ranks=8)")
    assert larger == plan("game=leduc(ranks=8)") == plan("kuhn", "game=leduc", "game.ranks=8")
    assert plan("leduc_paper", "game.ranks=8").algorithm == plan("leduc_paper").algorithm


def test_python_overrides_may_be_nested_or_dotted():
    expected = plan("kuhn", "advantage.hidden=[8, 8]", "regret=linear")
    for given_as in ({"advantage": {"hidden": (8, 8)}}, {"advantage.hidden": [8, 8]}):
        assert load_plan("kuhn", read_mapping(given_as | {"regret": "linear"})) == expected
    with pytest.raises(UsageError, match="learners must be a whole number"):
        load_plan("kuhn", read_mapping({"learners": True}))


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.upper(),
        CLEAN.replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN.replace("1000000", "'1.0E+6'"),
        CLEAN.replace("10\n", "010\n", 1),
        "---\n" + CLEAN + "eval:\n  # every: 3\n",
        "# café\n".encode("cp1252") + CLEAN.encode(),
        "# 設定、メモ\n".encode("shift_jis") + CLEAN.encode(),
        "game: kuhn\niterations: 10\nregret: linear\nregret.memory: 1e6",
        '{"game": "kuhn", "iterations": 10, "regret": {"name": "linear", "memory": 1e6}}',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content, from_file):
    assert from_file(content) == from_file(CLEAN)


def test_anchors_share_settings(from_file):
    text = "advantage: &fit\n  steps: 7\n  batch: 9\naverage:\n  <<: *fit\n  steps: 8\n"
    average = from_file(text).algorithm.average
    assert (average.steps, average.batch) == (8, 9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\nminutes: 1\nseed: 2\n", "line 3: seed is set twice, first on line 1"),
        ("eval:\n  every: 1\nEval.Every: 2\n", "line 3: eval.every is set twice"),
        ("seed: 1\n  minutes: 1\n", "line 2: broken YAML"),
        ("seed: 1\nadvantage:\n  hidden: [1, 2\nminutes: 1\n", "line 4: broken YAML.*line 3"),
        ("eval:\n\tevery: 1\n", "line 2: YAML is indented with spaces"),
        ("seed: 1\n\nsampler:\n  traversal: 5\n", "line 4: unknown key.*mean sampler.traversals"),
        ("seed: 1\nminutes: 1:30\n", "line 2: minutes must be a number"),
        ("iterations: 1,500\n", "line 1: .*no comma"),
        ("game:\nseed: 1\n", "line 1: game is empty"),
        ("seed = 1\n", "line 1: expected lines such as"),
        ("seed: 1\n---\nseed: 2\n", "line 2: broken YAML"),
        ("a: &a {b: *a}\n", "nested too deeply"),
        ("seed: !!python/object/apply:os.getpid []\n", "seed must be a whole number"),
        (b"\x00\x01\x02", "not YAML"),
        ("#" * 200_000, "over 100,000 bytes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_explained(content, message, from_file):
    with pytest.raises(UsageError, match=message):
        from_file(content)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("leduk", "neither a file nor a preset. Did you mean leduc?"),
        ("iteratons=5", "Did you mean iterations?"),
        ("traversals=5", "Did you mean sampler.traversals?"),
        ("learning_rate=1", "advantage.learning_rate or average.learning_rate"),
        ("ranks=5", "Did you mean game.ranks?"),
        ("lr=1", "advantage.learning_rate"),
        ("out=run", "use --out"),
        ("sampler.schedule.20=1", "sampler.schedule must be a list"),
        ("advantage=3", "advantage is a section"),
        ("learners=0", "learners must be a whole number, at least 1 and at most 4,096, or auto"),
        ("learners=all", "or auto, not all"),
        ("device=gpu", "device must be cpu or cuda or auto, not gpu"),
        ("address=head", "address must be local, auto or a Ray head's HOST:PORT"),
        ("address=head:70000", "address must be"),
        ("address=auto backend=inline", "it needs address=local"),
        ("game=nowhere.py:Game", "cannot read the game file nowhere.py"),
        ("game=mine.py", "as FILE.py:Class"),
        ("iterations=2.5", "iterations must be a whole number"),
        ("iterations=1e999999", "iterations must be a whole number"),
        ("minutes=nan", "minutes must be a number, above 0"),
        ("minutes=null", "never end"),
        ("backend=dask", "backend must be ray or inline, not dask"),
        ("advantage.hidden=[]", "layer widths"),
        ("advantage.hidden=[1,", "bracket"),
        ("sampler.schedule=[[5,1],[5,2]]", "must rise"),
        ("sampler.actions=2", "choose sampler=multi_outcome"),
        ("game=kun", "Did you mean kuhn?"),
        ("game=kuhn(player=3)", "Did you mean game.players?"),
        ("game=kuhn(3)", "as name=value"),
        ("game=kuhn(players=7)", "game.players must be a whole number, at least 2 and at most 6"),
        ("game=leduc(players=3,cap=5)", "game.cap must be at most 4"),
        ("seed=1 seed=2", "seed is set twice"),
        ("leduc kuhn", "expected key=value"),
        ("seed=", "has no value"),
    ],
)
def test_a_bad_argument_is_explained(arguments, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        plan(*arguments.split())


@given(
    st.sampled_from([*KEYS, "game", "game.players", "sampler", "eval"]),
    st.text(max_size=12) | st.from_regex(r"[\[\]{}(),:01e. -]{1,10}", fullmatch=True),
)
def test_any_value_gives_a_plan_or_a_message(key, value):
    try:
        assert plan(f"{key}={value}").env.name
    except UsageError as error:
        assert str(error)  # noqa: PT017


def test_the_manual_names_every_key():
    manual = ROOT.joinpath("docs/config.md").read_text()
    assert [key for key in KEYS if f"`{key}`" not in manual] == []


def test_a_number_of_boards_is_never_taken_for_a_number_of_traversals():
    def traversals(*arguments):
        return plan(*arguments).algorithm.sampler.traversals

    assert traversals("fhp", "sampler=external") == 8000
    assert traversals("limit_holdem", "sampler=Range") == 100
    assert traversals("fhp", "sampler=range") == traversals("fhp_heads")
    assert traversals("fhp", "sampler=external", "sampler.traversals=7") == 7


def test_lists_can_be_one_item_or_unset():
    assert plan("holdem", "average.at_minutes=null").algorithm.average.at_minutes == ()
    assert plan("holdem", "eval.policies=Single").run.eval.policies == ("single",)
    bets = [plan("holdem", f"eval.bets={text}").run.eval.bets for text in ("pot,all-in", "[]", "~")]
    assert bets == [("pot", "all-in"), (), None]


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "kuhn", "sampler.traversals=8.000"],
        ["train", "kuhn", "learners=8.000"],
        ["train", "kuhn", "advantage.hidden=[8.000]"],
        ["train", "holdem(big_blind=8.000)"],
        ["train", "gym:CartPole-v1(max_episode_steps=8.000)"],
        ["train", "openspiel:goofspiel(num_cards=8.000)"],
        ["match", "uniform", "uniform", "--game", "kuhn", "--hands", "8.000"],
    ],
)
def test_a_point_before_three_digits_is_ambiguous_in_a_whole_number(arguments, run):
    status, _, error = run(*arguments)
    assert status == 2
    assert "8.000 is ambiguous, as a point may mark thousands. Write 8000" in error


def test_json_may_be_indented_with_tabs(tmp_path):
    (file := tmp_path / "a.json").write_text('{\n\t"game": "kuhn",\n\t"seed":\t5\n}')
    assert load_plan(file).run.seed == 5
