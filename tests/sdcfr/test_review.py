import json
from pathlib import Path

import numpy as np
import pytest
from pokerkit import HandHistory, NoLimitTexasHoldem

import sdcfr
from games.poker.engine.cards import card_names
from games.poker.notation.moves import moves_text, play_moves
from games.poker.notation.spot_words import read_words
from sdcfr.poker.histories.files import written_hands
from sdcfr.poker.histories.recorded_hand import RecordedHand
from tests.support.pokerkit_twin import Twin

CASH = """PokerStars Zoom Hand #7001:  Hold'em No Limit (€0.10/€0.25 EUR) - 2024/03/01 20:15:02 CET [2024/03/01 14:15:02 ET]
Table 'Vega' 6-max Seat #2 is the button
Seat 2: Zoë (1) (€25 in chips)
Seat 3: away (€9 in chips) is sitting out
Seat 5: x: folds (€31.40 in chips)
Zoë (1): posts small blind €0.10
x: folds: posts big blind €0.25
*** HOLE CARDS ***
Dealt to Zoë (1) [As Ks]
Zoë (1): raises €0.35 to €0.60
x: folds said, "Zoë (1): folds"
x: folds: calls €0.35
*** FLOP *** [Qs Js Ts]
x: folds: checks
Zoë (1): checks
*** TURN *** [Qs Js Ts] [2d]
x: folds: checks
Zoë (1): checks
*** RIVER *** [Qs Js Ts 2d] [7h]
x: folds: bets €30.80 and is all-in
Zoë (1): folds
Uncalled bet (€30.80) returned to x: folds
x: folds collected €1.15 from pot
*** SUMMARY ***
Total pot €1.20 | Rake €0.05
Board [Qs Js Ts 2d 7h]
Seat 2: Zoë (1) (button) (small blind) folded on the River
Seat 5: x: folds (big blind) collected (€1.15)



"""  # noqa: E501
TOURNAMENT = """PokerStars Hand #8002: Tournament #55, $4.50+$0.50 USD Hold'em No Limit - Level IX (500/1,000) - 2024/03/01 14:15:02 ET
Table '55 3' 9-max Seat #9 is the button
Seat 1: small (90,000 in chips, $2 bounty)
Seat 4: big (41,250 in chips)
Seat 6: me (100,000 in chips)
Seat 9: button (70,000 in chips)
small: posts the ante 100
big: posts the ante 100
me: posts the ante 100
button: posts the ante 100
small: posts small blind 500
big: posts big blind 1,000
*** HOLE CARDS ***
Dealt to me [Ah Ad]
me: raises 1,200 to 2,200
button: folds
small: folds
big: raises 38,950 to 41,150 and is all-in
me: folds [Ah Ad]
*** SUMMARY ***
"""  # noqa: E501
CALLER = ["always-call+translate", "--game", "holdem(encoder=cards)"]


def phh(actions, **fields):
    fields = {
        "variant": "NT",
        "antes": [0, 0],
        "blinds_or_straddles": [1, 2],
        "min_bet": 2,
        "starting_stacks": [20, 20],
        "actions": actions,
    } | fields
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items())


def reviewed(run, *arguments):
    status, printed, error = run("review", *arguments, "--json")
    assert status == 0, error
    return json.loads(printed)


@pytest.mark.parametrize(
    "content",
    [
        CASH.encode(),
        CASH.replace("\n", "\r\n").encode("utf-8-sig"),
        CASH.encode("utf-16"),
        CASH.replace("'", "\N{RIGHT SINGLE QUOTATION MARK}").encode(),
        CASH.encode("cp1252"),
    ],
    ids=["plain", "windows", "utf-16", "word_processor", "cp1252"],
)
def test_folding_a_royal_flush_costs_the_pot_and_the_bet(content, run):
    Path("hands.txt").write_bytes(content)
    result = reviewed(run, *CALLER, "hands.txt")
    worst, *others = result["decisions"]
    assert (result["hands"], result["skipped"], len(others)) == (1, [], 3)
    assert (worst["hero"], worst["hand"], worst["stacks"]) == ("Zoë (1)", "7001", [100, 125.6])
    assert worst["spot"] == "AsKs QsJsTs 2d 7h raise to 240 call" + " check" * 4 + " bet to 12320"
    assert (worst["money_lost"], worst["currency"], worst["ci95"]) == (pytest.approx(25.6), "€", 0)
    assert worst["moves"][worst["played"]]["kind"] == "fold"
    lost = [one["blinds_lost"] for one in result["decisions"]]
    assert lost == sorted(lost, reverse=True)
    assert result["totals"][0]["blinds_lost"] == pytest.approx(sum(lost))
    raised = next(one for one in others if one["spot"] == "AsKs")
    assert [raised["moves"][raised["played"]][key] for key in ("to", "probability")] == [240, 0]


def test_a_short_table_with_antes_is_reviewed_by_a_six_seat_player(run):
    Path("hands.txt").write_text(TOURNAMENT + CASH)
    six = "--game", "holdem_6max(encoder=cards)", "hands.txt"
    result = reviewed(run, "always-call+translate", *six)
    worst = max(result["decisions"], key=lambda one: len(one["spot"]))
    assert worst["spot"] == "AhAd fold fold raise to 220 fold fold raise to 4115"
    assert worst["stacks"] == [90, 41.25, 100, 100, 100, 70]
    # Aces have 85.2% against any hand, of a pot of 83.2 blinds, for 38.95 more.
    assert worst["blinds_lost"] == pytest.approx(0.852 * 83.2 - 38.95, abs=2 * worst["ci95"])
    assert result["skipped"][0]["reason"] == "it has 2 players, and the player's game has 6"
    # A player that folds half of its aces itself is no judge of that.
    folds = reviewed(run, "uniform+translate", *six)
    worst = max(folds["decisions"], key=lambda one: len(one["spot"]))
    assert (worst["blinds_lost"], worst["judged"]) == (0, False)
    assert folds["totals"][0]["not_judged"] >= 1


def test_heads_up_a_search_finds_the_hopeless_call_and_passes_the_plain_fold(run):
    """The player itself would call anything, so the verdicts are not its own."""
    flop = [
        "d dh p1 7s2h",
        "d dh p2 ????",
        "p2 cbr 5",
        "p1 cc",
        "d db AdKd9c",
        "p1 cc",
        "p2 cbr 10",
    ]
    for name, last in (("call", "p1 cc"), ("fold", "p1 f")):
        Path(f"{name}.phh").write_text(phh([*flop, last], starting_stacks=[40, 40]))
    player = "always-call+river(iterations=19)", "--game", "holdem(pot_fractions=[1],encoder=cards)"
    decisions = reviewed(run, *player, ".")["decisions"]
    call, fold = (one for one in decisions if one["spot"].endswith("bet to 500"))
    assert (call["file"], call["judged"], call["rare"]) == ("call.phh", True, True)
    assert 2.5 < call["blinds_lost"] < 6
    assert (fold["blinds_lost"], fold["judged"], fold["rare"]) == (0, True, False)
    assert "almost never makes this move" in run("review", *player, "call.phh")[1]


def test_push_or_fold_agrees_with_a_query_and_a_right_move_costs_nothing(run):
    game = "push_fold(board=3,encoder=cards)"
    sdcfr.solve(game, out="solved", accuracy=0.1, quiet=True)
    hands = [
        ["d dh p1 ????", "d dh p2 AsAh", "p2 f"],
        ["d dh p1 7c2d", "d dh p2 ????", "p2 cbr 20", "p1 f"],
    ]
    Path("both.phhs").write_text("".join(f"[{at}]\n{phh(one)}" for at, one in enumerate(hands)))
    aces, trash = sdcfr.review("solved", "both.phhs", quiet=True).decisions
    assert aces.blinds_lost == pytest.approx(sdcfr.query("solved", "AsAh", ev=True).ev / 100)
    assert (aces.hero, aces.money_lost) == ("p2", pytest.approx(2 * aces.blinds_lost))
    assert (trash.hero, trash.blinds_lost, trash.moves[0].probability) == (
        "p1",
        0,
        pytest.approx(1, abs=1e-3),
    )


def test_each_hand_that_is_damaged_or_does_not_fit_is_skipped_with_its_reason(run):
    good = ["d dh p1 ????", "d dh p2 AsAh", "p2 f"]
    cases = {
        "it is damaged: Invalid": phh(good).replace("[20, 20]", "[20, oops]"),
        "min_bet is fine": phh(good, starting_stacks=[200, 200], _note="mine", unknown=1),
        "it is not Texas hold'em": phh(good, variant="PO"),
        "it is limit hold'em": phh(good, variant="FT"),
        "is out of turn": phh([*good[:2], "p1 f"], starting_stacks=[200, 200]),
        "a card appears twice": phh(["d dh p1 AsKs", *good[1:]]),
        "cards that cannot be read": phh(["d dh p1 XxKs", *good[1:]]),
        "is not a legal raise": phh([*good[:2], "p2 cbr 3", "p1 f"]),
        "under a quarter of the player's 100bb": phh(good),
        "cards are not known": phh(["p2 f"]),
        "one entry for each player": phh(good, antes=[0]),
        "antes are neither": phh(good, antes=[-1e308, 0], blinds_or_straddles=[0.01, 0.02]),
        "a stack is unknown": phh(good).replace("[20, 20]", "[inf, inf]"),
        "in actions": phh(7),
        "straddle": phh(good, blinds_or_straddles=[2, 0]),
        "missing 1 required": phh(good).replace("antes", "#"),
    }
    Path("some.phhs").write_text("".join(f"[{at}]\n{one}" for at, one in enumerate(cases.values())))
    cut = (
        CASH.replace("x: folds: calls €0.35\n", "") + CASH.replace("No Limit", "Omaha") + CASH[:400]
    )
    Path("cut.txt").write_text(cut + "\n" + CASH, encoding="utf-8")
    Path("notes.txt").write_bytes(bytes(range(256)))
    result = reviewed(run, *CALLER, ".", "--deals", "100")
    reasons = ["out of turn", "not Texas", "stops before", "neither PHH"]
    reasons += [reason for reason in cases if "fine" not in reason]
    assert result["hands"] == 2
    for reason, skipped in zip(reasons, result["skipped"], strict=True):
        assert reason in skipped["reason"]


def test_short_all_ins_follow_the_rooms_rules(run):
    def with_short_blind(*moves):
        head = TOURNAMENT.partition("me: raises")[0].replace("41,250", "400")
        return (
            head.replace("big blind 1,000", "big blind 300 and is all-in") + "\n".join(moves) + "\n"
        )

    called = with_short_blind(
        *("me: calls 1,000", "button: folds", "small: calls 500", "*** FLOP *** [2c 7d 9h]"),
        *("small: bets 1,000", "me: folds"),
    )
    walked = with_short_blind("me: folds", "button: folds")
    Path("hands.txt").write_text(called + walked)
    result = sdcfr.review(
        "always-call+translate", "hands.txt", game="holdem(players=4,encoder=cards)"
    )
    assert (result.hands, result.skipped) == (2, [])
    flop = max(result.decisions, key=lambda one: len(one.spot))
    # A pot-sized raise calls 100, and adds the antes, 30, twice 100 and both bets.
    assert flop.moves[3].to == 100 + 40 + 30 + 200 + 200


def test_a_bad_byte_or_a_lost_header_costs_one_hand(run):
    hand = CASH.encode()
    cut = hand[: hand.index("€".encode()) + 1]
    Path("hands.txt").write_bytes(
        b"\xef\xbb\xbf" + hand + hand[1:] + hand.replace(b"7001", b"7002") + cut
    )
    result = reviewed(run, *CALLER, "hands.txt", "--hero", "Zoë (1)", "--deals", "100")
    assert (result["hands"], len(result["skipped"])) == (2, 2)


def test_names_stay_text_in_the_terminal(run):
    name = "\x1b[2J[bold]<b>\u202e\x07"
    Path("a.phh").write_text(
        phh(
            ["d dh p1 KsKh", "d dh p2 AsAh", "p2 f"],
            players=["Other", name],
            currency="\x9b",
            starting_stacks=[200, 200],
        )
    )
    status, printed, _ = run("review", *CALLER, "a.phh", "--hero", name)
    assert status == 0
    assert r"\x1b[2J[bold]<b>\u202e\x07 lost" in printed
    assert printed.replace("\n", "").isprintable()
    status, _, error = run("review", *CALLER, "a.phh", "--hero", "nobody")
    assert (status, "'Other'" in error, error.strip().isprintable()) == (2, True, True)
    assert reviewed(run, *CALLER, "a.phh", "--hero", "other")["totals"][0]["hero"] == "Other"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*CALLER, "missing.txt"], "missing.txt does not exist"),
        ([*CALLER, "empty.txt"], "found no hands"),
        (["uniform", "--game", "leduc", "empty.txt"], "needs a player of hold'em"),
    ],
)
def test_mistakes_are_named(arguments, message, run):
    Path("empty.txt").touch()
    status, _, error = run("review", *arguments)
    assert status == 2
    assert message in error


def test_random_legal_hands_are_replayed_as_pokerkit_played_them():
    rng = np.random.default_rng(0)
    for _ in range(150):
        players, ante = (
            int(rng.integers(2, 7)),
            rng.choice(["ante=0", "ante=7", "big_blind_ante=30"]),
        )
        stacks = (rng.integers(70, 3000, players) / 30).tolist()
        dealt = sdcfr.make_game(
            f"holdem(players={players},stack={stacks},small_blind=10,big_blind=30,{ante})"
        )
        twin, turns = Twin(dealt, dealt.start(rng.random(1)), shows_down=False), []
        while twin.state.actor_index is not None:
            turns.append((twin.seat, twin.state.total_pot_amount))
            twin.take(*twin.random_move(rng))
        state = twin.state
        rules = NoLimitTexasHoldem((), False, state.antes, state.blinds_or_straddles, 30)
        history = HandHistory.loads(HandHistory.from_game_state(rules, state).dumps())
        hand = RecordedHand(sdcfr.make_game(f"holdem(players={players})"), history)
        assert [one.seat for one in hand.real.earlier] == [seat for seat, _ in turns]
        assert [card_names(hand.holes[seat]) for seat in range(players)] == twin.holes
        assert hand.real.earlier[0].pot * 0.3 == pytest.approx(turns[0][1], abs=2)


@pytest.mark.parametrize("betting", ["no_limit", "pot_limit"])
def test_rounding_keeps_who_acts_and_who_is_all_in_and_every_move_legal(betting):
    rng = np.random.default_rng(1)
    for _ in range(200):
        players, blind = int(rng.integers(2, 7)), int(rng.choice([30, 400, 700, 6000]))
        ante = int(rng.choice([0, blind // 8]))
        # Short blinds, and stacks that differ by less than a chip of the player's game.
        near = rng.choice([blind // 3, 2 * blind, 3 * blind, 9 * blind], players)
        near[rng.integers(players)] = 9 * blind
        stacks = (ante + near + rng.integers(0, 3, players) * (blind // 30)).tolist()
        stacks = [one + int(rng.integers(3)) for one in stacks]
        stacks[1] = max(stacks[1], 2 * blind)
        game = sdcfr.make_game(f"holdem(players={players},betting={betting})")
        stakes = f"small_blind={blind // 2},big_blind={blind},ante={ante}"
        dealt = sdcfr.make_game(f"holdem(players={players},betting={betting},{stakes})")
        twin = Twin(dealt, dealt.start(rng.random(1)), stacks, shows_down=False)
        state, turns, actions = twin.state, [], []
        while state.actor_index is not None:
            name, amount = twin.random_move(rng)
            turns.append((twin.seat, [state.stacks[index] == 0 for index in twin.order]))
            verb = {"fold": "f", "call": "cc", "raise": f"cbr {amount}"}[name]
            actions.append(f"p{state.actor_index + 1} {verb}")
            twin.take(name, amount)
        history = HandHistory(
            variant="NT" if betting == "no_limit" else "PT",
            antes=[ante] * players,
            blinds_or_straddles=[blind // 2, blind, *[0] * (players - 2)],
            starting_stacks=list(state.starting_stacks),
            actions=actions,
        )
        hand = RecordedHand(game, history)
        real, seats = hand.real, range(players)
        found = [(one.seat, [one.is_all_in(seat) for seat in seats]) for one in real.earlier]
        assert found == turns[: len(found)]
        assert real.is_over
        assert hand.stacks == pytest.approx(np.divide(stacks, blind), abs=0.1)
        moves = read_words(" ".join(moves_text(real))).moves
        assert play_moves(real.start_of(0), moves).moves == real.moves


def stars(*lines, stacks=(9000, 9000, 9000), game="Hold'em No Limit (200/400)", chips="chips"):
    """Ann has the button and is the hero, and Bo and Cy have the blinds."""
    names = zip(("Ann", "Bo", "Cy"), stacks, strict=True)
    seats = [f"Seat {at}: {name} ({stack} in {chips})" for at, (name, stack) in enumerate(names, 1)]
    head = [f"PokerStars Hand #5: {game} - 2024/03/01", "Table 'T' Seat #1 is the button", *seats]
    text = "\n".join([*head, *lines, "*** SUMMARY ***\n"])
    return text.replace("DEAL", "*** HOLE CARDS ***\nDealt to Ann [Ah Kh]")


BLINDS = "Bo: posts small blind 200\nCy: posts big blind 400\nDEAL"
ANTES = "Ann: posts the ante 50\nBo: posts the ante 50\nCy: posts the ante 50"
STEAL = BLINDS, "Ann: raises 600 to 1000", "Bo: folds", "Cy: folds"
FLOP = "*** FLOP *** [2c 7d 9s]"
ORDINARY = {
    "short blind with antes": (
        stars(
            *(ANTES, "Bo: posts small blind 105 and is all-in", "Cy: posts big blind 400", "DEAL"),
            *("Ann: raises 600 to 1000", "Cy: folds"),
            stacks=(9000, 155, 9000),
        ),
        ["raise to 250"],
    ),
    "less than a chip behind": (
        stars(
            *(BLINDS, "Ann: raises 7600 to 8000", "Bo: folds", "Cy: calls 7600", FLOP),
            *("Cy: checks", "Ann: bets 1 and is all-in", "Cy: calls 1"),
            stacks=(8001, 9000, 9000),
        ),
        ["raise to 2000", "bet to 1"],
    ),
    "all-in for part of the ante": (
        stars(
            "Ann: posts the ante 30 and is all-in",
            *(*ANTES.splitlines()[1:], BLINDS, "Bo: folds"),
            stacks=(30, 9000, 9000),
        ),
        [],
    ),
    "cap": (
        stars(
            *(*STEAL[:2], "Bo: raises 7000 to 8000 and has reached the 8000 cap"),
            *("Cy: folds", "Ann: folds"),
            game="Hold'em No Limit (200/400 - 8000 Cap)",
        ),
        ["raise to 250", "fold"],
    ),
    "all-in and sitting out": (
        stars(
            *("Bo: posts small blind 200", "Cy: posts big blind 300 and is all-in", "DEAL"),
            *(STEAL[1], "Bo: calls 800", "Cy: folds", FLOP, "Bo: checks", "Ann: bets 800"),
            "Bo: folds",
            stacks=(9000, 9000, 300),
        ),
        ["raise to 250", "bet to 200"],
    ),
    "half shown": (stars(*STEAL, "Cy: shows [Qd XX]"), ["raise to 250"]),
    "other words": (
        stars(*STEAL, game="No-Limit Texas Holdem (200/400)", chips="Chips"),
        ["raise to 250"],
    ),
    "short blind in limit": (
        stars(
            *("Bo: posts small blind 200", "Cy: posts big blind 300 and is all-in", "DEAL"),
            *("Ann: raises 400 to 800", "Bo: folds"),
            stacks=(9000, 9000, 300),
            game="Hold'em Limit (400/800)",
        ),
        ["raise to 200"],
    ),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_what_rooms_write_is_read(case, tmp_path):
    text, moves = ORDINARY[case]
    (file := tmp_path / "hand.txt").write_text(text)
    game = "limit_holdem(players=3)" if "in limit" in case else "holdem(players=3)"
    (written,) = written_hands(file)
    real = RecordedHand(sdcfr.make_game(game), written.read()).real
    turns = zip(real.earlier, moves_text(real), strict=True)
    assert [move for before, move in turns if before.seat == 2] == moves


def test_a_bet_that_cannot_be_read_is_quoted(tmp_path):
    (file := tmp_path / "hand.txt").write_text(stars(*STEAL).replace("to 1000", "to 1000 or so"))
    with pytest.raises(sdcfr.UsageError, match="'Ann: raises 600 to 1000 or so' cannot be read"):
        written_hands(file)[0].read()


OPENED = ["d dh p1 ????", "d dh p2 AsAh", "p2 cbr 6", "p1 cc", "d db 2c7d9s", "p1 cc", "p2 cbr 4"]


def deep(actions, **fields):
    return phh(actions, starting_stacks=[200, 200], **fields)


def review_of(tmp_path, *texts, game="holdem(encoder=cards)"):
    for place, text in enumerate(texts):
        (tmp_path / f"{place}.phh").write_text(text)
    return sdcfr.review("always-call+translate", tmp_path, game=game, deals=100, quiet=True)


@pytest.mark.parametrize(
    "extra",
    [
        "",
        "_grid = [\n  [1],\n  [2] # last\n\n]\n",
        "_note = '''\n[aside]\nmine\n'''\n",
        "[_tags]\nmood = 1\n",
    ],
)
def test_a_partial_hand_is_reviewed_whatever_else_its_toml_holds(extra, tmp_path):
    result = review_of(tmp_path, deep(OPENED) + extra)
    assert (result.hands, result.skipped, len(result.decisions)) == (1, [], 2)


def test_a_later_card_never_stands_in_for_an_unknown_one(tmp_path):
    later = ["p1 cc", "d db ??", "p1 cbr 190", "p2 cc", "d db Ks"]
    (skipped,) = review_of(tmp_path, deep(OPENED + later)).skipped
    assert "without that round's board" in skipped.reason


def test_unknown_stacks_are_the_games_in_limit(tmp_path):
    text = phh([*OPENED[:2], "p2 cbr 4", "p1 f"], variant="FT").replace("[20, 20]", "[inf, inf]")
    (decision,) = review_of(tmp_path, text, game="limit_holdem(encoder=cards)").decisions
    assert (decision.stacks, decision.moves[decision.played].to) == ([100, 100], 200)


OTHER_VIEW = ["d dh p1 KsKh", "d dh p2 ????", *OPENED[2:]]


@pytest.mark.parametrize(
    ("texts", "hands", "decisions", "repeats"),
    [
        ([CASH, CASH.replace("\n", "\r\n") + CASH], 1, 4, 2),
        ([CASH, CASH.replace("7001", "7002")], 2, 8, 0),
        ([deep(OPENED), "# a copy\n" + deep(OPENED)], 1, 2, 1),
        ([f"[1]\n{deep(OPENED)}[2]\n{deep(OPENED)}"] * 2, 2, 4, 2),
        ([deep(OPENED[:3], hand=1), deep(OPENED, hand=1), deep(OPENED[:4], hand=1)], 1, 2, 1),
        ([deep(OPENED, hand=1), deep(OTHER_VIEW, hand=1)], 1, 4, 0),
        ([deep(OPENED, hand=1), deep(OPENED, hand=1).replace("AsAh", "QsQh")], 2, 4, 0),
    ],
    ids=["room", "numbers", "copy", "twins", "partial", "two_heroes", "two_sessions"],
)
def test_each_decision_counts_once(texts, hands, decisions, repeats, tmp_path):
    result = review_of(tmp_path, *texts)
    assert (result.hands, len(result.decisions)) == (hands, decisions)
    assert [one.reason for one in result.skipped] == ["it was already reviewed"] * repeats
    assert all(one.hands == hands for one in result.totals)
