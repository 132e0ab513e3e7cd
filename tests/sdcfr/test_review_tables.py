"""Reviews at tables that the player was not made for, and of the other rooms' histories."""

import math
import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from pokerkit import HandHistory

import sdcfr
from cfr.poker.study.crowded import usual_shares
from cfr.poker.study.shoves import shove_at
from games.poker.notation.moves import moves_text, play_moves
from games.poker.notation.spot_words import read_words
from games.poker.real.hand import RealHand
from sdcfr.poker.histories.files import written_hands
from sdcfr.poker.histories.recorded_hand import RecordedHand
from sdcfr.poker.histories.results import HeroTotals, ReviewResult
from sdcfr.poker.histories.review_text import review_text
from tests.sdcfr.test_review import phh, reviewed, stars


def table(players, actions, stack=200, ante=0, **fields):
    blinds = {"blinds_or_straddles": [1, 2, *[0] * (players - 2)]}
    return phh(
        actions, antes=[ante] * players, starting_stacks=[stack] * players, **blinds | fields
    )


def folds(*players):
    return [f"p{player} f" for player in players]


def test_shoves_and_calls_are_judged_by_push_or_fold(run):
    hands = {
        "aces": ["d dh p2 AsAh", "p3 cbr 20", *folds(1, 2)],
        "junk": ["d dh p2 7s2h", "p3 cbr 20", "p1 f", "p2 cc"],
        "right": ["d dh p2 7s2h", "p3 cbr 20", *folds(1, 2)],
        "small": ["d dh p3 AsAh", "p3 cbr 4", *folds(1, 2)],
    }
    for name, actions in hands.items():
        Path(f"{name}.phh").write_text(table(3, actions, stack=20))
    found = {one["file"][:-4]: one for one in reviewed(run, "search", ".")["decisions"]}
    # A call of 9 blinds is for a pot of 20.5. Against a third of all hands, these have 85% and 29%.
    assert found["aces"]["blinds_lost"] == pytest.approx(0.85 * 20.5 - 9, abs=0.4)
    assert found["junk"]["blinds_lost"] == pytest.approx(9 - 0.29 * 20.5, abs=0.4)
    assert (found["right"]["blinds_lost"], found["right"]["judged"]) == (0, True)
    assert "chip EV" in found["aces"]["notes"][-1]
    small = found["small"]
    assert (small["judged"], small["method"], small["moves"][0]["probability"]) == (
        False,
        None,
        None,
    )
    alone, beside = (run("review", "search", "small.phh", *more)[1] for more in ([], ["junk.phh"]))
    assert "No values for 1 decision: Three or more" in alone
    assert "No decision of p3 was judged" in alone
    assert "lost 0" not in alone
    assert "2 hands by search, and judged 1 of 2 decisions" in beside


def test_a_heros_total_counts_only_the_judged_decisions():
    totals = HeroTotals("Ann", 200, 300, 5, {"$": 10}, not_judged=290)
    text = review_text(ReviewResult("search", None, 100, 200, [totals], [], []), 0)
    assert "in 10 judged decisions" in text
    assert "the other 290 is unknown" in text


@pytest.mark.parametrize(
    ("stacks", "is_read"),
    [([200, 3, 200], False), ([3, 200], False), ([3, 4, 3], True), ([4, 3], True)],
)
def test_a_big_blind_ante_that_cuts_the_blind_short_is_not_replayed_wrongly(stacks, is_read):
    antes, blinds = [0, 2, 0][: len(stacks)], [1, 2, 0][: len(stacks)]
    history = HandHistory.loads(
        phh([], antes=antes, blinds_or_straddles=blinds, starting_stacks=stacks)
    )
    with nullcontext() if is_read else pytest.raises(sdcfr.UsageError, match="too short"):
        assert (
            RecordedHand(sdcfr.make_game(f"holdem(players={len(stacks)})"), history).real.pot == 250
        )


def test_known_prizes_turn_a_call_into_a_fold(tmp_path):
    """Two of three get the same prize, so a call needs to win nearly two times in three."""
    actions = ["d dh p2 As5h", "p3 f", "p1 cbr 20", "p2 cc"]
    (tmp_path / "a.phh").write_text(table(3, actions, stack=20))
    game = "push_fold(players=4,payouts=[1,1])"
    player = sdcfr.solve(game, out=tmp_path / "solved", iterations=1, quiet=True)
    (in_chips,), (in_prizes,) = (
        sdcfr.review(one, tmp_path, quiet=True).decisions for one in ("search", player)
    )
    assert in_chips.moves[1].ev > 100 > 0 > in_prizes.moves[1].ev
    assert "ICM" in in_prizes.notes[-1]


@pytest.mark.parametrize(
    ("stacks", "moves", "stake"),
    [
        ([50, 50, 10, 50], "all-in", 10),
        ([50, 50, 10, 50], "fold", 10),
        ([50, 50, 10, 50], "raise 2bb", None),
        ([50, 50, 16, 50], "all-in", None),
        ([9, 12, 50, 8], "all-in", 12),
        ([50, 50, 10, 50], "all-in call", 10),
        ([50, 50, 10, 50], "all-in all-in", None),  # for 50 blinds
        ([50, 50, 2, 50], "all-in call", None),  # the later rounds decide
        ([50, 50, 2, 50], "all-in fold fold call", 2),
        ([50, 50, 50, 10], "raise 2bb all-in", None),
        ([14, 50, 6, 50], "all-in call all-in", None),  # the caller could still fold
    ],
)
def test_what_counts_as_push_or_fold(stacks, moves, stake):
    start = RealHand.start(sdcfr.make_game("holdem(players=4)").rules, [100 * n for n in stacks])
    shove = shove_at(*play_moves(start, read_words(moves).moves).played[-1])
    assert (shove and shove.stake / 100) == stake


def test_a_heads_up_pot_at_a_full_table_is_searched_with_the_dead_money(tmp_path):
    opening = ["d dh p3 AsKs", "p3 cbr 6", *folds(4, 5, 1)]
    flop = ["p2 cc", "d db QsJsTs", "p2 cbr 33", "p3 f"]
    crowded = ["d dh p3 AsKs", "p3 cc", *folds(4, 5), "p1 cc", "p2 cc", "d db QsJsTs", "p1 cbr 4"]
    (tmp_path / "a.phh").write_text(table(5, opening + flop, stack=40, ante=1))
    (tmp_path / "b.phh").write_text(table(5, [*crowded, *folds(2, 3)]))
    royal, *others = sdcfr.review("search(iterations=8)", tmp_path, quiet=True).decisions
    # Five antes, the small blind, twice the raise, and the bet.
    assert royal.blinds_lost == pytest.approx((5 + 1 + 12 + 33) / 2, abs=0.05)
    assert (royal.method, "tight and for loose" in royal.notes[-2]) == ("search", True)
    assert [(one.method, one.judged) for one in others] == [(None, False)] * 3
    assert "Three or more saw the flop" in others[-1].notes[0]
    assert math.isnan(others[0].moves[0].probability)


@pytest.mark.parametrize("players", [2, 3])
def test_a_fold_in_place_of_a_check_loses_what_the_hand_was_worth(players, tmp_path):
    """Rooms allow it, and do it for one who is sitting out."""
    hero, limp = ("p1", ["p2 cc"]) if players == 2 else ("p2", ["p3 f", "p1 cc"])
    (tmp_path / "a.phh").write_text(table(players, [f"d dh {hero} AsAh", *limp, f"{hero} f"], 8))
    (fold,) = sdcfr.review("search(iterations=8)", tmp_path, quiet=True).decisions
    own = fold.moves[fold.played]
    assert (own.kind, own.probability, own.ev, fold.rare) == ("fold", 0, 0, True)
    # Aces win at least 85% of the two blinds, and at most the other's three more.
    assert 1.7 < fold.blinds_lost < 5


def test_an_earlier_seat_and_a_later_raise_stand_for_fewer_hands():
    start = RealHand.start(sdcfr.make_game("holdem_6max").rules)

    def shares(moves):
        return usual_shares(play_moves(start, read_words(moves).moves))

    assert shares("r1 f f r1 f c") == pytest.approx([1, 0.12, 0.18, 1, 1, 0.06])
    assert shares("f f f r1")[5] == pytest.approx(0.45)
    assert shares("f f f f r1 r1") == [1] * 6


def review_by_caller(tmp_path, text, players):
    (tmp_path / "a.phh").write_text(text)
    game = f"holdem(players={players},encoder=cards)"
    return sdcfr.review("always-call+translate", tmp_path, game=game, deals=100, quiet=True)


TO_THE_RIVER = [
    *("d db QsJsTs", "p1 cc", "p2 cc", "HERO cc", "d db 2d", "p1 cc", "p2 cc", "HERO cc"),
    *("d db 7h", "p1 cc", "p2 cc", "HERO cbr 5", "p1 cc", "p2 cc"),
]


@pytest.mark.parametrize(("players", "hero"), [(3, "p3"), (6, "p6"), (6, "p3")])
def test_a_size_off_the_menu_is_valued_as_it_is_among_three(players, hero, tmp_path):
    first = [f"p{n} cc" if f"p{n}" == hero else f"p{n} f" for n in range(3, players + 1)]
    actions = [f"d dh {hero} AsKs", *first, "p1 cc", "p2 cc", *TO_THE_RIVER]
    text = table(players, [one.replace("HERO", hero) for one in actions], ante=1)
    decisions = review_by_caller(tmp_path, text, 3).decisions
    river = max(decisions, key=lambda one: len(one.spot))
    pot = 300 + 50 * players  # with the antes of those who are left out
    *menu, own = river.moves
    assert (own.to, own.probability, river.played) == (250, 0, len(menu))
    # The others call anything, and a royal flush beats them both.
    wins = [pot + 2 * (one.to or 0) for one in river.moves]
    assert [one.ev for one in river.moves] == pytest.approx(wins)
    assert (river.blinds_lost, river.judged, river.stacks) == (0, True, [100] * 3)
    assert any("left out" in note for note in river.notes) == (players > 3)
    # First of six to act is no seat at a table of three.
    opening = min(decisions, key=lambda one: len(one.spot))
    assert (opening.method is None) == ((players, hero) == (6, "p3"))


def test_a_hopeless_bluff_off_the_menu_among_three_loses_its_own_size(tmp_path):
    actions = ["d dh p3 3c2h", "p3 cc", "p1 cc", "p2 cc", *TO_THE_RIVER]
    text = table(3, actions).replace("HERO", "p3").replace("db 2d", "db 8d").replace("r 5", "r 37")
    worst = review_by_caller(tmp_path, text, 3).decisions[0]
    assert (worst.moves[worst.played].to, worst.rare) == (1850, True)
    assert 17.5 < worst.blinds_lost <= 18.5


def replayed(tmp_path, text, players=3):
    (file := tmp_path / "hand.txt").write_text(text, encoding="utf-8")
    (written,) = written_hands(file)
    return RecordedHand(sdcfr.make_game(f"holdem(players={players})"), written.read())


def test_without_a_small_blind_the_big_one_still_acts_first_after_the_flop(tmp_path):
    lines = "Bo: posts big blind 400", "DEAL", "Cy: calls 400", "Ann: calls 400", "Bo: checks"
    flop = "*** FLOP *** [2c 7d 9s]", "Bo: bets 400", "Cy: folds", "Ann: folds"
    hand = replayed(tmp_path, stars(*lines, *flop))
    assert " ".join(hand.names[one.seat] for one in hand.real.earlier) == "Cy Ann Bo Bo Cy Ann"
    assert hand.real.pot == 400


def test_a_short_big_blind_without_a_small_one_is_not_taken_for_the_stakes(tmp_path):
    lines = "Bo: posts big blind 100 and is all-in", "DEAL", "Cy: folds", "Ann: calls 400"
    hand = replayed(tmp_path, stars(*lines, stacks=(4000, 100, 8000)))
    assert sorted(hand.stacks) == [0.25, 10, 20]


def test_a_newcomer_who_posts_may_check_and_no_trained_player_judges_that(tmp_path):
    posts = "Bo: posts small blind 200", "Cy: posts big blind 400", "Ann: posts big blind 400"
    text = stars(*posts, "DEAL", "Ann: checks", "Bo: folds", "Cy: raises 400 to 800", "Ann: folds")
    assert moves_text(replayed(tmp_path, text).real) == ["check", "fold", "raise to 200", "fold"]
    (tmp_path / "hand.txt").unlink()
    assert "blind out of turn" in review_by_caller(tmp_path, text, 3).skipped[0].reason


# One hand as each room writes it. Ann raises, Bo folds, and Cy calls and then raises all-in.
ROOMS = {
    "GGPoker": """Poker Hand #TM71: Tournament #9, Daily $5 Hold'em No Limit - Level3(50/100) - 2024/03/01 10:00:00
Table '4' 8-max Seat #1 is the button
Seat 1: Ann (3,000 in chips)
Seat 2: Bo (3,000 in chips)
Seat 3: Cy (2,010 in chips)
Cy: posts the ante 10
Ann: posts the ante 10
Bo: posts the ante 10
Bo: posts small blind 50
Cy: posts big blind 100
*** HOLE CARDS ***
Dealt to Ann [Ah Th]
Dealt to Bo
Dealt to Cy
Ann: raises 200 to 300
Bo: folds
Cy: calls 200
*** FLOP *** [2c 7d Ts]
Cy: checks
Ann: bets 400
Cy: raises 1,300 to 1,700 and is all-in
Ann: folds
*** SUMMARY ***
""",  # noqa: E501
    "Full Tilt": """Full Tilt Poker Game #71: $5 Sit & Go (9), Table 1 - NL Hold'em - 50/100 Ante 10 - 10:00:00 ET - 2013/03/01
Seat 1: Ann (3,000)
Seat 2: Bo (3,000)
Seat 3: Cy (2,010)
Ann antes 10
Bo antes 10
Cy antes 10
Bo posts the small blind of 50
Cy posts the big blind of 100
The button is in seat #1
*** HOLE CARDS ***
Dealt to Ann [Ah Th]
Ann raises to 300
Cy: he always folds
Bo folds
Cy calls 200
*** FLOP *** [2c 7d Ts] (Total Pot: 680, 2 Players)
Cy checks
Ann bets 400
Cy raises to 1,700, and is all in
Ann folds
*** SUMMARY ***
""",  # noqa: E501
    "Absolute": """Stage #71 Tourney ID 9 Holdem Multi Normal Tournament No Limit 100 - 2010-03-01 10:00:00 (ET)
Table: 4 (Real Money) Seat #1 is the dealer
Seat 1 - Ann (3,000 in chips)
Seat 2 - Bo (3,000 in chips)
Seat 3 - Cy (2,010 in chips)
Ann - Ante 10
Bo - Ante 10
Cy - Ante 10
Bo - Posts small blind 50
Cy - Posts big blind 100
*** POCKET CARDS ***
Dealt to Ann [Ah 10h]
Ann - Raises 300 to 300
Bo - Folds
Cy - Calls 200
*** FLOP *** [2c 7d 10s]
Cy - Checks
Ann - Bets 400
Cy - All-In(Raise) 1,700 to 1,700
Ann - Folds
*** SUMMARY ***
""",  # noqa: E501
    "Ongame": """***** History for hand T5-71-1 *****
Start hand: Mon Mar 1 10:00:00 CET 2010
Table: Table #4 [9] (NO_LIMIT TEXAS_HOLDEM 50/100, TC)
User: Ann
Button: seat 1
Seat 1: Ann (3000)
Seat 2: Bo (3000)
Seat 3: Cy (2010)
Ann posts ante 10
Bo posts ante 10
Cy posts ante 10
Bo posts small blind (50)
Cy posts big blind (100)
---
Dealing pocket cards
Dealing to Ann: [Ah, Th]
Ann raises 300 to 300
Bo folds
Cy calls 200
--- Dealing flop [2c, 7d, Ts]
Cy checks
Ann bets 400
Cy raises 1700 to 1700 [all in]
--- Dealing flop [2c, 7d, Ts]
Ann folds
---
Summary:
""",
    "PartyPoker": """***** Hand History for Game 71 *****
NL Texas Hold'em Trny: 9 Level: 2 Blinds(25/50) - Monday, March 01, 10:00:00 CET 2010
Table Daily (9) Table #4 (Real Money)
Seat 1 is the button
Total number of players : 3/10
Seat 3: Cy ( 2,010 )
Seat 1: Ann ( 3,000 )
Seat 2: Bo ( 3,000 )
Blinds-Antes(50/100 -10)
Ann posts ante [10]
Bo posts ante [10]
Cy posts ante [10]
** Dealing down cards **
Dealt to Ann [  Ah Th ]
Ann raises [300]
Bo folds
Cy calls [200]
** Dealing Flop ** [ 2c, 7d, Ts ]
Cy checks
Ann bets [400]
Cy is all-In  [1,700]
Ann folds
""",
    "iPoker": """<session sessioncode="1"><general><gametype>Holdem NL</gametype>
<nickname>Ann</nickname><tournamentname>Daily</tournamentname></general>
<game gamecode="71"><players><player seat="1" name="Ann" chips="3.000" dealer="1"/>
<player name="Bo" seat="2" chips="3.000" dealer="0"/><player seat="3" name="Cy" chips="2.010"/>
</players><round no="0"><action no="1" player="Ann" type="15" sum="10"/>
<action no="2" player="Bo" type="15" sum="10"/><action no="4" player="Bo" type="1" sum="50"/>
<action no="3" player="Cy" type="15" sum="10"/><action no="5" player="Cy" type="2" sum="100"/>
</round><round no="1"><cards type="Pocket" player="Cy">S7 H7</cards>
<action no="8" player="Cy" type="3" sum="200"/><cards type="Pocket" player="Ann">HA H10</cards>
<action sum="300" no="6" type="23" player="Ann"/><action no="7" player="Bo" type="0" sum="0"/>
</round><round no="2"><cards type="Flop" player="">C2 D7 S10</cards>
<action no="9" player="Cy" type="4" sum="0"/><action no="11" player="Cy" type="7" sum="1.700"/>
<action no="10" player="Ann" type="5" sum="400"/><action no="12" player="Ann" type="0" sum="0"/>
</round></game></session>
""",
}


@pytest.mark.parametrize("room", ROOMS)
def test_each_rooms_history_gives_the_same_hand(room, tmp_path):
    hand, game = replayed(tmp_path, ROOMS[room]), sdcfr.make_game("holdem(players=3,ante=10)")
    spot = "AhTh 2c7dTs raise to 300 fold call check bet to 400 raise to 1700"
    real, board, (hole, *_), *_ = game.spots.situation(spot, [3000, 2010, 3000])
    assert (hand.real.earlier[-1].moves, hand.stacks) == (real.moves, [30, 20.1, 30])
    assert (hand.board(1), hand.holes, hand.dealt) == (board, {2: hole}, [2])
    assert (hand.real.pot, hand.real.is_over, hand.currency) == (2780, True, "")
    assert "71" in hand.number


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("name", ["Ca$h{}", "€5 {}", "{} (2)", "{}.calls"])
def test_a_name_changes_nothing_else(room, name, tmp_path):
    plain = replayed(tmp_path, ROOMS[room])
    odd = replayed(tmp_path, re.sub("Ann|Bo|Cy", lambda own: name.format(own[0]), ROOMS[room]))
    assert list(odd.names.values()) == [name.format(own) for own in plain.names.values()]
    assert (odd.real, odd.holes, odd.currency) == (plain.real, plain.holes, "")


@pytest.mark.parametrize(
    ("room", "old", "new", "reason"),
    [
        ("GGPoker", "*** HOLE", "Ann: straddle 200\n*** HOLE", "straddle"),
        ("GGPoker", "*** HOLE", "Cash Drop to Pot : total 500\n*** HOLE", "added money"),
        ("GGPoker", "Hold'em No", "Hold'em Night Omaha Pot", "not Texas"),
        ("Full Tilt", "- NL", "- CAP NL", "cap"),
        ("Ongame", "---\nDealing p", "Ann posts dead blind (50)\nDealing p", "dead"),
        ("PartyPoker", "NL Texas", "FL Texas", "it is limit"),
        ("iPoker", "Holdem NL", "Six Plus Holdem NL", "not Texas"),
        ("Absolute", "Ann - Folds\n", "", "stops before"),
    ],
)
def test_what_a_room_adds_is_never_passed_over(room, old, new, reason, tmp_path):
    with pytest.raises(sdcfr.UsageError, match=reason):
        replayed(tmp_path, ROOMS[room].replace(old, new))


def test_a_hand_that_starts_in_the_middle_of_a_line_is_found(tmp_path):
    whole = stars("Bo: posts small blind 200", "Cy: posts big blind 400", "DEAL", "Ann: folds")
    (file := tmp_path / "hands.txt").write_text(whole[:-22] + whole.replace("#5", "#6"))
    assert [one.number for one in written_hands(file)] == ["5", "6"]
