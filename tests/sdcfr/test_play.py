import io
import random
import re
from pathlib import Path

import pytest
from pokerkit import HandHistory

import sdcfr
from tests.support.files import TOY_GAMES


@pytest.fixture
def play(run, monkeypatch):
    def sit(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return run("play", *arguments, "--seed", "1")

    return sit


def test_a_typo_asks_again_and_the_score_runs_on(play):
    lines = ["rase", "", "r", "9", "?", "RAISE TO 300", "q"]
    status, out, _ = play(lines, "human", "always-fold", "--game", "holdem", "--seat", "0")
    assert status == 0
    assert out.count("is no move here") == 3
    assert "That could be raise to 200 or raise to 300." in out
    assert "Hint: fold 100%, call 50 0%" in out
    assert out.endswith("Final score: +100 in 1 hand (+1,000 mbb/g)\n")


@pytest.mark.parametrize("typed", ["raise 3bb", "r1", "raise pot", "4", "r 300"])
def test_a_size_on_the_menu_may_be_typed_as_for_a_query(play, typed):
    assert "pot 600" in play([typed], "always-call", "--game", "holdem")[1]


def test_a_person_may_bet_any_legal_size_and_the_player_searches(play):
    lines = ["raise to 120", "raise to 275", "x", "x", "hint", "bet 130"]
    player = "always-call+river(iterations=3)"
    out = play(lines, player, "--game", "holdem", "--hands", "1")[1]
    assert "a raise there goes to between 2bb and 100bb" in out
    assert "seat 1: call 175" in out
    assert "pot 550" in out
    assert "Hint: " in out


def test_a_hint_is_what_a_query_says_and_no_card_shows_early(play, leduc_run):
    out = play(["hint"], leduc_run)[1]
    (card,) = re.findall(r"card (\w)", out)
    check, bet = sdcfr.query(leduc_run, card).probabilities
    assert f"Hint: check {check:.0%}, bet {bet:.0%}" in out


@pytest.mark.parametrize(
    "game",
    [
        "kuhn(players=3)",
        "outlaw(horizon=3)",
        "openspiel:phantom_ttt",
        "openspiel:matrix_rps",
        "gym:FrozenLake-v1",
        f"{TOY_GAMES}:Weather",
    ],
)
def test_any_game_can_be_played_to_its_end(play, game):
    status, out, _ = play(["hint", "1"] * 300, "uniform", "--game", game, "--hands", "3")
    results = [float(one.replace(",", "")) for one in re.findall(r"Result: (\S+)\. ", out)]
    assert len(results) == 3
    score = re.search(r"Final score: (\S+) in 3 hands", out)[1]
    assert (status, float(score.replace(",", ""))) == (0, pytest.approx(sum(results), abs=1e-4))


@pytest.mark.parametrize(
    "game",
    ["holdem(stack=8)", "limit_holdem", "push_fold", "holdem(players=4,stack=[5,20,9,14],ante=7)"],
)
def test_pokerkit_replays_saved_hands_to_the_same_result(play, game):
    name = 'it\'s "a"\\ \x7f\n🂡'
    exported = sdcfr.load("uniform", game=game)
    lines = random.Random(0).choices([*"1222345", "raise 61%", "raise to 730"], k=3000)
    Path("hands").mkdir()
    Path("hands/00002.phh").write_text("mine")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sdcfr.api.loading.load_players", lambda *_: [exported])
        out = play(lines, name, "--hands", "40", "--save", "hands")[1]
    assert Path("hands/00002.phh").read_text() == "mine"
    saved = re.findall(r"Result: (\S+)\. .*\nSaved as (.*)", out)
    assert len(saved) == 40
    for result, file in saved:
        with Path(file).open("rb") as content:
            history = HandHistory.load(content)
        *_, end = history
        assert not end.status
        assert end.stacks == history.finishing_stacks
        assert end.payoffs[history.players.index("you")] == int(result.replace(",", ""))
        assert any(player.startswith(name) for player in history.players)
    assert len(list(Path("hands").iterdir())) == 41


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--game", "fhp", "--save", "hands"], "no variant for this game"),
        (["--game", "holdem(small_blind=100)", "--save", "hands"], "blinds are equal"),
        (["--game", "kuhn", "--seat", "2"], "seats are 0 to 1"),
    ],
)
def test_a_mistake_comes_before_the_first_hand(play, arguments, message):
    status, out, err = play([], "uniform", *arguments)
    assert (status, out) == (2, "")
    assert message in err
