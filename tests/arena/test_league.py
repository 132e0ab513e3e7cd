import json
import shutil
from pathlib import Path

import pytest

import sdcfr
from cfr.evaluators.match import play_block
from tests.arena.test_matchmakers import pairwise
from tests.support.files import manual_blocks


@pytest.fixture
def league(run, leduc_run):
    shutil.copytree(leduc_run, "folder/runs/leduc")

    def play(text, *options):
        Path("folder/league.yaml").write_text(text)
        status, out, err = run("league", "folder/league.yaml", "--json", *options)
        return json.loads(out) if status == 0 else err

    return play


def test_players_are_ordered_as_their_exact_values_are(league):
    sdcfr.solve("leduc", out="folder/solved.sdcfr")
    result = league("players: [uniform, runs/leduc@3, solved.sdcfr]")
    names = [player["name"] for player in result["players"]]
    assert names == ["solved.sdcfr", "runs/leduc@3", "uniform"]
    policies = [sdcfr.load(f"folder/{name}") for name in names[:2]]
    policies.append(sdcfr.load("uniform", game="leduc"))
    for row, column in ((0, 1), (0, 2), (1, 2)):
        exact, _ = pairwise(policies[row], policies[column])
        assert abs(result["mean"][row][column] - exact) < 2 * result["ci95"][row][column] < exact
        assert result["mean"][column][row] == pytest.approx(-result["mean"][row][column])


def test_it_goes_on_after_a_stop_and_plays_nothing_twice(league, monkeypatch):
    text = "players: [runs/leduc, uniform, always-call]\nblocks: 4\nhands: 200"
    whole, played = league(text, "--log", "other"), []

    def stopping(*arguments):
        if len(played) == 5:
            raise sdcfr.TrainingError("stopped")
        played.append(arguments)
        return play_block(*arguments)

    monkeypatch.setattr("sdcfr.api.leagues.play_block", stopping)
    assert "The same command goes on" in league(text)
    with Path("folder/league.blocks.jsonl").open("a") as log:
        log.write('{"block": "cut sh')
    played.append(None)
    assert league(text) | {"log": "other"} == whole
    reordered = league(text.replace("runs/leduc, uniform", "uniform, runs/leduc"))
    assert (len(played), reordered["mean"]) == (1 + 12, whole["mean"])
    league(text.replace("runs/leduc", "runs/leduc@11"))
    assert len(played) == 1 + 12 + 8


def test_the_manuals_league_prints_both_tables(league, run):
    league(manual_blocks("opponents.md", "yaml")[1].replace("blocks: 20", "blocks: 2"))
    out = run("league", "folder/league.yaml")[1]
    assert out.count("early") == 2
    assert out.count("±") == 3 + 6


@pytest.mark.parametrize("game", ["kuhn(players=3)", "outlaw(horizon=3)"])
def test_any_number_of_seats_will_do(league, game):
    sdcfr.solve(game, out="good", iterations=50)
    result = league("players:\n  bad: uniform\n  good: good\nblocks: 4")
    assert [player["name"] for player in result["players"]] == ["good", "bad"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("players: [uniform]", "2 to 100 players"),
        ("players: [uniform, always-call]", "name one"),
        ("players: [uniform, uniform]", "two players have the name uniform"),
        ("players: [uniform, nowhere]", "no run folder nowhere"),
        ("players: [uniform, {name: a}]", "entry 2 of players needs a player"),
        ("player: [a, b]", "line 1: unknown key player. Did you mean players"),
        ("players: [runs/leduc, uniform]\ngame: kuhn", "cannot play kuhn"),
    ],
)
def test_a_mistake_is_explained(league, text, message):
    assert message in league(text)


def test_another_file_is_never_taken_for_the_log(league):
    text = "players: [runs/leduc, uniform]"
    assert "not a league's log" in league(text, "--log", "folder/league.yaml")
    assert Path("folder/league.yaml").read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "players",
    [
        "\n  Big-Fish V2.1: always-call\n  José: uniform",
        "\n  Big-Fish V2.1: {Player: always-call}\n  José: {player: uniform}",
        "[{name: Big-Fish V2.1, player: always-call}, {name: José, player: uniform}]",
    ],
)
def test_names_stay_as_they_were_written(players, encoding, run, tmp_path):
    text = f"game: kuhn\nblocks: 1\nhands: 100\nPlayers: {players}\n"
    (tmp_path / "league.yaml").write_text(text, encoding)
    found = json.loads(run("league", "league.yaml", "--json")[1])["players"]
    assert {one["name"] for one in found} == {"Big-Fish V2.1", "José"}
