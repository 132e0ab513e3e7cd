"""A run is not opened with a game that has changed."""

import json
from pathlib import Path

import pytest

import sdcfr
from games.fingerprint import fingerprint
from tests.support.files import ROOT, TOY_GAMES
from tests.support.runs import QUICK, train_inline

COINS = """
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Coins:
    players = 2
    actions = ("pass", "bet")

    seen: tuple = ()
    moves: tuple = ()

    def turn(self):
        if len(self.seen) < 2:
            return "chance"
        return len(self.moves) if len(self.moves) < 2 else None

    def chances(self):
        return {"heads": 0.5, "tails": 0.5}

    def legal(self):
        return self.actions

    def after(self, move):
        if self.turn() == "chance":
            return replace(self, seen=(*self.seen, move))
        return replace(self, moves=(*self.moves, move))

    def information(self):
        return f"coin {self.seen[self.turn()]} after {self.moves}"

    def features(self):
        return [self.seen[self.turn()] == "heads", len(self.moves), self.moves.count("bet")]

    def payoffs(self):
        won = (self.turn() is None) * (self.seen[0] == "heads") * 2 ** self.moves.count("bet")
        return [won, -won]
"""
GAME = "coins.py:Coins"


@pytest.fixture
def stored(run):
    """A run, its export, and a solution."""
    Path("coins.py").write_text(COINS)
    train_inline("run", GAME, iterations=1, **QUICK)
    sdcfr.export("run", out="exported", game=GAME)
    sdcfr.solve(GAME, out="solved", iterations=1, quiet=True)
    return "run", "exported", "solved"


@pytest.mark.parametrize(
    ("before", "after", "part"),
    [
        ('("pass", "bet")', '("bet", "pass")', "actions"),
        ("coin {", "side {", "information sets"),
        ("len(self.moves), self", "-len(self.moves), self", "features"),
        ("* 2 **", "* 2.01 **", "payoffs"),
        ('"heads": 0.5, "tails": 0.5', '"heads": 0.4, "tails": 0.6', "moves of chance"),
        ("return self.actions", "return self.actions[len(self.moves) :]", "legal moves"),
    ],
)
def test_each_kind_of_change_is_refused_and_named(stored, before, after, part, run):
    Path("coins.py").write_text(COINS.replace(before, after))
    commands = [["eval", player] for player in stored]
    commands += [["resume", "run", "iterations=2"], ["export", "run", "--out", "again"]]
    for command in commands:
        status, _, error = run(*command, "--game", GAME)
        assert status == 2
        assert f"was made, in its {part}." in error


def test_a_change_that_does_nothing_passes_and_so_does_an_older_run(stored):
    expected = [sdcfr.evaluate(player, game=GAME).nash_conv for player in stored]
    same = COINS.replace("won", "prize").replace('"heads": 0.5, "tails"', '"tails": 0.5, "heads"')
    Path("coins.py").write_text(f"# a comment{same}")
    assert [sdcfr.evaluate(one, game=GAME).nash_conv for one in stored] == pytest.approx(expected)
    Path("run/game.json").unlink()
    Path("coins.py").write_text(COINS.replace("* 2 **", "* 3 **"))
    assert sdcfr.evaluate("run", game=GAME).iteration == 1


@pytest.mark.parametrize(
    "game",
    [
        f"{TOY_GAMES}:Weather",
        f"{ROOT}/tests/support/toy_envs.py:Harvest",
        "gym:CartPole-v1(max_episode_steps=5)",
        "openspiel:kuhn_poker",
        "fights",
    ],
)
def test_every_kind_of_game_from_outside_is_checked(game, tmp_path):
    trained = train_inline(tmp_path / "run", game, iterations=1, eval={"share": 0}, **QUICK)
    assert sdcfr.load(trained, game=game).iteration == 1
    file = tmp_path / "run" / "game.json"
    stored = json.loads(file.read_text())
    stored["payoffs"][0] += 1
    file.write_text(json.dumps(stored))
    with pytest.raises(sdcfr.UsageError, match="in its payoffs"):
        sdcfr.load(trained, game=game)


@pytest.mark.parametrize(("name", "most"), [("connect_four", 32), ("negotiation", 0)])
def test_a_game_that_may_be_slow_is_played_little(name, most, monkeypatch):
    game, episodes = sdcfr.make_game(f"openspiel:{name}"), []
    root = game.rules.root
    monkeypatch.setattr(game.rules, "root", lambda: episodes.append(1) or root())
    assert fingerprint(game)["players"] == 2
    assert len(episodes) <= most
