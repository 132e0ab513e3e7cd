"""No command loses a file, and what it prints and writes says what is true."""

import json
import os
import shutil
import signal
import stat
from pathlib import Path

import pytest

import sdcfr
from cfr.poker.solver.by_ranges import RangeSolver
from cfr.policies.policy_file import PolicyFile, encode_policy
from cfr.solvers.tabular import TabularSolver
from sdcfr.inputs.validation import suggestion
from sdcfr.outputs import reserved_file
from sdcfr.poker.explore.explorer import Explorer
from tests.support.spots import SPOTS, spot_file

RIVER = SPOTS / "river.yaml"
NOISY = """
import os

print("imported")


def play(features, legal):
    print("thinking")
    os.write(1, b"from compiled code")
    return legal / legal.sum(axis=-1, keepdims=True)
"""


@pytest.mark.parametrize(("game", "solver"), [(RIVER, RangeSolver), ("kuhn", TabularSolver)])
def test_a_stopped_solve_goes_beside_the_old_one(run, monkeypatch, game, solver):
    solve = "solve", game, "--out", "s.sdcfr", "--overwrite", "--iterations"
    run(*solve, "50")
    good, iterate = Path("s.sdcfr").read_bytes(), solver.iterate

    def interrupted(self, *spread):
        iterate(self, *spread)
        if self.iteration == 3:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(solver, "iterate", interrupted)
    for beside in ("s.unfinished-1.sdcfr", "s.unfinished-2.sdcfr"):
        status, _, error = run(*solve, "50")
        assert (status, f"{beside} has the strategy of iteration 3" in error) == (130, True)
        assert (Path("s.sdcfr").read_bytes(), sdcfr.load(beside).iteration) == (good, 3)
    assert (run(*solve, "2")[0], sdcfr.load("s.sdcfr").iteration) == (0, 2)


def test_a_solution_states_its_accuracy(run):
    sdcfr.solve(RIVER, out="solved", iterations=5, quiet=True)
    stated = f"{sdcfr.evaluate('solved').exploitability / 200 * 100:.3g}% of the pot"
    run("export", "solved", "--out", "copy")
    for file in ("solved", "copy"):
        assert stated in run("query", file)[1]
        assert stated in json.loads(run("query", file, "--ev", "--json")[1])["notes"][0]
    assert stated in run("query", "solved", "--range", "any")[2]
    assert stated in Explorer(sdcfr.load("solved"), "").point({})["policy"]
    run("report", "solved")
    assert stated in Path("report.html").read_text()


def test_a_table_states_its_accuracy_or_that_it_has_none(run):
    sdcfr.solve("kuhn", out="solved", algorithm="cfr", iterations=1, quiet=True)
    stated = f"{sdcfr.evaluate('solved').exploitability:.3g} mA/g"
    assert stated in sdcfr.query("solved").notes[0]
    file = PolicyFile(Path("solved").read_bytes(), "solved")
    Path("old").write_bytes(encode_policy(file.game, file.policies, 1, file.tensors))
    assert "without its accuracy" in sdcfr.query("old").notes[0]


def test_a_file_is_for_one_command_at_a_time(run, leduc_run):
    os.symlink("out", "link")
    with reserved_file("out", overwrite=False):
        for command in (["solve", "kuhn"], ["export", leduc_run], ["report", leduc_run]):
            for name in ("out", "link"):
                status, _, error = run(*command, "--out", name, "--overwrite")
                assert (status, "another command is writing" in error) == (2, True)
    assert run("solve", "kuhn", "--out", "out")[0] == 0
    assert sorted(os.listdir()) == ["link", "out"]


@pytest.mark.parametrize(
    "command",
    [
        "solve s.yaml --out s.yaml",
        "solve s.yaml --out link",
        "export all.sdcfr@10:single --out all.sdcfr",
        "report all.sdcfr --out all.sdcfr",
        "report mine.py:play --game kuhn --out mine.py",
        "export run --out run/config.yaml",
        "solve kuhn --out run/advantage/000001.safetensors",
    ],
)
def test_an_input_is_never_overwritten(run, leduc_run, command):
    shutil.copy(RIVER, "s.yaml")
    os.symlink("s.yaml", "link")
    Path("mine.py").write_text(NOISY)
    sdcfr.export(shutil.copytree(leduc_run, "run"), out="all.sdcfr")
    before = (out := Path(command.split()[-1])).read_bytes()
    assert (run(*command.split(), "--overwrite")[0], out.read_bytes()) == (2, before)


def test_only_the_named_file_changes(run):
    Path("kuhn.partial").write_text("mine")
    Path("kuhn").touch(0o600)
    os.symlink("kuhn", "link")
    for out in ("kuhn", "link", "n" * 255):
        assert run("solve", "kuhn", "--out", out, "--overwrite", "--iterations", "7")[0] == 0
    assert (Path("kuhn.partial").read_text(), os.readlink("link")) == ("mine", "kuhn")
    assert (sdcfr.load("kuhn").iteration, stat.S_IMODE(os.stat("kuhn").st_mode)) == (7, 0o600)
    os.mkfifo("pipe")
    for command in ("solve", "report"):
        status, _, error = run(command, "kuhn", "--out", "pipe", "--overwrite")
        assert (status, "is a pipe" in error, Path("pipe").is_fifo()) == (2, True, True)


def test_what_a_users_code_prints_stays_out_of_the_result(tmp_path, capfd):
    from sdcfr.cli import main

    (tmp_path / "noisy.py").write_text(NOISY)
    with pytest.raises(SystemExit):
        main(["eval", f"{tmp_path}/noisy.py:play", "--game", "kuhn", "--json"])
    out, error = capfd.readouterr()
    assert json.loads(out)["nash_conv"] == pytest.approx(1000 * 11 / 12)
    assert all(words in error for words in ("imported", "thinking", "from compiled code"))


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("stak", " Did you mean stack?"),
        ("fit_steps", " Did you mean fit.steps?"),
        ("fit.stpes", " Did you mean fit.steps?"),
        ("donk", " Choose from pot, stack, fit."),
        ("fit.zeal", " Choose from fit.steps, fit.batch."),
        ("other.zeal", ""),
    ],
)
def test_only_a_close_name_is_suggested(word, advice):
    assert suggestion(word, ["pot", "stack", "fit.steps", "fit.batch"]) == advice


def test_a_spot_file_gets_advice_that_fits(run, tmp_path):
    assert "Did you mean" not in run("solve", spot_file(tmp_path, limp=[1]), "--out", "s")[2]
    for command in ("explore", "query", "eval"):
        status, _, error = run(command, RIVER)
        assert (status, "Solve it first" in error) == (2, True)
