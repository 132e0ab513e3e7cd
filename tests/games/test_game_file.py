"""A game in a user's own file."""

import pickle
import shlex
import shutil
from pathlib import Path

import pytest

import sdcfr
from sdcfr.cli import main
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.game_spec import parse_game
from sdcfr.inputs.yaml_source import read_arguments
from tests.games.test_fingerprint import COINS
from tests.support.files import TOY_GAMES
from tests.support.runs import train_inline

SHORT = {"advantage.steps": 20, "average.steps": 3, "sampler.traversals": 500}


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Path(shutil.copy(TOY_GAMES, "My game's.py"))


def test_it_trains_and_the_suggested_command_measures_it(mine, capsys):
    overrides = [f"{key}={value}" for key, value in SHORT.items()]
    with pytest.raises(SystemExit, match="0"):
        main(["train", f"{mine}:Weather", "iterations=20", "backend=inline", *overrides])
    command = capsys.readouterr().out.split("Next:\n")[1].splitlines()[0]
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(command)[1:])
    (run,), game = Path("runs").glob("Weather-*"), f"{mine}:Weather"
    uniform = sdcfr.evaluate("uniform", game=game)
    assert sdcfr.evaluate(run, game=game).nash_conv < uniform.nash_conv / 5
    assert sdcfr.match([run, run], game=game, hands=100).hands == 100


def test_a_run_never_executes_the_file_that_it_names(mine):
    run = train_inline("run", f"{mine}:Weather", **SHORT)
    mine.write_text("open('executed', 'w')")
    for use in (sdcfr.load, sdcfr.evaluate, sdcfr.resume):
        with pytest.raises(sdcfr.UsageError, match=f"if you trust it, pass --game {mine}:Weather"):
            use(run)
    with pytest.raises(sdcfr.UsageError, match="if you trust it"):
        sdcfr.train("run/config.yaml")
    with pytest.raises(sdcfr.UsageError, match="cannot play kuhn"):
        sdcfr.load(run, game="kuhn")
    assert not Path("executed").exists()


def test_a_moved_file_resumes_but_not_one_with_other_features(mine):
    run = train_inline("run", f"{mine}:Weather", **SHORT)
    mine.rename("moved.py")
    assert sdcfr.resume(run, game="moved.py:Weather", iterations=5, quiet=True).iterations == 5
    with pytest.raises(sdcfr.UsageError, match="game cannot change"):
        sdcfr.resume(run, game="moved.py:Storm", iterations=6, quiet=True)
    wider = TOY_GAMES.read_text().replace("size = 13", "size = 14").replace("(12)", "(13)")
    Path("moved.py").write_text(wider)
    with pytest.raises(sdcfr.UsageError, match="has changed .* number of features"):
        sdcfr.resume(run, game="moved.py:Weather", iterations=6, quiet=True)


def test_its_text_travels_with_it_even_with_a_bom_crlf_and_a_cached_kernel(mine):
    kernel = "import numba\nWeather.heads = numba.njit(cache=True)(lambda: 0.5)()\n"
    mine.write_text(mine.read_text() + kernel, encoding="utf-8-sig", newline="\r\n")
    sent = pickle.dumps(parse_game(f"{mine}:Weather"))
    mine.unlink()
    assert pickle.loads(sent).build().heads == 0.5


@pytest.mark.parametrize(
    ("name", "message"),
    [("Climate", "has no class Climate"), ("Transition", "subclass of"), ("Enumerable", "lacks")],
)
def test_a_wrong_class_is_explained(mine, name, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game(f"{mine}:{name}")


@pytest.mark.parametrize("arguments", [["g.py:Coins", "game.seen=[]"], ["my.yaml", "game.seen=[]"]])
def test_a_slurm_jobs_own_arguments_give_the_game_that_was_asked_for(arguments, mine):
    Path("g.py").write_text(COINS)
    Path("my.yaml").write_text("game: g.py:Coins(moves=[])")
    command = shlex.split(sdcfr.slurm(*arguments, out="run").script.splitlines()[-1])
    config, given = read_arguments(command[command.index("--") + 2 :])
    assert load_plan(config, given).env == load_plan(*read_arguments(arguments)).env
    assert any(setting.key == "game" for setting in given)  # which a requeued job must name
