"""What players do at a real table by default, and the player that needs no training."""

import gc
import json
import pickle
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import sdcfr
from cfr.parallel import Threads
from cfr.poker.bounds.tricks import TRICKS, TrickMatch
from cfr.poker.search.searcher import Searcher
from cfr.poker.search.settings import SearchSettings
from cfr.poker.study.analyst import Analyst, Effort
from cfr.poker.study.critic import Critic
from cfr.poker.sure_calls import with_sure_calls
from games.poker.engine.cards import card_names
from games.poker.public.tree import PublicTree
from tests.games.poker.test_real_table import play_and_ask
from tests.support.pokerkit_twin import Twin
from tests.support.whimsical import Whimsical

HOLDEM = "holdem(encoder=cards)"


@cache
def uniform(name="", game=HOLDEM):
    """As a stand-in for a trained player, which solves where a bot would not."""
    policy = sdcfr.load(f"uniform{name}", game=game)
    return policy if name else Searcher(policy, SearchSettings())


def folds(player, spot, **options):
    asked = sdcfr.query(player, spot, **options)
    assert asked.moves[0].kind == "fold"
    return asked.probabilities[0]


@pytest.mark.parametrize("name", ["", "+translate"])
@pytest.mark.parametrize(
    ("spot", "most"),
    [
        ("9c8c Ks9h7d2cJs b300b900c/b1800c/b5400c/b100", 0.01),
        ("Th9h raise to 9900 all-in", 0),
        ("7c7d AsKsQsJsTs b300c/kk/kk/b9700", 0),
        ("AsKs QsJsTs b300c/b9700", 0),
        ("Ks9h7d2cJs b300b900c/kk/kk/kb100", 0.1),
    ],
)
def test_long_odds_and_hands_that_cannot_lose_are_not_folded(name, spot, most):
    assert folds(uniform(name), spot) <= most * (3 if name else 1)


def test_probabilities_stay_those_of_the_stored_player():
    assert uniform().probabilities("AsKs QsJsTs r1 c / all-in")[0, 0] == 0.5


def test_a_rake_can_make_it_right_to_give_up_a_shared_pot():
    raked = uniform(game="holdem(rake=0.1,encoder=cards)")
    assert folds(raked, "7c7d AsKsQsJsTs b300c/kk/kk/b9700") == 0.5
    assert folds(raked, "AsKs QsJsTs2c2d b300c/kk/kk/b9700") == 0
    three = uniform(game="holdem(players=3,rake=0.1,encoder=cards)")
    assert folds(three, "7c7d AsKsQsJsTs cck/kkk/kkk/ all-in call") == 0.5


@pytest.mark.parametrize("bet", ["bet 100", "bet 1700", "all-in"])
def test_a_last_call_is_worth_its_equity_after_any_bet_however_rare(bet):
    asked = sdcfr.query(uniform("+river"), f"AhKd Ks9h4d2c7c b300c/kk/kk/k {bet}", ev=True)
    worth = asked.equity * (asked.pot + asked.to_call) - asked.to_call
    assert asked.moves[1].ev == pytest.approx(worth, abs=1)


@pytest.mark.parametrize("before", ["kk", "b600c"])
@pytest.mark.parametrize("hand", ["9c8c", "AcKd", "5h5d"])
def test_equity_and_value_are_against_one_range_where_each_seat_has_its_own_solve(hand, before):
    asked = sdcfr.query(uniform("+turn"), f"{hand} Ks9h7d2cJs b300c/kk/{before}/ all-in", ev=True)
    won = asked.equity * (asked.pot + asked.to_call) - asked.to_call
    assert asked.moves[1].ev == pytest.approx(won, abs=5)


def test_a_hand_that_blocks_all_that_bets_has_no_impossible_value(tmp_path):
    keys = {"board": "Ks9h4d2c7c", "oop": "AsAh", "ip": "QsQh,AsKd", "pot": 100, "stack": 400}
    (file := tmp_path / "spot.yaml").write_text(json.dumps(keys | {"bets": [0.5], "raises": "3x"}))
    player = sdcfr.load(sdcfr.solve(file, out=tmp_path / "out", quiet=True).file)
    for line in ("x bet 400 chips", "x bet 9 chips", "bet 177 chips raise to 354 chips"):
        moves = sdcfr.query(player, line, ev=True).moves
        assert all(move.ev is None or abs(move.ev) <= 500.1 for move in moves), line


def test_a_solved_flop_keeps_no_tree_of_the_later_rounds():
    def nodes():
        gc.collect()
        return sum(len(one.round) for one in gc.get_objects() if type(one) is PublicTree)

    player = sdcfr.load("search(iterations=2)")
    sdcfr.query(player, "AsKd Ks9h4d b250c/")
    before = nodes()
    sdcfr.query(player, "AsKd Qs8h3d b250c/", ev=True)
    assert 0 < nodes() - before < 5000


def test_a_player_can_be_pickled_after_it_has_answered():
    assert folds(uniform(), "AsKs raise 3bb") == folds(
        pickle.loads(pickle.dumps(uniform())), "AsKs raise 3bb"
    )


def test_a_bot_stays_what_its_name_says():
    assert folds(sdcfr.load("always-call", game=HOLDEM), "7c2d raise 30bb") == 0


def test_a_deep_river_is_solved_as_exactly_as_a_short_one():
    spot, players = "Jh4d KhQh7h2h3c ck/kk/kk/k", ("+river", "+river(iterations=2000)")
    usual, exact = (
        sdcfr.query(f"always-call{name}", spot, game=HOLDEM, stacks=300, ev=True)
        for name in players
    )
    assert usual.probabilities[-1] == 0
    assert usual.ev == pytest.approx(exact.ev, abs=4)


def test_a_chip_more_is_worth_about_the_same_and_folding_the_nuts_is_a_loss():
    game = "holdem(stack=10,pot_fractions=[1],encoder=cards)"
    player = sdcfr.load("always-call+turn(iterations=100)", game=game)
    critic = Critic(Analyst(player, Effort(), Threads()))
    for hand in ("Kd7d", "Jh4d", "6c5c"):
        real, board, (hole, *_), *_ = player.game.spots.situation(f"{hand} KhQh7h2h3c ck/kk/kk/k")
        verdict = critic.verdict(real, board, hole, 301)
        values = dict(zip(verdict.moves, verdict.values[:, 0], strict=True))
        assert values[301] == pytest.approx(values[300], abs=3)
    real, board, (hole, *_), *_ = player.game.spots.situation("AhJh KhQhTh2c3c ck/kk/kk/b899")
    assert critic.verdict(real, board, hole, real.offers[0]).lost >= 1099 - 1


def test_a_review_judges_a_short_stack_by_search(tmp_path):
    for name, hole in (("aces", "AsAh"), ("junk", "7s2h")):
        actions = [f"d dh p1 {hole}", "d dh p2 ????", "p2 cbr 1500", "p1 f"]
        table = "antes=[0,0]", "blinds_or_straddles=[50,100]", "starting_stacks=[1500,1500]"
        fields = 'variant="NT"', "min_bet=100", *table, f"actions={json.dumps(actions)}"
        (tmp_path / f"{name}.phh").write_text("\n".join(fields))
    aces, junk = sdcfr.review("search(iterations=30)", tmp_path, quiet=True).decisions
    assert 0.8 * 30 - 14 < aces.blinds_lost < 0.9 * 30 - 14
    assert junk.blinds_lost == 0


@pytest.mark.parametrize("board", ["AsKsQh", "JsJhTs", "AsAhKsKh", "TsJhQsKd"])
@pytest.mark.parametrize("bet", ["bet 200", "bet 9890 all-in"])
def test_sure_calls_are_those_that_pokerkit_finds_against_every_holding(board, bet):
    from pokerkit import StandardHighHand

    game = sdcfr.make_game("holdem(ranks=5,suits=3,encoder=cards)")
    moves = f"ck/{'kk/' * (len(board) > 6)} {bet}"
    real, dealt, holdings, *_ = game.spots.situation(f"{board} {moves}")
    holdings = np.unique(holdings)[::9]
    played = np.eye(game.actions)[:, [0] * len(holdings)]
    calls = with_sure_calls(played, real, dealt, holdings, game.deck)[1]
    left = [1 << card for card in game.deck.tolist() if not sum(dealt) >> card & 1]
    rank = cache(lambda cards: StandardHighHand.from_game(card_names(cards), board))
    for own, call in zip(holdings.tolist(), calls, strict=True):
        free, shares = [card for card in left if not card & own], []
        for other in map(sum, combinations(free, 2)):
            rests = map(
                sum, combinations([one for one in free if not one & other], 5 - len(board) // 2)
            )
            pairs = [(rank(own | rest), rank(other | rest)) for rest in rests]
            shares.append([(1 + (mine > theirs) - (mine < theirs)) / 2 for mine, theirs in pairs])
        pays = "all-in" in bet and np.mean(shares, axis=1).min() >= 10 / 20_000
        assert call == (np.min(shares) > 0 or pays), card_names(own)


def test_a_tiny_bet_is_partly_a_check_for_all_who_face_it():
    """Everyone folds to a real bet, so each fold is the bet's reading as half the pot."""
    player = sdcfr.load("always-fold", game="holdem(players=3,encoder=cards)")
    as_half = 1 - (0.5 - 1 / 30) / (0.5 * (1 + 1 / 30))
    for moves in ("bet 100", "x bet 100", "x x bet 100", "x x bet 100 call"):
        spot = f"7c2d Ks9h4d raise 10bb c c / {moves}"
        assert folds(player, spot) == pytest.approx(as_half, abs=1e-4), moves


@pytest.mark.parametrize(
    ("spot", "stacks", "is_solved"),
    [
        ("raise 2.5bb", None, False),
        ("raise 2.5bb", 80, False),
        ("Ks9h4d2cJs b300c/kk/kk/b450", None, False),
        ("Ks9h4d2cJs b300c/kk/kk/b100", None, True),
        ("Ks9h4d2cJs b300b900b2700c/kk/kk/kb100", None, True),
        ("Ks9h4d2cJs b300c/kk/kk/b2500", None, True),
        ("Ks9h4d2cJs b300c/b100c/kk/", None, True),
        ("all-in", 15, True),
    ],
)
def test_it_translates_only_while_the_hand_is_close(spot, stacks, is_solved):
    player = Searcher(Whimsical(HOLDEM), SearchSettings())
    chips = stacks and [100 * stacks] * 2
    assert player.searches(player.game.spots.situation(spot, chips).real) == is_solved


def test_a_short_stacks_shove_is_solved_for_and_says_so():
    asked = sdcfr.query(uniform(), "A9o all-in", stacks=15)
    assert asked.probabilities[0] < 0.01
    assert "was solved" in asked.notes[-1]
    assert folds(uniform(), "72o all-in", stacks=15) > 0.99


def test_a_solved_spot_answers_a_bet_off_its_menu_as_the_spot_with_that_bet(tmp_path):
    """The nuts or air against a bluff-catcher, which calls as often as the pot is of the whole."""
    keys = {"board": "2s2h2d7c8c", "oop": "AsAh,4s3h", "ip": "KsKh", "pot": 100, "stack": 1000}
    file = tmp_path / "spot.yaml"
    file.write_text(json.dumps(keys | {"bets": [0.5], "raises": ["2x"], "all_in": False}))
    solved = sdcfr.solve(file, out=tmp_path / "out", quiet=True)
    assert folds(solved, "bet 300 chips") == pytest.approx(0.75, abs=0.03)
    assert folds(f"{solved.file}+translate", "bet 300 chips") < 0.5


def test_search_has_the_known_ranges_of_push_or_fold():
    player = sdcfr.load("search(iterations=400)", game="push_fold(encoder=cards)")
    pushes, calls = (sdcfr.query(player, spot) for spot in ("", "all-in"))
    assert pushes.probabilities[1] == pytest.approx(0.583, abs=0.005)
    weights = [{2: 6, 3: 4 if one.hand[-1] == "s" else 12}[len(one.hand)] for one in calls.hands]
    called = np.average([one.probabilities[1] for one in calls.hands], weights=weights)
    assert called == pytest.approx(0.374, abs=0.005)


def test_search_needs_no_game_and_values_its_moves(run):
    status, printed, _ = run("query", "Search(iterations=25)", "AsAh", "--ev", "--json")
    asked = json.loads(printed)
    assert (status, asked["policy"], asked["exact"]) == (0, "search(iterations=25)", False)
    fold, _, small, *_, shove = asked["moves"]
    assert (fold["probability"] < 0.01, small["to"], small["total"]) == (True, 250, 250)
    assert 150 < shove["ev"] < small["ev"] < 2500


@pytest.mark.parametrize(("players", "round_"), [(2, "preflop"), (4, None)])
def test_random_real_hands_get_legal_answers_from_value_networks(players, round_):
    shipped = sdcfr.load("search").value_networks
    networks = shipped._replace(deck={"ranks": 4, "suits": 4})
    network = Whimsical(f"holdem(players={players},ranks=4,encoder=cards)")
    player = Searcher(network, SearchSettings(round=round_, iterations=2), networks)
    rng = np.random.default_rng(players)
    for _ in range(25):
        stacks = rng.integers(30, rng.choice([400, 30_000]), players).tolist()
        twin = Twin(player.game, player.game.start(rng.random(1)), stacks, shows_down=False)
        play_and_ask(player, twin, stacks, rng)


def test_a_shove_wins_the_blinds_from_a_player_that_folds():
    shove = next(trick for trick in TRICKS if trick.name == "shoving any two")
    match = TrickMatch(sdcfr.load("always-fold", game=HOLDEM), shove, 4, 0)
    assert match.play(0) == pytest.approx([75, -75], abs=0.01)


def test_solving_takes_away_what_a_short_stack_wins_from_translation(tmp_path):
    solved = sdcfr.solve("nl_leduc(stack=20)", out=tmp_path / "out", iterations=100, quiet=True)
    short = next(trick for trick in TRICKS if trick.name == "short shoves")
    matches = [
        TrickMatch(sdcfr.load(solved.file + end), short, 400, 0) for end in ("+translate", "")
    ]
    quick, usual = (one.result(map(one.play, range(one.parts))).winnings[0] for one in matches)
    assert usual.mean < min(usual.ci95, quick.mean - quick.ci95)
