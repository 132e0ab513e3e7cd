"""What moves are worth, against a brute force that plays every deal out move by move."""

import json

import numpy as np
import pytest

import sdcfr
from cfr.poker.range_policy import RangePolicy
from cfr.poker.search.searcher import Searcher, at_table
from cfr.poker.search.settings import SearchSettings
from cfr.poker.study.analyst import Effort
from games.poker.engine.cards import card_names
from games.poker.engine.showdown import settle
from games.poker.notation.hand_kinds import draw, made_hand
from games.poker.notation.moves import moves_text
from games.poker.notation.range_text import read_range
from games.poker.notation.spot_words import read_words
from tests.support.spots import spot_file
from tests.support.whimsical import Whimsical, translating


def brute_force(policy, hand, board, line):
    """By legal action, the payoff less that of a fold. It knows only the batched game."""
    game = policy.game
    states, weights = game.start_outcomes()
    for action in map(game.action_names.index, line.split()):
        weights = weights * policy.at_keys(game.keys(states))[:, action]
        states = game.step(states, np.full(len(states), action), np.zeros(len(states))).states
    key = game.parse([f"{hand} {board} {line}".replace("raise_", "r")])
    seat, fits = game.seats(key)[0], (game.keys(states) == key).all(axis=1)

    def played_out(states, actions):
        after, rewards, done = game.step(states, actions, np.zeros(len(states)))
        values, going = rewards[:, seat].astype(float), np.flatnonzero(~done)
        if len(going):
            strategy = policy.at_keys(game.keys(after[going]))
            for action in np.flatnonzero(strategy.any(axis=0)):
                rows = np.flatnonzero(strategy[:, action])
                later = played_out(after[going[rows]], np.full(len(rows), action))
                values[going[rows]] += strategy[rows, action] * later
        return values

    values = [
        np.average(played_out(states[fits], np.full(fits.sum(), action)), weights=weights[fits])
        for action in np.flatnonzero(game.legal(key)[0])
    ]
    return np.array(values)


def evs(result):
    return np.array([move.ev for move in result.moves])


@pytest.fixture
def sampled(monkeypatch):
    def start():
        monkeypatch.setattr(Effort.__new__, "__defaults__", (0, *Effort()[1:]))

    return start


SPOTS = [
    ("nl_leduc(stack=[6,9])", "Ks", "", ""),
    ("nl_leduc(stack=[6,9])", "Qs", "Jh", "call call all_in"),
    ("nl_leduc(stack=5,rake=0.1,big_blind_ante=100)", "Qs", "", "all_in"),
    ("nl_leduc(stack=[6,9],payouts=[5,3],other_stacks=[2])", "Js", "", ""),
    ("holdem(ranks=4,suits=2,board=[1,1],stack=4,encoder=cards)", "AsKs", "", ""),
    ("holdem(ranks=4,suits=2,board=[1,1],stack=4,encoder=cards)", "AsKh", "Qs", "call call all_in"),
    ("push_fold(ranks=4,suits=2,board=3)", "AsJh", "", ""),
]


@pytest.mark.parametrize(("spec", "hand", "board", "line"), SPOTS)
def test_exact_and_sampled_values_agree_with_brute_force(spec, hand, board, line, sampled):
    policy, spot = translating(spec), f"{hand} {board} {line}".replace("raise_", "r")
    true = brute_force(policy, hand, board, line)
    exact = sdcfr.query(policy, spot, ev=True)
    assert (exact.exact, exact.ci95, exact.moves[0].kind, exact.moves[0].ev) == (True, 0, "fold", 0)
    assert evs(exact) == pytest.approx(true - true[0], abs=0.01)
    sampled()
    found = sdcfr.query(policy, spot, ev=True, deals=20_000)
    assert not found.exact
    assert (abs(evs(found) - evs(exact)) <= [2 * move.ci95 + 1e-3 for move in found.moves]).all()
    assert found.ci95 < 15


@pytest.mark.parametrize("conditions", ["rake=0.05", "payouts=[5,3,1],other_stacks=[2]"])
def test_three_seats_are_sampled_without_bias(conditions):
    policy = translating(f"nl_leduc(players=3,stack=[3,5,4],{conditions})")
    true = brute_force(policy, "Qs", "", "all_in")
    found = sdcfr.query(policy, "Qs all-in", ev=True, deals=40_000)
    assert evs(found) == pytest.approx(true - true[0], abs=2 * found.moves[1].ci95)
    assert found.moves[1].ci95 < 10


def test_the_intervals_of_a_ranges_hands_cover_the_truth(sampled):
    policy = translating("royal_holdem(stack=4,encoder=cards)")
    exact = sdcfr.query(policy, "AsKsTh call call", ev=True)
    sampled()
    found = sdcfr.query(policy, "AsKsTh call call", ev=True)
    errors = [
        abs(one.ev - true.ev) / one.ci95 for one, true in zip(found.hands, exact.hands, strict=True)
    ]
    assert (exact.exact, found.exact) == (True, False)
    assert 0.15 < np.mean(errors) < 0.7  # it is 0.41 for a normal error
    assert found.ev == pytest.approx(exact.ev, abs=2 * found.ci95)


_TRANSLATE = SearchSettings(round="translate")


class QuickWhimsical(Whimsical, RangePolicy):
    is_quick = True  # so that a range's hands are sampled on the same boards


@pytest.mark.parametrize(
    ("conditions", "spot"),
    [
        ("board=[1,1],stack=6", ""),
        ("board=[1,1],stack=[5,7],rake=0.1", "r1"),
        ("board=[2,1,1],stack=[4,5],payouts=[5,3],other_stacks=[2]", "AsKh c c r0.5"),
        ("board=[3],stack=6", "AsKsQh c c"),
    ],
)
def test_hands_that_share_their_boards_have_the_exact_values(conditions, spot, sampled):
    whimsical = QuickWhimsical(f"holdem(ranks=5,suits=3,{conditions},encoder=cards)")
    policy = Searcher(whimsical, _TRANSLATE)
    exact = sdcfr.query(policy, spot, ev=True)
    sampled()
    found = sdcfr.query(policy, spot, ev=True)
    assert (exact.exact, found.exact) == (True, False)
    pairs = zip(found.hands, exact.hands, strict=True)
    errors = [abs(one.ev - true.ev) / one.ci95 for one, true in pairs]
    assert np.mean(errors) < 0.7  # it is 0.41 for a normal error
    for move, true in zip(found.moves, exact.moves, strict=True):
        assert move.ev_for_all == pytest.approx(true.ev_for_all, abs=2 * move.ci95_for_all + 1e-3)


def test_sharing_boards_cuts_the_intervals_of_a_grid(sampled):
    sampled()
    widths = []
    for kind in (QuickWhimsical, Whimsical):
        policy = Searcher(kind("holdem(ranks=9,board=[3],stack=6,encoder=cards)"), _TRANSLATE)
        widths.append(np.mean([hand.ci95 for hand in sdcfr.query(policy, ev=True).hands]))
    assert widths[0] < widths[1] / 2


def test_a_ranges_moves_are_compared_over_the_same_hands(run, tmp_path):
    """Jacks and kings bet, so a bet's own hands are the better ones."""
    solved = sdcfr.solve("kuhn", out=tmp_path / "kuhn", iterations=300, quiet=True)
    result = sdcfr.query(solved, "check", ev=True)
    # A card is dealt as often as the first seat checks the other two.
    checks = [sdcfr.query(solved, card).probabilities[0] for card in "JQK"]
    dealt = sum(checks) - np.array(checks)
    for_all = np.average([hand.evs for hand in result.hands], axis=0, weights=dealt)
    assert [move.ev_for_all for move in result.moves] == pytest.approx(for_all)
    assert np.diff(evs(result)) > 0.5 > abs(np.diff(for_all))
    printed = run("query", solved.file, "check", "--ev")[1]
    assert all(f"EV {value:+.2f}" in printed for value in for_all)
    assert "as if each of them made it" in printed


@pytest.mark.parametrize(
    ("spec", "spot"), [("kuhn", ("Q", "", "call raise")), ("leduc(players=3)", ("K", "", "raise"))]
)
def test_kuhn_and_leduc_agree_with_brute_force(spec, spot):
    policy = Whimsical(spec, seed=1)
    true, found = brute_force(policy, *spot), sdcfr.query(policy, " ".join(spot), ev=True)
    assert evs(found) == pytest.approx(true - true[0])


def test_kuhn_has_its_known_value_and_equities(tmp_path):
    solved = sdcfr.solve("kuhn", out=tmp_path / "kuhn", iterations=2000, quiet=True)
    result = sdcfr.query(solved, ev=True, range="any")
    assert result.ev == pytest.approx(1 - 1 / 18, abs=1e-3)  # the ante is in the pot
    assert [hand.equity for hand in result.hands] == [0, 0.5, 1]
    assert [(move.kind, move.to) for move in result.moves] == [("check", None), ("bet", 1)]
    assert result.range == "K,Q,J"
    # A king calls a bet and a jack folds. Bets come from kings three times as often as from jacks.
    king, queen = (
        sdcfr.query(solved, "K bet").probabilities[1],
        sdcfr.query(solved, "Q bet").probabilities[1],
    )
    assert sdcfr.query(solved, "bet").probabilities[1] == pytest.approx(
        (king + 4 * queen) / 8, abs=0.01
    )


@pytest.mark.parametrize("spec", ["nl_leduc(stack=[6,9],rake=0.05)", "push_fold(ranks=5)"])
def test_the_strategys_mean_of_the_values_is_the_games_value(spec):
    policy = translating(spec)
    result, value = sdcfr.query(policy, ev=True), sdcfr.evaluate(policy, quiet=True).value[0]
    assert result.ev == pytest.approx(value / 10 + 50, abs=0.01)
    assert result.equity == pytest.approx(0.5)
    for hand in result.hands:
        assert hand.ev == pytest.approx(np.dot(hand.evs, hand.probabilities))


@pytest.mark.parametrize("like", ["river", "turn"])
def test_a_solved_spot_has_the_solvers_value_and_its_range_reads_back(like, run, tmp_path):
    solved = sdcfr.solve(spot_file(tmp_path, like, rake=0.05), out="out", accuracy=2, quiet=True)
    result = json.loads(run("query", "out", "--ev", "--json")[1])
    assert (result["ev"], result["equity"]) == pytest.approx((solved.ev[0], solved.equity[0]), 1e-4)
    assert sum(move["ev"] * move["probability"] for move in result["moves"]) == pytest.approx(
        result["ev"]
    )

    checks, bets, everything = (
        read_range(run("query", "out", "--range", one)[1]) for one in ("check", "bet", "any")
    )
    holdings, weights = sdcfr.load("out").game.ranges[0]
    board = int(sdcfr.load("out").game.rules["first_board"])
    everything = {holding: one for holding, one in everything.items() if not holding & board}
    assert everything == dict(zip(holdings.tolist(), weights.tolist(), strict=True))
    for holding in list(everything)[::9]:
        check = sdcfr.query("out", card_names(holding)).probabilities[0]
        expected = everything[holding] * np.array([check, 1 - check])
        assert [checks.get(holding, 0), bets.get(holding, 0)] == pytest.approx(expected, abs=6e-4)


def test_a_ranges_totals_allow_for_the_opponents_cards(tmp_path):
    spot = spot_file(tmp_path, board="Ks9h4d2c7s", oop="AA,33", ip="AsAh,QQ:0.001")
    solved = sdcfr.solve(spot, out=tmp_path / "out", iterations=20, quiet=True)
    result = sdcfr.query(solved, ev=True)
    threes, aces = (sdcfr.query(solved, hand).probabilities for hand in ("33", "AdAc"))
    assert result.probabilities == pytest.approx((6 * np.array(threes) + aces) / 7, abs=0.005)
    assert result.equity == pytest.approx(0.5 / 7, abs=0.005)


@pytest.mark.parametrize("name", ["", "+river(iterations=30)"])
def test_off_the_menu_values_are_those_of_the_players_real_moves(name, tmp_path):
    solved = sdcfr.solve("nl_leduc(stack=5)", out=tmp_path / "out", iterations=3, quiet=True)
    policy, cards, stacks = sdcfr.load(solved.file + name), ("Ks", "Qh"), [7, 6]
    game, line = policy.game, "call call bet 130"
    real = game.spots.situation(f"Ks Qh {line}", [700, 600]).real

    def played(real, hole):
        return sdcfr.query(policy, " ".join([hole, cards[1], *moves_text(real)]), stacks=stacks)

    def value(real, holes):
        if real.is_over:
            hand, won = real.hands.copy()[0], np.zeros(2)
            hand["hole"][:2] = [1 << read_words(hole).cards[0] for hole in holes]
            hand["board"][1] = 1 << read_words(cards[1]).cards[0]
            settle(hand, real.rules, game.deck, 0, 0.0, np.zeros(2, np.int64), won)
            return won[0] + 100
        chances = played(real, holes[real.seat]).probabilities
        return np.dot(chances, [value(real.after(to), holes) for to in real.offers.values()])

    others = ["Kh", "Qs", "Js", "Jh"]
    player, board = (
        sdcfr.query(policy, f"Ks Qh {line}", stacks=stacks, ev=True),
        (1 << read_words("Qh").cards[0],),
    )
    reach = at_table(policy).reach(real, 1, board)
    weights = [
        reach[np.searchsorted(game.holdings, 1 << read_words(one).cards[0])] for one in others
    ]
    true = [
        np.average([value(real.after(to), ["Ks", other]) for other in others], weights=weights)
        for to in real.offers.values()
    ]
    assert player.exact
    assert evs(player) == pytest.approx(true, abs=0.01)


def test_a_line_that_the_opponent_never_plays_still_has_values(run):
    status, printed, _ = run("query", "always-call", "--game", "nl_leduc", "Ks raise pot", "--ev")
    assert status == 0
    assert "Seat 0's strategy never leads here" in printed
    assert "call 200" in printed
    assert "EV +220.00 chips (exact), equity 70.0%" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nl_leduc", "Ks", "--range", "call"], "without hole cards"),
        (["nl_leduc", "--range", "check"], "the legal moves there are f, c"),
        (["nl_leduc", "--range", "raise 777"], "none of the player's moves"),
        (["nl_leduc", "--deals", "500"], "needs ev"),
        (["nl_leduc", "--ev", "--deals", "1e9"], "at most 500,000"),
        (["outlaw", "--ev"], "for poker"),
    ],
)
def test_mistakes_are_named(arguments, message, run):
    status, _, error = run("query", "uniform", "--game", *arguments)
    assert status == 2
    assert message in error


@pytest.mark.parametrize(
    ("hand", "board", "made", "drawn"),
    [
        ("9s9d", "Ks9h4d", "Set", "No draw"),
        ("As9d", "9s9h4s", "Trips", "No draw"),
        ("Kd4s", "Ks9h4d", "Two pair", "No draw"),
        ("AsAd", "Ks9h9d", "Overpair", "No draw"),
        ("KhQh", "Ks9h4h", "Top pair", "Flush draw"),
        ("TsTd", "Ks9h4d", "Second pair", "No draw"),
        ("5s4s", "Ks9h4d", "Weak pair", "No draw"),
        ("As2h", "3s4h9d", "Ace high", "Gutshot"),
        ("8h7h", "9hTh2d", "No made hand", "Combo draw"),
        ("Js7h", "9hTd5dKc", "No made hand", "Open-ended"),
        ("2s2h", "9hTdJdQc", "Weak pair", "No draw"),
        ("Ks8h", "9hTdJdQc", "Straight", "No draw"),
        ("2s3s", "9h9d9c", "No made hand", "No draw"),
    ],
)
def test_kinds_of_hand(hand, board, made, drawn):
    cards = [sum(1 << card for card in read_words(one).cards) for one in (hand, board)]
    assert (made_hand(*cards), draw(*cards)) == (made, drawn)


@pytest.mark.parametrize(("stacks", "many", "some"), [(None, 40_000, 500), (9, 200_000, 8000)])
def test_intervals_of_sampled_values_cover_or_are_missing(stacks, many, some):
    """With other stacks than the game's, each hand has deals of its own."""
    game = "holdem(stack=10,encoder=cards)"
    truth, few, found = (
        sdcfr.query("uniform", game=game, stacks=stacks, ev=True, deals=deals).hands
        for deals in (many, 500, some)
    )
    assert {hand.ci95 is None for hand in few} == {bool(stacks)}  # of three deals, or 60 boards
    pairs = [(hand, true) for hand, true in zip(found, truth, strict=True) if hand.ci95 is not None]
    assert len(pairs) > 80
    assert np.mean([abs(hand.ev - true.ev) < hand.ci95 for hand, true in pairs]) > 0.9
