import json
import pickle
from functools import cache

import numpy as np
import pytest

import sdcfr
from cfr.poker.search.carried import Carried
from cfr.poker.search.searcher import Searcher
from cfr.poker.search.settings import SearchSettings
from tests.games.poker.test_real_table import play_and_ask
from tests.support.pokerkit_twin import Twin
from tests.support.runs import train_inline
from tests.support.whimsical import Whimsical

SMALL = "holdem(ranks=4,suits=3,stack=8,encoder=cards)"
BOARD = "AsKhQdJs"


@cache
def searcher(game=SMALL, round_="river", **limits):
    return Searcher(Whimsical(game), SearchSettings(round=round_, **limits))


def bound(policy, **options):
    return sdcfr.evaluate(policy, method="subgame", hands=400, quiet=True, **options).lower_bound


def test_search_leaves_next_to_nothing_on_the_river():
    assert bound(searcher()) < bound(searcher().network) / 50


def test_more_iterations_leave_less():
    assert bound(searcher(iterations=3)) > 3 * bound(searcher(iterations=30))


def test_a_search_from_the_turn_leaves_less_there():
    game = "holdem(ranks=4,suits=2,stack=4,board=[1,1],encoder=cards)"
    left = [bound(searcher(game, one), first_round=2) for one in ("turn", "river")]
    assert left[0] < left[1] / 4


def test_a_widened_range_gains_the_hands_that_gave_up_little():
    known, first = np.array([1.0, 0, 0, 0, 0]), np.array([1, 1, 1, 0, 1], np.float32)
    carried, possible = Carried(first, np.array([0, 0, 50, 0, 0])), np.array([1, 1, 1, 1, 0])
    added = carried.widened(known, possible, 100) - known
    assert added[0] == pytest.approx(added[1])
    assert added[1] > 0.1
    assert added[2:] == pytest.approx(0, abs=1e-6)


def test_what_a_move_gave_up_is_carried_to_the_next_solve():
    """A hand that folds gives up all that its best move was worth."""
    player = searcher(iterations=300)
    real, board, *_ = player.game.spots.situation(f"{BOARD}Kd cx/xx/xx/ bet 200")
    values = player.solved_values(real, board, real.seat, list(real.offers.values()))
    here = player._decision(real, board, real.seat)
    before, after = (one.carried[real.seat].forgone for one in (here, here.after(real.offers[0])))
    held = (player.game.holdings & sum(board) == 0) & np.isfinite(values[0])
    assert (after - before)[held] == pytest.approx((values.max(axis=0) - values[0])[held], abs=10)
    assert (after - before).max() > 200


def test_a_player_that_has_searched_can_be_sent_to_another_process():
    spot = f"{BOARD}Kd cx/xx/xx/"
    expected = sdcfr.query(searcher(), spot).probabilities
    assert sdcfr.query(pickle.loads(pickle.dumps(searcher())), spot).probabilities == expected


def test_the_river_agrees_with_the_solved_spot(tmp_path):
    """After a checked-down start, `always-call` brings every hand."""
    ranks = "AKQJT98765432"
    every = ",".join(["22+", *(f"{rank}2+" for rank in ranks[:-1])])
    file = tmp_path / "spot.yaml"
    file.write_text(
        f"board: Ks9h4d2cJs\npot: 200\nstack: 200\noop: {every}\nip: {every}\n"
        "bets: [0.5, 1]\nraises: [0.5, 1]\nall_in: true\n"
    )
    solved = sdcfr.solve(str(file), out=tmp_path / "spot.sdcfr", iterations=400, quiet=True)
    player = sdcfr.load("always-call+river(iterations=400)", game="holdem(stack=3)")
    for moves in ("", "bet 100", "x bet 200"):
        searched = sdcfr.query(player, f"Ks9h4d2cJs cx/xx/xx/ {moves}")
        expected = sdcfr.query(solved, moves)
        assert [move.to for move in searched.moves] == [move.to for move in expected.moves]
        assert searched.probabilities == pytest.approx(expected.probabilities, abs=0.03)


def test_a_bet_off_the_menu_is_solved_for_and_not_translated():
    """The smaller the bet, the more hands must call, also below the whole menu."""
    player = sdcfr.load("always-call+river", game="holdem(stack=11,encoder=cards)")
    spot = "Ks9h4d2cJs raise 3bb c/xx/xx/ bet"
    answers = [sdcfr.query(player, f"{spot} {size}") for size in (100, 250, 700)]
    folds = [answer.probabilities[0] for answer in answers]
    assert folds[0] + 0.03 < folds[1] < folds[2] - 0.03
    assert [answer.to_call for answer in answers] == [100, 250, 700]


@pytest.mark.parametrize("round_", ["river", "turn"])
def test_keys_in_any_suits_get_the_answer_of_a_query(round_):
    player, moves = searcher(round_=round_, iterations=20), "r0.5 c / c c / c r0.5 c / r0.5"
    spots = [f"AhKd {BOARD}Jd {moves}", f"AdKs AhKdQsJhJs {moves}"]
    first, second = player.probabilities(spots)
    assert first == pytest.approx(second)
    asked = sdcfr.query(player, spots[0])
    assert asked.probabilities == pytest.approx(
        first[player.game.legal(player.game.parse(spots))[0]], abs=0.01
    )
    early = ["AhKd", f"AhKd {BOARD[:6]} c c"]
    assert player.probabilities(early) == pytest.approx(player.network.probabilities(early))


def test_a_limit_in_iterations_is_repeatable_and_one_in_seconds_ends():
    spot = f"AhKd {BOARD}Jd r250 c / x x / x x / bet 130"
    twice = [sdcfr.query("uniform+river(iterations=9)", spot, game=SMALL) for _ in range(2)]
    assert twice[0] == twice[1]
    timed = sdcfr.query("uniform + River(seconds=0.05)", spot, game=SMALL)
    assert timed.policy == "uniform+river(seconds=0.05)"
    assert sum(timed.probabilities) == pytest.approx(1)


def test_with_three_in_the_hand_the_network_answers_and_says_so():
    player = searcher("holdem(players=3,stack=8)", iterations=10)
    spot = f"2h2d {BOARD}3c c c x / x x x / "
    crowded = sdcfr.query(player, spot + "x x x / bet pot")
    assert "Three or more" in crowded.notes[-1]
    assert crowded.moves == sdcfr.query(player.network, spot + "x x x / bet pot").moves
    heads_up = sdcfr.query(player, spot + "x bet 100 call fold / bet 170")
    assert "was solved" in heads_up.notes[-1]
    assert (heads_up.seat, heads_up.pot) == (2, 670)


def test_a_searched_answer_warns_of_far_stacks():
    asked = sdcfr.query(searcher(iterations=2), f"AhKd {BOARD}Jd cx/xx/xx/", stacks=30)
    assert "30bb is far from the 8bb" in asked.notes[0]


@pytest.mark.parametrize(
    ("players", "betting"), [(2, ""), (3, ""), (2, ",betting=pot_limit,pot_fractions=[0.5]")]
)
def test_random_real_hands_get_a_legal_answer_from_the_search(players, betting):
    rng, game = np.random.default_rng(players), f"players={players},ranks=4,encoder=cards{betting}"
    player = searcher(f"holdem({game})", "turn", iterations=2)
    for _ in range(40):
        stacks = rng.integers(150, 6000, players).tolist()
        play_and_ask(
            player, Twin(player.game, player.game.start(rng.random(1)), stacks), stacks, rng
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["query", "uniform+river", "--game", "leduc"], "needs poker with blinds"),
        (["query", "uniform+turn", "--game", "fhp"], "has no turn"),
        (["query", "uniform+flop", "--game", "limit_holdem"], "cash game of no-limit"),
        (["query", "search", "--game", "royal_holdem"], "which is 13 ranks in 4 suits"),
        (["query", "search", "--game", "holdem(players=3,encoder=cards)"], "plays heads-up"),
        (["query", "search(values=nothing)"], "cannot read the value networks"),
        (["query", "uniform+translate(seconds=1)", "--game", "holdem"], "takes no options"),
        (["export", "search", "--out", "x"], "give a trained player"),
        (["query", "uniform+river(iters=3)", "--game", "holdem"], "(iterations=100)"),
        (["query", "uniform+river(seconds=0)", "--game", "holdem"], "seconds must be a number"),
        (["export", "uniform+river", "--game", "holdem", "--out", "x"], "leave out +river"),
    ],
)
def test_a_search_that_cannot_be_is_refused(run, arguments, message):
    status, _, error = run(*arguments)
    assert status == 2
    assert message in error


def test_the_commands_take_a_searching_player(run, tmp_path, monkeypatch):
    player, game = "always-call+river(iterations=20)", ("--game", "nl_leduc(stack=4)")
    match = json.loads(run("match", player, "always-call", *game, "--hands", "60", "--json")[1])
    assert match["mean"][0] > match["ci95"][0] > 0
    few = json.loads(run("match", player, "always-call", *game, "--hands", "4", "--json")[1])
    assert few["ci95"] == [None, None]
    exact = [json.loads(run("eval", one, *game, "--json")[1]) for one in (player, "always-call")]
    assert exact[0]["exploitability"] < exact[1]["exploitability"]
    (tmp_path / "league.yaml").write_text(f"players: [always-call, '{player}']\nblocks: 1\n")
    league = json.loads(run("league", "league.yaml", *game, "--json")[1])
    assert league["players"][0]["player"] == player
    typed = iter(["call", "hint", "call", "call", "call"])
    monkeypatch.setattr("builtins.input", lambda _prompt: next(typed))
    status, printed, _ = run("play", player, *game, "--hands", "1", "--seed", "1")
    assert (status, "Hint: " in printed) == (0, True)


def test_a_searching_player_is_found_wherever_a_plain_one_is(run, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    trained = train_inline(folder / "mine", "nl_leduc(stack=3)", iterations=1).run
    players = [f"{name}+river(iterations=2)" for name in ("mine", "mine@1:single", "uniform")]
    (folder / "league.yaml").write_text(json.dumps({"players": players, "blocks": 1, "hands": 100}))
    status, printed, error = run("league", folder / "league.yaml", "--json")
    assert status == 0, error
    assert len(json.loads(printed)["players"]) == 3
    assert sdcfr.match([players[2], trained], hands=4).policy[0] == players[2]


def test_any_command_says_that_three_are_too_many_to_search(run):
    game = "--game", "nl_leduc(players=3,stack=3)"
    assert "without a search" in run("match", "uniform+river", "uniform", *game, "--hands", "3")[2]
