import base64
import io
import random
import re
import runpy

import numpy as np
import pytest
from PIL import Image

import sdcfr
from games.extras.fights.game import FightsGame
from games.extras.fights.parameters import Fights
from tests.support.files import ROOT
from tests.support.mock_server import prompt
from tests.support.runs import train_inline

write_bouts = runpy.run_path(ROOT / "experiments/synthetic_bouts.py")["write_bouts"]

BOUTS = """r_fighter,b_fighter,winner,sig_str_diff
José Uno,Ann O'Two,Red,9
Ann O'Two,Cy Three,Blue,-4
Cy Three,José Uno,Red,2
"""
FIGHTERS = """name,height,reach,stance,wins
José Uno,180.34,190,Orthodox,9
Ann O'Two,170.18,,Southpaw,3
Cy Three,190.5,185,Orthodox,1
"""


def make(folder, bouts=BOUTS, fighters=FIGHTERS, encoding="utf-8", **parameters):
    for name, text in (("bouts", bouts), ("fighters", fighters)):
        (folder / f"{name}.csv").write_text(text, encoding, newline="")
        parameters[name] = folder / f"{name}.csv"
    return FightsGame(Fights(**{"held_out": 0.9} | parameters))


def contents(game):
    keys = game.keys(np.arange(len(game._bouts)))
    return game.features(keys).round(4).tolist(), game._winners.tolist(), game._dealt.tolist()


def notes(game):
    told = []
    game.prepare(lambda note, _: told.append(note))
    return "\n".join(told)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_planted_signal_is_found_and_none_is_made_up(tmp_path, shuffled):
    chance = write_bouts(tmp_path, bouts=8000, fighters=2000)
    header, *rows = (
        line.rpartition(",") for line in (tmp_path / "bouts.csv").read_text().splitlines()
    )
    winners = [row[2] for row in rows]
    if shuffled:
        random.Random(0).shuffle(winners)
        lines = [
            "".join(header),
            *(f"{row[0]},{won}" for row, won in zip(rows, winners, strict=True)),
        ]
        (tmp_path / "bouts.csv").write_text("\n".join(lines))
    files = {f"game.{name}": tmp_path / f"{name}.csv" for name in ("bouts", "fighters")}
    policy = sdcfr.load(train_inline(tmp_path / "run", "fights", iterations=20, **files))
    result, held_out = sdcfr.evaluate(policy), policy.game.start_outcomes()[0]
    red = np.array(winners)[held_out] == "Red"
    assert not set(held_out) & set(policy.game.for_training().start_outcomes()[0])
    assert (result.bouts, result.always_red) == (len(red), pytest.approx(red.mean()))
    if shuffled:
        assert result.accuracy < result.always_red + 0.005
    else:
        assert result.accuracy > ((chance[held_out] > 0.5) == red).mean() - 0.03 > red.mean()


FORMS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "a BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "a title row": lambda text: "Fights, 2020\n\n" + text,
    "other letter case": str.upper,
    "tabs and blank rows": lambda text: text.replace("\n", "\n,,\n\n").replace(",", "\t"),
    "no accent in one file": lambda text: text.replace("José Uno,180", "jose  uno,180"),
    "feet and inches": lambda text: (
        text.replace("180.34", '"5\' 11"""')
        .replace("170.18", "5'7")
        .replace("190.5", "190.5 cm")
        .replace(",,", ",--,")
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, form):
    clean = contents(make(tmp_path, held_out=0.5))
    assert contents(make(tmp_path, *map(FORMS[form], (BOUTS, FIGHTERS)), held_out=0.5)) == clean


def test_only_listed_columns_are_features(tmp_path):
    leaky = BOUTS.replace(",9", ",-70"), FIGHTERS.replace(",9", ",0")
    assert contents(make(tmp_path, *leaky)) == contents(make(tmp_path))
    assert (
        "sig_str_diff: 9" in make(tmp_path, features="Sig Str Diff").scene(np.zeros((1, 1), int))[0]
    )


def test_a_file_as_excel_saves_it_keeps_its_accents(tmp_path):
    assert contents(make(tmp_path, encoding="cp1252")) == contents(make(tmp_path))


def test_what_is_skipped_is_reported_with_its_reason(tmp_path):
    bouts = (
        BOUTS + ",,,\nCy Three,José Uno,Draw,0\nTwin,Cy Three,Red,1\nNew,Cy Three,Red,1\n,A,Red,1\n"
    )
    told = notes(
        make(tmp_path, bouts, FIGHTERS + "Twin,1,1,,0\nTWIN,2,2,,0\nCy Three,190.5,185,Orthodox,1")
    )
    for part in ("4 bouts from", "1 blank row", "as in a draw (first: ", "bouts.csv, line 6)"):
        assert part in told
    for part in ("two fighters have", "not in the table", "without two fighters", "missing value"):
        assert part in told


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bouts": BOUTS.replace("Red", "NC").replace("Blue", "Draw")}, "No usable bout is left"),
        (
            {"bouts": BOUTS.replace("winner", "result")},
            "needs a CSV header with the columns winner",
        ),
        (
            {"fighters": FIGHTERS.replace("185", "long")},
            "line 4: write the reach 'long' as a number",
        ),
        ({"fighters": FIGHTERS.replace("190.5", "190,5")}, "line 4 has more cells"),
        ({"fighters": FIGHTERS.replace("190.5", "6'3")}, "line 2: the height 180.34 needs a unit"),
        ({"bouts": BOUTS.replace("\nAnn", '\n"Ann')}, "line 3 has a quote that is not closed"),
        ({"fighters": "name,height"}, "lists no fighter"),
        ({"features": ["winner"]}, "names a bout's outcome"),
        ({"features": ["raech"]}, "no column of the files"),
    ],
)
def test_a_mistake_in_the_files_is_explained(tmp_path, change, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        make(tmp_path, **change)


def test_scored_groups_never_show_a_held_out_bout(tmp_path, serve):
    server, game = serve("\\boxed{the red corner}"), sdcfr.make_game("fights")
    result = sdcfr.match([server.player], game="fights", hands=30, group_size=1, out=tmp_path / "x")
    held_out, for_training = (
        {game.scene(key[None]).situation for key in game.keys(part.start_outcomes()[0])}
        for part in (game, game.for_training())
    )
    shown = {prompt(one).partition("\nLegal")[0] for one in server.requests}
    assert len(shown) > 20
    assert shown <= for_training - held_out
    assert result.invalid_answers == [0]


def test_a_vision_model_sees_two_portraits_and_nothing_else(tmp_path, serve):
    (folder := tmp_path / "portraits").mkdir()
    Image.new("RGBA", (900, 30), (255, 0, 0, 255)).save(folder / "jose-uno.jpg", "PNG")
    Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save(folder / "Ann-OTwo.JPG", "WEBP", lossless=True)
    Image.new("P", (8, 8)).save(folder / "cy-three.jpg", "PNG")
    Image.new("RGB", (8, 8)).save(tmp_path / "outside.jpg")
    (folder / "linked.jpg").symlink_to(tmp_path / "outside.jpg")
    (folder / "._cy-three.jpg").write_text("macOS")
    (folder / "broken.jpg").write_text("<html>")
    extra = "".join(f"{name},Cy Three,Red,0\n" for name in ("../outside", "linked", "broken"))
    told = notes(make(tmp_path, BOUTS + extra, portraits=folder, held_out=1))
    assert "2 bout(s) held out without both" in told
    assert "1 bout(s) held out with a portrait that is no image" in told

    def answer(request):
        *pictures, text = request["messages"][-1]["content"]
        assert not re.search("Uno|Three|Orthodox", str([request["messages"][0], text]))
        urls = (
            part["image_url"]["url"].removeprefix("data:image/jpeg;base64,") for part in pictures
        )
        red, _ = (Image.open(io.BytesIO(base64.b64decode(url)), formats=["JPEG"]) for url in urls)
        colour = tuple(round(channel / 255) for channel in red.getpixel((0, 0)))
        assert max(red.size) <= 512
        return {(1, 0, 0): r"Fit. \boxed{RED}", (1, 1, 1): r"\boxed{red}", (0, 0, 0): "Red!"}[
            colour
        ]

    game = f"fights(bouts={tmp_path}/bouts.csv,portraits={folder},held_out=1)"
    result = sdcfr.evaluate(serve(answer).player, game=game)
    assert (result.answers, result.invalid_answers) == (3, 1)
    assert (result.value[0], result.accuracy, result.always_red) == pytest.approx(
        (-1 / 3, 1 / 3, 2 / 3)
    )


def with_heights(written):
    heights = range(160, 200)
    fighters = "name,height\n" + "".join(f"F{one},{written(one)}\n" for one in heights)
    bouts = "".join(f"F{one},F{160 + one * 7 % 40},Red\n" for one in heights if one * 6 % 40)
    return {"bouts": f"r_fighter,b_fighter,winner\n{bouts}", "fighters": fighters}


@pytest.mark.parametrize(
    "written",
    [
        "{} cms".format,
        "{} Centimetres".format,
        "{}hands".format,
        "${}".format,
        lambda one: f"{one / 100} meters" if one % 2 else f"{one} cms.",
        lambda one: f"{one / 2.54:.6f} inches" if one % 2 else f"{one} cm",
    ],
)
def test_numbers_with_any_unit_are_numbers(tmp_path, written):
    found, clean = (contents(make(tmp_path, **with_heights(one)))[0] for one in (written, str))
    assert np.array(found) == pytest.approx(np.array(clean), abs=2e-4)


@pytest.mark.parametrize("written", ["1:{}".format, lambda one: f"{one} {'xy'[one % 2]}"])
def test_numbers_that_cannot_be_read_are_not_taken_for_categories(tmp_path, written):
    with pytest.raises(sdcfr.UsageError, match=r"fighters.csv, line \d+: the height '1"):
        make(tmp_path, **with_heights(written))


def test_a_run_from_before_unit_words_keeps_its_categories(tmp_path):
    make(tmp_path, **with_heights("{} cms".format))
    files = {name: str(tmp_path / f"{name}.csv") for name in ("bouts", "fighters")}
    run = train_inline(tmp_path / "run", "fights", iterations=1, game=files | {"unit_words": False})
    config = tmp_path / "run" / "config.yaml"
    config.write_text(config.read_text().replace("  unit_words: false\n", ""))
    assert "unit_words" not in config.read_text()
    assert sdcfr.load(run).game.feature_size == 1 + 2 * 12
