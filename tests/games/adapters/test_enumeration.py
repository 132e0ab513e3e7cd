"""Enumerating once on a machine, with limits so low that small games stand in for large ones."""

import json
import os
import py_compile
import sys
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.get_all_states import get_all_states

import sdcfr
from games import registry, tree
from games.adapters import enumeration, openspiel, sources, walk
from games.adapters.flat import Flat
from games.adapters.stepwise import Stepwise
from games.common import code_file, table_cache
from tests.games.adapters.test_plain_games import Dice, broken
from tests.games.test_fingerprint import COINS
from tests.support.runs import train_inline

KUHN, LEDUC = "openspiel:kuhn_poker", "openspiel:leduc_poker"
PRIZES = """
import bonus
from coins import Coins

PRIZE = float(open("prize.txt").read())

class Prizes(Coins):
    def payoffs(self):
        return [PRIZE + bonus.BONUS * one for one in super().payoffs()]
"""
MATRIX = 'NFG 1 R "" { "a" "b" } { 2 2 }\n\n%d -1 0 0 0 0 1 -1\n'


def as_new_process():
    openspiel._BATCHED.clear()
    registry._from_file.cache_clear()
    code_file._execute.cache_clear()
    sources._AS_READ.clear()
    for name in ("bonus", "coins"):
        sys.modules.pop(name, None)


def make_anew(spec):
    as_new_process()
    return sdcfr.make_game(spec)


@pytest.fixture
def walks(tmp_path, monkeypatch):
    """Every game is stored, in an empty cache. It lists the walks that are made."""
    made = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(table_cache, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(openspiel, "_BATCHED", {})
    monkeypatch.setattr(enumeration, "QUICK_STATES", 0)
    monkeypatch.setattr(enumeration, "_COMPARED", 100)
    monkeypatch.setattr(
        enumeration, "walk", lambda *given, **named: made.append(1) or walk.walk(*given, **named)
    )
    return made


def test_stored_tables_are_the_game_and_damaged_ones_are_made_again(walks, monkeypatch):
    monkeypatch.setattr(tree, "_CHUNK", 100)
    make_anew(LEDUC)
    assert isinstance(make_anew(LEDUC).tables.target.base, np.memmap)
    assert sdcfr.evaluate("uniform", game=LEDUC).nash_conv == pytest.approx(4.747222222)
    assert len(walks) == 1
    as_new_process()
    os.truncate(next(Path("cache").rglob("rewards.npy")), 200)
    sdcfr.check_game(LEDUC, episodes=20)
    assert len(walks) == 2


def test_no_wrong_byte_in_a_stored_set_is_believed(walks):
    tables = {"numbers": np.arange(3, dtype=np.int32), "flags": np.ones((2, 1), bool)}

    def stored():
        found = table_cache.cached_tables("set", lambda: tables, lambda _: True, lambda: None)
        return {name: (one.dtype, one.tolist()) for name, one in found.items()}

    Path("cache/enumerated/set.partial").mkdir(parents=True)  # as a killed process leaves it
    np.save("cache/enumerated/set.partial/refused.npy", np.ones(1))
    whole = stored()
    assert stored() == whole == {name: (one.dtype, one.tolist()) for name, one in tables.items()}
    for file in sorted(Path("cache").rglob("*.npy")):
        for place in (*range(10, 70, 7), -1):
            content = bytearray(file.read_bytes())
            content[place] ^= 1
            file.write_bytes(content)
            assert stored() == whole


@pytest.mark.parametrize(
    "loading",
    [
        "import runpy, types; bonus = types.SimpleNamespace(**runpy.run_path('bonus.py'))",
        "import importlib.util as u; spec = u.spec_from_file_location('other', 'bonus.py');"
        " spec.loader.exec_module(bonus := u.module_from_spec(spec))",
    ],
)
def test_code_that_is_loaded_by_its_path_counts(loading, walks, monkeypatch):
    monkeypatch.setattr(enumeration, "_COMPARED", 0)
    Path("coins.py").write_text(COINS)
    Path("prizes.py").write_text(PRIZES.replace("import bonus", loading))
    Path("prize.txt").write_text("0")
    for bonus in (8, 80):
        Path("bonus.py").write_text(f"BONUS = {bonus}")
        py_compile.compile("bonus.py")
        as_new_process()
        assert sdcfr.evaluate("uniform", game="prizes.py:Prizes").value[0] == bonus * 9 / 8


def test_copies_of_a_folder_each_import_their_own_modules(walks):
    Path("prize.txt").write_text("0")
    as_new_process()
    for bonus, name in ((8, "prizes"), (80, "prizes"), (8, "again")):
        (folder := Path(f"copy{bonus}")).mkdir(exist_ok=True)
        for module, text in {"coins": COINS, name: PRIZES, "bonus": f"BONUS = {bonus}"}.items():
            (folder / f"{module}.py").write_text(text)
        game = f"{folder}/{name}.py:Prizes"
        assert sdcfr.evaluate("uniform", game=game).value[0] == bonus * 9 / 8


def test_a_changed_module_or_data_file_is_walked_again(walks, monkeypatch):
    monkeypatch.setattr(enumeration, "_COMPARED", 0)  # as if only a rare state had changed
    files = {"coins.py": COINS, "prizes.py": PRIZES, "bonus.py": "BONUS = 0", "prize.txt": "1"}
    for name, text in files.items():
        Path(name).write_text(text)

    def value():
        as_new_process()
        return sdcfr.evaluate("uniform", game="prizes.py:Prizes").value[0]

    assert (value(), value(), len(walks)) == (1, 1, 1)
    Path("prize.txt").write_text("20")
    assert value() == 20
    Path("bonus.py").write_text("BONUS = 8.0")
    assert (value(), value(), len(walks)) == (29, 29, 3)


def test_a_change_that_no_file_shows_is_seen_in_play(walks, monkeypatch):
    Path("own.py").write_text("import os" + COINS.replace("* 2 **", "* int(os.environ['BET']) **"))
    for bet, value in (("2", 9 / 8), ("3", 2)):
        monkeypatch.setenv("BET", bet)
        as_new_process()
        assert sdcfr.evaluate("uniform", game="own.py:Coins").value[0] == value


def test_a_file_that_a_parameter_names_counts(walks, monkeypatch):
    monkeypatch.setattr(enumeration, "_COMPARED", 0)
    for payoff in (1, 11):
        Path("game.nfg").write_text(MATRIX % payoff)
        assert make_anew("openspiel:nfg_game(filename=game.nfg)").tables.rewards.max() == payoff


def test_a_game_past_the_limit_is_refused_at_once_or_only_once(walks, monkeypatch):
    states = len(get_all_states(pyspiel.load_game("kuhn_poker"), include_chance_states=True))
    for limit, kind, walked in [(20, Stepwise, 0), (states - 1, Stepwise, 1), (states, Flat, 2)]:
        monkeypatch.setattr(enumeration, "MAX_STATES", limit)
        assert all(isinstance(make_anew(KUHN), kind) for _ in range(2))
        assert len(walks) == walked


def test_the_cache_drops_what_was_used_longest_ago(walks, monkeypatch):
    monkeypatch.setattr(table_cache, "MOST_BYTES", 1.5 * 2**20)
    for name in ("matrix_rps", "matrix_mp", "matrix_rps", "matrix_pd", "matrix_rps"):
        make_anew(f"openspiel:{name}")
    assert (len(walks), len(list(Path("cache").rglob("keys.npy")))) == (3, 2)


def test_a_long_walk_is_announced_and_brief_commands_make_none(walks, monkeypatch, run):
    monkeypatch.setattr(enumeration, "BRIEF_STATES", 20)
    assert run("query", "uniform", "2 0 1", "--game", KUHN)[0] == 0
    match = run("match", "uniform", "uniform", "--game", KUHN, "--hands", "50")
    assert (match[0], walks) == (0, [])
    assert "once on this machine" in run("eval", "uniform", "--game", KUHN)[2]
    sdcfr.solve(KUHN, out="solved", quiet=True)
    assert run("match", "uniform", "uniform", "--game", KUHN, "--hands", "50") == match
    assert sdcfr.query("solved", "2 0 1").probabilities == pytest.approx([1, 0], abs=0.01)


def test_a_rule_that_one_rare_state_breaks_is_named_with_its_moves():
    rare = (4, 4), tuple(range(2, 9))
    game = broken(legal=lambda s: [8] if (s.dice, s.moves) == rare else Dice.legal(s))
    with pytest.raises(sdcfr.UsageError, match=r"one legal set.*after 4, 4, 2, 3, 4, 5, 6, 7, 8\)"):
        sdcfr.check_game(game, episodes=1)


@pytest.mark.parametrize("algorithm", ["deep_cfr", "nfsp"])
def test_a_run_from_before_its_game_was_enumerated_goes_on(algorithm, walks, monkeypatch):
    quick = {"algorithm.name": algorithm, "eval.share": 0}
    if algorithm == "deep_cfr":
        quick |= {"sampler.traversals": 100, "average.steps": 3, "regret.name": "linear"}
    with monkeypatch.context() as lower:
        lower.setattr(enumeration, "MAX_STATES", 20)
        train_inline("run", KUHN, iterations=2, **quick)
        sdcfr.export("run", out="exported")
        before = sdcfr.query("run", "2 0 1").probabilities
        train_inline("whole", KUHN, iterations=3, **quick)
    assert isinstance(make_anew(KUHN), Flat)
    for player in ("run", "exported"):
        assert sdcfr.query(sdcfr.load(player), "2 0 1").probabilities == before
    assert sdcfr.evaluate("run").nash_conv == sdcfr.evaluate("exported").nash_conv
    assert sdcfr.resume("run", iterations=3, quiet=True).iterations == 3
    assert sdcfr.evaluate("run").nash_conv == pytest.approx(sdcfr.evaluate("whole").nash_conv, 0.3)

    stored = json.loads(Path("run/game.json").read_text())
    stored["payoffs"][0] += 1
    Path("run/game.json").write_text(json.dumps(stored))
    with pytest.raises(sdcfr.UsageError, match="in its payoffs"):
        sdcfr.load("run")
