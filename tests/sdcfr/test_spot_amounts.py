"""A spot in blinds or money is the same spot, and whatever is solved opens again."""

import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

import sdcfr
from games.poker.notation.range_text import read_range
from games.poker.real.hand import RealHand
from sdcfr.inputs.game_spec import game_section, parse_game, stored_game
from sdcfr.poker.explore.explorer import Explorer
from tests.support.spots import spot_file

KEYS = {"oop": "JJ+,AQs,65s", "ip": "99-77,KQs,AJo", "bets": ["33%", "75%"], "raises": ["3x"]}
IN_ONE_FOLDER = settings(
    max_examples=60, derandomize=True, suppress_health_check=list(HealthCheck), deadline=None
)


def solved(folder, iterations=20, **keys):
    spot = spot_file(folder, **KEYS | keys)
    return sdcfr.solve(spot, out=folder / "out", iterations=iterations, overwrite=True, quiet=True)


@pytest.fixture(scope="module")
def blinds(tmp_path_factory):
    return solved(tmp_path_factory.mktemp("blinds"), pot=5.5, stack=97.5, rake=0.05, rake_cap=0.5)


@pytest.fixture(scope="module")
def chips(tmp_path_factory):
    return solved(tmp_path_factory.mktemp("chips"), pot=550, stack=9750, rake=0.05, rake_cap=50)


def test_results_are_in_the_files_own_units(blinds, chips):
    def figures(result):
        query = sdcfr.query(result, "bet 75%", ev=True)
        return [
            *result.ev,
            *result.value,
            result.exploitability,
            sdcfr.evaluate(result).nash_conv,
            *sdcfr.match([result, "uniform"], hands=200, seed=1).mean,
            *sdcfr.play([result, result], 5).ravel(),
            *(query.pot, query.to_call, *query.stacks, query.moves[-1].to, query.ev),
            *(move.ev for move in query.moves),
            *query.hands[0].evs,
        ]

    assert 100 * np.array(figures(blinds)) == pytest.approx(figures(chips), abs=1e-3)
    assert (blinds.percent_of_pot, blinds.equity) == (chips.percent_of_pot, chips.equity)
    assert sdcfr.load(blinds).game != sdcfr.load(chips).game


def test_the_river_of_theory_is_the_same_in_cents(tmp_path, run):
    """Nuts or air bet half the pot: a quarter are bluffs, and two thirds call."""
    ranges = {"oop": "QhTh:0.3, 6h5h", "ip": "AdAc", "bets": {"oop": [0.5]}, "raises": None}
    result = solved(tmp_path, 3000, pot=0.13, stack=2, **ranges)
    assert sdcfr.query(result, "bet 0.065").probabilities[1] == pytest.approx(2 / 3, abs=0.005)
    assert result.ev[0] == pytest.approx(0.13 * 0.4 / 1.3, rel=1e-3)
    assert "EV +0.0400 chips" in run("query", result, "--ev")[1]


@IN_ONE_FOLDER
@given(st.integers(1, 9999), st.integers(-3, 3), st.integers(5, 300))
def test_a_bet_has_its_size_at_any_scale(tmp_path, digits, power, percent):
    pot, stack = (f"{amount}e{power}" for amount in (digits, 20 * digits))
    keys = KEYS | {"pot": pot, "stack": stack, "bets": [f"{percent}%"]}
    game = sdcfr.make_game(spot_file(tmp_path, **keys))
    real = RealHand.start(game.rules)
    assert real.pot / game.scale == float(pot)
    assert max(real.offers.values()) / real.pot == pytest.approx(percent / 100, rel=0.0102)


def test_a_small_pot_keeps_its_sizes_apart(tmp_path):
    for keys, bets in [({}, [1.25, 1.65, 2.5]), ({"decimals": 0}, [1, 2, 3])]:
        result = solved(tmp_path, 1, pot=5, stack=97, bets=[0.25, 0.33, 0.5], **keys)
        assert [move.to for move in sdcfr.query(result).moves[1:]] == bets


@pytest.mark.parametrize(
    ("move", "amount"),
    [
        ("bet 1.82", 1.82),
        ("bet 0.33", 1.82),
        ("bet 75%", 4.13),
        ("bet 2 chips", 2),
        ("bet to 2.5", 2.5),
        ("r2", 11),
        ("bet 12.5", 12.5),
        ("bet 0.2", 1.1),
    ],
)
def test_a_query_takes_amounts_as_the_file_has_them(blinds, move, amount):
    assert sdcfr.query(blinds, move).to_call == amount


def test_a_number_that_may_be_an_amount_or_pots_is_refused(blinds):
    with pytest.raises(sdcfr.UsageError, match="2 chips .* or 200%"):
        sdcfr.query(blinds, "bet 2")
    with pytest.raises(sdcfr.UsageError, match="between 0.01 and 97.5 chips"):
        sdcfr.query(blinds, "bet 100")


def test_query_and_play_show_decimals(blinds, run, monkeypatch):
    out = run("query", blinds, "bet 33%")[1]
    assert "pot 7.32, to call 1.82, stacks 95.68 and 97.5" in out
    assert "raise to 5.46" in out
    assert run("query", blinds, "--range", "bet 1.82") == run("query", blinds, "--range", "r0.33")
    results = set()
    for bet in ("bet 1.82", "bet 3 chips"):
        prompts = []

        def answer(prompt, bet=bet, prompts=prompts):
            prompts.append(prompt)
            return "fold" if "fold" in prompt else bet

        monkeypatch.setattr("builtins.input", answer)
        out = run("play", blinds, "--hands", "8", "--seat", "0", "--seed", "1")[1]
        assert "pot 5.5   stack 97.5" in out
        assert "[2] bet 1.82  [3] bet 4.13" in prompts[0]
        results |= {float(part.split(". ")[0]) for part in out.split("Result: ")[1:]}
    # Half the pot, with or without the bet, and less any rake.
    assert {-4.57, -5.75} & results
    assert results <= {2.475, -4.57, 4.113, -0.2285, -5.75, 5.25, -0.25}


def test_explore_shows_decimals_also_after_solving_again(blinds):
    explorer, address = Explorer(sdcfr.load(blinds), ""), {"moves": "r0.33", "seat": "1"}
    known = sdcfr.query(blinds, "r0.33", ev=True).ev
    assert explorer.values(address)["all"][0][1][0] == pytest.approx(known, abs=1e-4)
    explorer.solve(address)
    with explorer.solver._busy:
        pass
    for solution in ({}, {"solved": "1"}):
        point = explorer.point(address | solution)
        assert bool(point["solution"]) == bool(solution)
        assert (point["pot"], point["behind"]) == (7.32, [95.68, 97.5])
        assert [move["label"] for move in point["moves"]] == ["Fold", "Call 1.82", "Raise to 5.46"]
        assert 0 <= explorer.values(address | solution)["all"][0][1][0] < 7.32


def test_a_tiny_weight_is_printed(tmp_path):
    result = solved(tmp_path, 1, oop="AA,QTo:0.0004")
    assert sdcfr.query(result, range="any").range == "AA,QTo:0.0004"


SIZES = st.builds("{:.7g}{}".format, st.floats(0.5, 120), st.sampled_from(["", "pot", "e2%"]))
MULTIPLES = st.builds("{:.7g}x".format, st.floats(1, 101))
AMOUNTS = st.builds("{}e{}".format, st.integers(1, 9999), st.integers(-3, 1))
ENTRIES = st.sampled_from(["22+", "AA:0", "KhKd-JhJd:33.3%", "A2s+", "AKs+:1e-5", "[50]QJ[/50]"])


@IN_ONE_FOLDER
@given(AMOUNTS, AMOUNTS, SIZES, SIZES | MULTIPLES, st.lists(ENTRIES, min_size=1))
def test_whatever_is_solved_opens_again(tmp_path, pot, stack, bet, raising, entries):
    keys = {"pot": pot, "stack": stack, "bets": [bet], "raises": [raising], "oop": entries}
    try:
        result = solved(tmp_path, 1, **keys)
    except sdcfr.UsageError:
        reject()
    assert sdcfr.load(result).game == sdcfr.make_game(str(tmp_path / "spot.yaml"))
    assert sdcfr.query(result).pot == float(pot)


def test_the_size_that_the_message_advises_can_be_queried(tmp_path):
    result = solved(tmp_path, 1, pot=100, stack=5000, bets=["1200%"], raises=["300%"])
    assert sdcfr.query(result, "bet 1200%").to_call == 1200


def test_a_spot_stored_in_whole_chips_keeps_its_ranges_and_its_tree(tmp_path):
    section = game_section(parse_game(spot_file(tmp_path, pot=5, stack=97, bets=[0.25, 0.33])))
    del section["decimals"]
    section |= {"oop": "QQ+,AA:0,QQ:0.5,QJs+:0.3,AKs", "raises": {"ip": {"river": ["3", "12"]}}}
    stored = stored_game(section)
    copied = stored_game(json.loads(json.dumps(game_section(stored))))
    for env in (stored, copied):
        assert read_range(env.parameters.oop) == read_range("QQ+,AKs-QJs:0.3")
        start = RealHand.start(env.build().rules)
        assert list(start.offers.values()) == [0, 1, 2]
        assert list(start.after(1).offers.values())[2:] == [22, 85]
