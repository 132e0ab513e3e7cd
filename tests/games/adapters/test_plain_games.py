"""A user's plain class, starting from the one in the manual."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import sdcfr
from games.adapters.flat import Flat
from games.adapters.stepwise import Stepwise
from tests.support.files import manual_blocks
from tests.support.processes import SDCFR, running

PLAIN, BATCHED = manual_blocks("own_game.md", "python")
exec(PLAIN, names := {"__name__": __name__})
Dice = names["Dice"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "dice.py").write_text(PLAIN + BATCHED)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_manuals_game_trains_on_ray_away_from_the_checkout(folder):
    quick = ["iterations=12", "advantage.steps=30", "average.steps=3", "--out", "run", "--json"]
    with running([SDCFR, "train", "dice.py:Dice", "learners=2", *quick], folder) as command:
        status, out, err = command.finish()
    assert status == 0, err
    assert "Using 2 Learners (ray)" in err
    trained, uniform = (
        sdcfr.evaluate(one, game="dice.py:Dice") for one in (json.loads(out)["run"], "uniform")
    )
    assert trained.nash_conv < uniform.nash_conv / 4


def test_the_manuals_batched_game_is_the_same_game(folder):
    for name in ("Dice", "FastDice"):
        sdcfr.check_game(f"dice.py:{name}", episodes=200)
    returns = sdcfr.play(["uniform"] * 2, 40_000, game="dice.py:FastDice")
    assert returns.mean(axis=0) == pytest.approx(
        sdcfr.evaluate("uniform", game="dice.py:Dice").value, abs=0.02
    )


def test_parameters_reach_the_class_and_need_no_repeating(folder):
    solved = sdcfr.solve("dice.py:Dice(Sides=2)", out="file")
    assert sdcfr.query(solved, "1, 2 3", game="dice.py:Dice").actions == ["4", "doubt"]
    with pytest.raises(sdcfr.UsageError, match="if you trust it"):
        sdcfr.load(solved)
    with pytest.raises(sdcfr.UsageError, match="no parameter faces. It has sides"):
        sdcfr.make_game("dice.py:Dice(faces=2)")


class Counting(sdcfr.State):
    """One player, rewards along the way, and a game that chance may end at once."""

    players, actions = 1, ("stop", "go")

    def __init__(self, length=3, moves=()):
        self.length, self.moves = length, moves

    def turn(self):
        if not self.moves:
            return "chance"
        return None if self.moves[0] or len(self.moves) > self.length else 0

    def chances(self):
        return [(True, 0.25), (False, 0.75), ("never", 0)]

    def legal(self):
        return self.actions

    def after(self, move):
        return Counting(self.length, (*self.moves, move))

    def information(self):
        return frozenset([("chance", self.moves[0]), " ".join(self.moves[1:])])

    def payoffs(self):
        return 10 * (self.moves[0] is True) + self.moves.count("go") + 1


@pytest.mark.parametrize(("length", "kind"), [(3, Flat), (30, Stepwise)])
def test_small_and_large_games_pay_along_the_way(length, kind, tmp_path):
    (file := tmp_path / "counting.py").write_text(f"from {__name__} import Counting")
    spec = f"{file}:Counting(length={length})"
    assert isinstance(sdcfr.make_game(spec), kind)
    sdcfr.check_game(spec, episodes=20)
    returns = sdcfr.play(["uniform"], 1000, game=spec)
    assert abs(returns.mean() - (3.5 + 0.375 * length)) < 3 * np.std(returns) / 1000**0.5


def broken(**methods):
    return type("Broken", (Dice,), methods)


def mutate(self, move):
    child = Dice.after(self, move)
    object.__setattr__(self, "moves", child.moves)
    return child


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (
            broken(chances=lambda s: {1: 0.5, 2: 0.25 if s.dice == (2,) else 0.5}),
            r"sum to one, not to 0.75 \(after 2\)",
        ),
        (
            broken(legal=lambda s: [] if s.moves == (3,) else Dice.legal(s)),
            r"needs a legal action \(after \d, \d, 3\)",
        ),
        (broken(after=mutate), r"must not change the parent state \(after \d, \d, \d\)"),
        (broken(after=lambda s, move: None), "must return a new state"),
        (broken(information=lambda s: len(s.moves)), r"one legal set, but \d has \[.*\] and \["),
        (
            broken(
                turn=lambda s: 0,
                after=lambda s, _: replace(s),
                information=lambda s: "",
                payoffs=lambda s: [0, 0],
            ),
            r"must end, but goes on after .* moves \(after \d, \d, .*\.\.\.\)",
        ),
        (broken(features=lambda s: s.dice), "features must follow from information"),
        (broken(features=lambda s: [1]), "must not share their features"),
        (broken(features=lambda s: [1, *s.moves]), "must always give as many numbers"),
        (broken(information=lambda s: object()), "must hold text, numbers or tuples"),
        (broken(legal=lambda s: [1]), "1, which is not one of actions"),
        (broken(payoffs=lambda s: [0]), "must give 2 finite numbers"),
        (broken(payoffs=lambda s: 1 / 0), r"raised ZeroDivisionError in .*plain_games.py, line"),
        (broken(payoffs=lambda s: {1: 0}), "led to KeyError"),
        (broken(actions=([1], [2])), "unhashable"),
        (broken(turn=lambda s: 2), "must give a seat from 0 to 1"),
        (type("Empty", (), {"after": 0}), "Empty lacks players, actions, turn"),
    ],
)
def test_a_broken_rule_is_named_with_its_moves(game, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.check_game(game, episodes=50)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("def step(self, s, a, d): return sdcfr.Transition(s, s[:, :2], a < 0)", "must end"),
        ("feature_size = 3", "features must have the shape"),
        ("def step(self, *_): return {}[1]", "raised KeyError in .*broken.py, line"),
        ("players = None", "TypeError"),
    ],
)
def test_a_broken_batched_game_is_refused_before_training(folder, change, message):
    (folder / "broken.py").write_text(f"{BATCHED}\nclass Broken(FastDice):\n    {change}")
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game("broken.py:Broken")


@pytest.mark.slow
def test_sets_and_mappings_mean_the_same_in_every_process(folder):
    (folder / "loose.py").write_text("""
from dataclasses import make_dataclass
from dice import Dice
Seen = make_dataclass("Seen", ["facts"])
class Loose(Dice):
    actions = {*Dice.actions, "spare", "another"}
    def information(self): return Seen({super().information(), "a", "b", "c"})
    def payoffs(self): return dict(enumerate(super().payoffs()))
""")
    command = [SDCFR, "solve", "loose.py:Loose(sides=2)", "--out", "file"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "1"}, check=True)
    loose = sdcfr.evaluate("file", game="loose.py:Loose")
    assert loose.nash_conv < 0.01
    assert loose.value == pytest.approx(sdcfr.solve("dice.py:Dice(sides=2)", out="plain").value)


def test_an_error_in_the_file_is_a_message_with_its_line(folder):
    (folder / "typo.py").write_text("players = 2\nclass Game\n")
    with pytest.raises(sdcfr.UsageError, match=r"SyntaxError.*typo.py, line 2"):
        sdcfr.make_game("typo.py:Game")
    assert "typo" not in sys.modules
