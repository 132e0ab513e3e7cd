import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import pytest

import sdcfr
from games.registry import GAMES
from tests.support.files import ROOT, manual_blocks

QUICK = ["kuhn", "iterations=6", "backend=inline"]


def python(code, cwd):
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True)


def test_json_output_is_one_object(run):
    status, out, err = run("train", *QUICK, "--json")
    trained = json.loads(out)
    assert status == 0
    assert set(trained) == {"run", "iterations", "traversals", "decisions", "seconds", "digest"}
    assert set(trained["seconds"]) == {"traverse", "fit", "total"}
    assert "iteration 1, " in err
    assert "\x1b" not in err
    scored = json.loads(run("eval", trained["run"], "--json")[1])
    assert (scored["unit"], scored["policy"], scored["iteration"]) == ("mA/g", "single", 6)
    assert scored["exploitability"] == pytest.approx(scored["nash_conv"] / len(scored["value"]))
    assert [game["name"] for game in json.loads(run("games", "--json")[1])["games"]][:2] == [
        "kuhn",
        "leduc",
    ]


def test_every_listed_game_can_be_typed_back(run):
    entries = re.findall(r"^(\w+) .*\n((?: .*\n)+)", run("games")[1], re.MULTILINE)
    assert [name for name, _ in entries] == list(GAMES)
    for name, parameters in entries:
        assert sdcfr.make_game(f"{name}({','.join(parameters.split())})") == sdcfr.make_game(name)


def test_a_match_and_a_lower_bound_have_their_json_and_their_text(run):
    match = "match", "always-raise", "Always_Fold", "--game", "holdem_6max", "--hands", "1e3"
    played = json.loads(run(*match, "--json")[1])
    assert (played["unit"], played["hands"], played["invalid_answers"]) == ("mbb/g", 1002, [0, 0])
    assert (played["mean"], played["ci95"]) == (pytest.approx([1250, -250]), [None, None])
    assert re.search(r"\+1250.0 ± \? +always-raise", run(*match)[1])
    bound = "eval", "always-fold", "--game", "nl_leduc", "--method", "LBR", "--hands", "200"
    scored = json.loads(run(*bound, "--bets", "pot, All-In", "--json")[1])
    assert (scored["lower_bound"], scored["ci95"], scored["value"]) == (750, None, [-500, 500])
    assert not {"nash_conv", "exploitability"} & set(scored)
    assert "750.0 ± ?" in run(*bound, "--bets", "pot")[1]
    status, without_bets, _ = run(*bound, "--bets", "none")
    assert (status, "750.0 ± ?" in without_bets) == (0, False)


@pytest.mark.parametrize("name", ['it\'s a [red] $(run) "x"', "-a@3:average", "uniform"])
def test_the_suggested_commands_work_for_any_folder_name(run, name, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)  # the environment is not activated
    _, out, _ = run("train", *QUICK, f"--out={name}")
    evaluate, tensorboard, query, *_ = map(shlex.split, out.split("Next:\n")[1].splitlines())
    assert "policy          single, after iteration 6" in run(*evaluate[1:])[1]
    assert run("eval", f"./{name}@2:current")[0] == 0
    assert all(shutil.which(command[0]) for command in (evaluate, tensorboard))
    assert "seat 0 to act" in run(*query[1:])[1]


def test_a_run_is_never_overwritten(run):
    run("train", *QUICK, "--out", "kept")
    Path("file").write_text("mine")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for taken in ("kept", "file", ".", "file/inside"):
        status, _, err = run("train", *QUICK, "seed=1", "--out", taken)
        assert status == 2
        assert "never overwritten" in err or "cannot create" in err
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_runs_in_the_same_second_get_their_own_folders(run, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "now")
    names = [json.loads(run("train", *QUICK, "--json")[1])["run"] for _ in range(2)]
    assert names == ["runs/kuhn-now", "runs/kuhn-now-2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{run}@7:average", "single and current at 1 to 12, and average at 5, 10, 12"),
        ("{run}@0", "no single policy at iteration 0"),
        ("{run}@last", "after @ comes a number"),
        ("{run}:best", "choose from single, average, current"),
        ("{run} --game kuhn", "trained on leduc"),
        ("{run} --method guess", "method must be exact or lbr"),
        ("{run} --method lbr", "needs heads-up poker"),
        ("uniform", "--game leduc"),
        ("nowhere", "no run folder nowhere"),
        (".", "not a run folder"),
        ("uniform --game leduc(players=3,ranks=13,cap=4)", "needs the whole game tree"),
    ],
)
def test_a_mistake_exits_with_2_and_a_message(run, leduc_run, arguments, message):
    status, out, err = run("eval", *arguments.format(run=leduc_run.run).split(), "--json")
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("run.json", b'{"format": 99}', "Upgrade sdcfr"),
        ("run.json", b"{", "run.json is damaged"),
        ("config.yaml", b"game: kuhn\niterations: 1", "networks are for another game"),
        ("config.yaml", b"game: leduc(players=3)\niterations: 1", "networks are for another game"),
        ("config.yaml", b"", "config.yaml is damaged"),
        ("advantage/000007.safetensors", b"cut short", "000007.safetensors is missing or damaged"),
    ],
)
def test_a_damaged_run_is_named(run, leduc_run, file, content, message):
    Path(shutil.copytree(leduc_run, "copy"), file).write_bytes(content)
    status, _, err = run("eval", "copy")
    assert status == 2
    assert message in err


def test_a_failed_run_exits_with_1(run):
    status, _, err = run(
        "train", *QUICK, "policy=average", "average.optimizer=sgd", "average.learning_rate=1e9"
    )
    assert status == 1
    assert "not finite" in err
    assert "kept up to iteration 6" in err
    assert run("eval", shlex.split(err.splitlines()[-2])[-1])[0] == 0


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(28, "No space left on device"), "No space left on device"),
        (MemoryError(), "ran out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "ran out of memory"),
    ],
)
def test_a_failure_of_the_machine_is_a_message(run, monkeypatch, error, message):
    monkeypatch.setattr("chief.run_folder.RunFolder.write", Mock(side_effect=error))
    status, _, err = run("train", *QUICK)
    assert status == 1
    assert message in err


def test_a_file_under_another_iterations_name_is_refused(run, leduc_run):
    folder = Path(shutil.copytree(leduc_run, "copy"), "advantage")
    shutil.copy(folder / "000003.safetensors", folder / "000002.safetensors")
    assert "holds iteration 3" in run("eval", "copy")[2]


def test_a_key_of_the_other_regret_rule_gets_a_notice(run):
    assert "regret.memory is not read" in run("train", *QUICK, "regret.memory=5")[2]
    status, _, err = run("train", *QUICK, "regret=linear", "regret.memory=5")
    assert (status, "no effect" in err) == (0, False)


def test_every_public_name_exists():
    assert [getattr(sdcfr, name).__name__ for name in sdcfr.__all__] == sdcfr.__all__


def test_the_version(run):
    assert run("--version")[:2] == (0, f"sdcfr {sdcfr.__version__}\n")


def test_a_config_error_comes_before_any_heavy_import_or_file(tmp_path):
    code = """
import sys
from games.registry import GAMES
from sdcfr.cli import main
try:
    main(["train", "learners=0"])
finally:
    print(sorted({"ray", "torch", "numba"} & set(sys.modules)))
"""
    result = python(code, tmp_path)
    assert (result.returncode, result.stdout) == (2, "[]\n")
    assert not list(tmp_path.iterdir())


def test_inline_training_imports_no_ray(tmp_path):
    code = """
import sdcfr, sys
sdcfr.train("kuhn", iterations=1, backend="inline")
print("ray" in sys.modules)
"""
    assert python(code, tmp_path).stdout == "False\n"


def test_a_game_of_no_family_loads_no_poker_engine(tmp_path):
    code = """
import sys
from sdcfr.cli import app
for command in ("query", "eval", "match", "report"):
    app([command, "uniform", "--game", "outlaw(horizon=3)"], standalone_mode=False)
app(["solve", "outlaw(horizon=3)", "--out", "x", "--iterations", "2"], standalone_mode=False)
print([name for name in sys.modules if name.startswith(("games.poker.engine", "sdcfr.poker.ch"))])
"""
    assert python(code, tmp_path).stdout.endswith("into x\n[]\n")


def test_a_mistaken_key_is_named_before_any_heavy_import(tmp_path):
    code = """
import sdcfr, sys
try:
    sdcfr.train("leduc", travesals=9)
except sdcfr.UsageError:
    print({"numpy", "numba", "torch", "ray"} & sys.modules.keys())
"""
    assert python(code, tmp_path).stdout == "set()\n"


def test_a_hidden_package_is_explained_but_a_plain_folder_hides_none(tmp_path):
    (tmp_path / "configs").mkdir()
    assert python("import sdcfr; sdcfr.train", tmp_path).returncode == 0
    (tmp_path / "games.py").touch()
    assert "games.py hides sdcfr's own `games` package" in python("import sdcfr", tmp_path).stderr


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        ROOT / "experiments/run_sdcfr.py",
        "leduc",
        "iterations=40",
        "backend=inline",
    ]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    process = subprocess.Popen(command, cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends a pty with EIO
        while chunk := terminal.read(4096):
            screen += chunk
    assert process.wait() == 0
    assert re.search(r"━.*iteration \d+ +\d:\d\d left +\S+ decisions/s +single", screen.decode())
    assert b"Next:" in screen


def test_the_manuals_examples_run(run):
    exec(*manual_blocks("python.md", "python"), names := {})
    assert names["result"].mean[0] > 0
    exec(*manual_blocks("poker.md", "python"), names)
    Path("my.yaml").write_text(*manual_blocks("config.md", "yaml"))
    assert run("train", "my.yaml", "iterations=2", "backend=inline")[0] == 0
