import json
from functools import cache

import numpy as np
import pytest

import sdcfr
from cfr.poker.real_player import Translator
from games.poker.engine.cards import card_names
from tests.support.files import manual_blocks
from tests.support.pokerkit_twin import Twin
from tests.support.whimsical import translating

player = cache(translating)
GAMES = [
    *(f"holdem(players={count})" for count in (2, 2, 3, 4, 5, 6)),
    "holdem(stack=[30,100],ante=10)",
    "holdem(players=3,stack=[100,19,100],pot_fractions=[0.33,2])",
    "holdem(players=4,stack=12,all_in=false)",
    "holdem(players=3,betting=pot_limit)",
    "limit_holdem(players=3)",
]


def raises(*blinds):
    return " ".join(f"raise {one}bb" for one in blinds)


def moves_of(result):
    return [(move.kind, move.to) for move in result.moves]


@pytest.mark.parametrize(
    ("seed", "hands"),
    [(0, 250), *(pytest.param(seed, 5000, marks=pytest.mark.slow) for seed in range(1, 21))],
)
def test_every_decision_of_random_hands_gets_moves_that_pokerkit_accepts(seed, hands):
    rng = np.random.default_rng(seed)
    for number in range(hands):
        policy = player(GAMES[number % len(GAMES)])
        game, depth = policy.game, rng.choice([300, 2000, 10_000, 30_000])
        stacks = rng.integers(game.parameters.ante + 1, depth, game.players).tolist()
        twin = Twin(game, game.start(rng.random(1)), stacks, shows_down=False)
        play_and_ask(policy, twin, stacks, rng)


def test_runs_of_short_all_ins_get_only_raises_that_pokerkit_accepts():
    policy, rng, withheld = player("holdem(players=6)"), np.random.default_rng(0), 0
    for _ in range(60):
        *short, last = (400 + rng.integers(40, 290, 4).cumsum()).tolist()
        stacks = [short[2], last, 5000, 5000, short[0], short[1]]
        twin = Twin(policy.game, policy.game.start(rng.random(1)), stacks)
        totals = [400, None, *short, last]
        for total in totals:
            twin.take("raise" if total else "call", total)
        spot = " ".join(f"raise to {total}" if total else "call" for total in totals)
        moves = sdcfr.query(policy, f"AsKd {spot}", stacks=[one / 100 for one in stacks]).moves
        assert (len(moves) > 2) == twin.state.can_complete_bet_or_raise_to()
        withheld += len(moves) == 2
    assert 10 < withheld < 50


def play_and_ask(policy, twin, stacks, rng):
    state, words = twin.state, []
    while state.status and state.actor_index is not None:
        cards = twin.holes[twin.seat] + "".join(twin.boards[: state.street_index + 1])
        spot = " ".join([cards, *words])
        result = sdcfr.query(policy, spot, stacks=[chips / 100 for chips in stacks])
        context = policy.game.parameters, stacks, spot
        assert (result.seat, result.pot) == (twin.seat, state.total_pot_amount), context
        assert result.to_call == state.checking_or_calling_amount, context
        assert result.stacks == [state.stacks[index] for index in twin.order], context
        assert sum(move.probability for move in result.moves) == pytest.approx(1), context
        assert len(set(moves_of(result))) == len(result.moves), context
        for kind, to in moves_of(result):
            if to is not None:
                assert state.can_complete_bet_or_raise_to(to), context
                assert (kind == "raise") == any(state.bets), context
            else:
                assert (kind == "check") == (not result.to_call), context
        name, amount = twin.random_move(rng)
        words.append(f"raise to {amount}" if amount else name)
        twin.take(name, amount)
    with pytest.raises(sdcfr.UsageError, match="the hand is over"):
        sdcfr.query(policy, " ".join(words), stacks=[chips / 100 for chips in stacks])


UNEVEN = "holdem(players=3,stack=[100,19,100])"


@pytest.mark.parametrize(
    ("game", "spot", "seat", "to_call", "amounts"),
    [
        ("holdem", raises(2, 4, 6, 8, 10, 12, 14, 16), 0, 200, [3200, 4800, 10_000]),
        ("holdem", raises(2, 3, 4, 5, 8, 12, 16) + " call 7h8h9c", 1, 0, [1600, 3200, 8400]),
        ("holdem", raises(60), 1, 5900, [10_000]),
        ("holdem(stack=[30,100])", raises(2, 3, 4, 6, 8, 10), 0, 200, [2000, 3000]),
        (UNEVEN, f"call call {raises(10, 19)} call", 1, 900, []),
        (UNEVEN, raises(2, 3, 15, 100) + " call", 1, 400, []),
        ("holdem(players=3,stack=[30,100,100])", "all-in all-in", 1, 9900, []),
        ("holdem", "7h8h9c b200c/kb100", 1, 100, [400, 700, 9800]),
        # A short all-in does not reopen the betting, whatever the tree makes of the sizes.
        (UNEVEN, "raise 16bb call all-in", 2, 300, []),
    ],
)
def test_hands_that_the_tree_cannot_follow_are_answered(game, spot, seat, to_call, amounts):
    result = sdcfr.query(player(game), f"AsKd {spot}")
    assert (result.seat, result.to_call) == (seat, to_call)
    assert [move.to for move in result.moves if move.to] == amounts
    assert [move.probability for move in result.moves] == result.probabilities


@pytest.mark.parametrize(
    ("game", "too_much", "most"),
    [
        ("limit_holdem", "raise to 10bb", "raise"),
        ("limit_holdem", "all-in", "raise"),
        ("limit_holdem", "raise pot", "raise"),
        ("holdem(betting=pot_limit)", "all-in", "raise pot"),
        ("holdem(betting=pot_limit)", "raise 300%", "raise pot"),
    ],
)
def test_no_raise_exceeds_the_limit(game, too_much, most):
    first, second = (sdcfr.query(player(game), f"AsKd {one}") for one in (too_much, most))
    assert (first.pot, first.moves) == (second.pot, second.moves)
    with pytest.raises(sdcfr.UsageError, match="a raise there goes to"):
        sdcfr.query(player(game), "MATCHSTATE:0:0:r1000:AsKd|")


def test_a_raise_after_a_short_all_in_is_refused():
    with pytest.raises(sdcfr.UsageError, match="the legal moves there are f, c$"):
        sdcfr.query(player(UNEVEN), "AsKd raise 16bb call all-in raise 50bb")


def test_raises_that_come_to_one_amount_add_their_probabilities():
    small = player("holdem").probabilities(["AsKd r0.5"])[0]
    result = sdcfr.query(player("holdem"), "AsKd raise 2bb", stacks=[3.5, 3.5])
    assert moves_of(result) == [("fold", None), ("call", None), ("raise", 350)]
    assert result.probabilities == pytest.approx([*small[:2], small[2:].sum()])
    assert "3.5bb is far from the 100bb" in result.notes[0]
    assert sdcfr.query(player("holdem"), "AsKd raise 2bb", stacks="80bb, 500").notes == []


def test_a_short_all_in_is_judged_by_its_pot_odds():
    asked = sdcfr.query(player("holdem"), "AsKd all-in", stacks="100,3")
    fold = player("holdem").probabilities(["AsKd r1"])[0, 0]
    assert asked.probabilities == pytest.approx([fold, 1 - fold])


def test_the_nearest_line_keeps_its_pot_and_its_last_raiser():
    result = sdcfr.query(player("holdem"), "AsKd raise 27bb call 7h8h9c")
    assert result.notes[0].endswith("knows: r1 r1 r1 c /.")
    twin = player("holdem").probabilities(["AsKd 7h8h9c r1 r1 r1 c"])[0]
    assert result.probabilities[0] == pytest.approx(twin[1])


@pytest.mark.parametrize(
    ("spot", "usual"),
    [
        ("AsKd 7h8h9c b200c/kb100", "AsKd 7h8h9c r200c/cr100"),
        ("AsKd b200b600", "AsKd r200 r600"),
        ("AsKd 7h8h9c b200b600c/", "AsKd 7h8h9c r200 r600 c"),
        ("AsKd 7h8h9c b200c/b100b400", "AsKd 7h8h9c r200c/r100 r400"),
        ("AsKd 7h8h9cKc2d ck/kk/kk/b100", "AsKd 7h8h9cKc2d c c / c c / c c / r100"),
        ("KK 7h8h9c ck/k", "KK 7h8h9c c x x"),
        ("MATCHSTATE:0:7:r250c/cr750:AsKd|/7h8h9c", "AsKd 7h8h9c r250c/cr500"),
        ("matchstate:1:7:r250c/r750:|AsKd/7h8h9c\r\n", "AsKd 7h8h9c r250c/r500"),
    ],
)
def test_the_notations_of_slumbot_and_the_acpc_are_read(spot, usual):
    first, second = (sdcfr.query(player("holdem"), one) for one in (spot, usual))
    assert (first.seat, first.pot, first.moves) == (second.seat, second.pot, second.moves)


@pytest.mark.parametrize(
    ("spot", "stacks", "message"),
    [
        ("MATCHSTATE:0:7::AsKd|", None, "another position's turn"),
        ("MATCHSTATE:2:7::AsKd|", None, "the last one is 1"),
        ("MATCHSTATE:0:7::AsKd||", None, "it has 3 seats"),
        ("MATCHSTATE:0:7:x:AsKd|", None, "not of the form"),
        ("MATCHSTATE:1:7::|", None, "must have 2 cards"),
        ("MATCHSTATE:0:7:cc/:As|/7h8h9cKd", None, "must have 2 cards"),
        ("MATCHSTATE:0:7:cc/:AsKd|/7h", None, "in deals of 3, 1, 1"),
        ("MATCHSTATE:0:7:cc/:AsKd|AsQd/7h8h9c", None, "As appears twice"),
        ("AsKd", "1,2,3", "or 2, one for each seat, not 3"),
        ("AsKd", "0,5", "big blinds above 0"),
        ("AsKd", "deep", "big blinds above 0"),
        ("AsKd", 50_000, "between 1 and 2,000,000 chips"),
        ("AsKd raise 40bb", "37,112", "between 2bb and 37bb"),
    ],
)
def test_a_mistake_at_the_table_is_named(spot, stacks, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.query(player("holdem"), spot, stacks=stacks)


def test_the_command_answers_in_chips(run):
    command = (
        "query",
        "always-raise+translate",
        "--game",
        "holdem",
        "AsKd",
        "r250",
        "--stacks",
        "37,112",
    )
    printed = json.loads(run(*command, "--json")[1])
    assert (printed["pot"], printed["to_call"], printed["stacks"]) == (350, 150, [3450, 11_100])
    assert {"kind": "raise", "to": 500, "probability": pytest.approx(1), "total": 500} in printed[
        "moves"
    ]
    assert "\nraise to 500 " in run(*command)[1]


@pytest.mark.parametrize("moves", ["r250 c b330", "r1 c x r0.5", "r250 r900 c b1000 r2500"])
def test_a_whole_range_is_translated_as_its_hands_are(moves):
    policy = player("holdem")
    real, board, *_ = policy.game.spots.situation(f"7h8h9c {moves}")
    strategy = Translator(policy).strategy(real, board)[list(real.offers)]
    for column in (0, 500, 1325):
        hole = card_names(int(policy.game.holdings[column]))
        asked = sdcfr.query(policy, f"{hole} 7h8h9c {moves}")
        assert strategy[:, column] == pytest.approx(asked.probabilities, abs=1e-5)


def test_the_manuals_bot_runs(capsys):
    exec(*manual_blocks("table.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 2
