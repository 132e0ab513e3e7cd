"""Rake, the big-blind ante and ICM, in the engine and in every evaluator."""

from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.evaluators.exact import TreeBestResponse
from cfr.parallel import Threads
from cfr.poker.bounds.range_best_response import RangeBestResponse
from games.poker.engine.batches import as_hands
from games.poker.engine.cards import mask_of
from games.poker.engine.icm import icm
from games.poker.notation.spot_words import read_words
from tests.support.pokerkit_twin import Twin
from tests.support.runs import train_inline
from tests.support.whimsical import Whimsical

CONDITIONS = [
    "stack=[4,6],rake=0.1,rake_cap=50",
    "stack=4,rake=0.2,no_flop_no_drop=true,big_blind_ante=100",
    "stack=[4,6],big_blind_ante=50,payouts=[5,3,2],other_stacks=[1,7]",
]


def payoffs(spec, holes, board, actions, runouts=0):
    game = sdcfr.make_game(spec).with_runouts(runouts)
    state = game.start(np.zeros(1))
    hand, cards = as_hands(state)[0], read_words(board).cards
    hand["hole"][: len(holes)] = [mask_of(read_words(hole).cards) for hole in holes]
    hand["board"][1:] = mask_of(cards[:3]), 1 << cards[3], 1 << cards[4]
    for action in actions.split():
        state, (won,), (done,) = game.step(
            state, np.array([game.action_names.index(action)]), np.zeros(1)
        )
    assert done
    return won


def test_icm_gives_the_values_that_are_worked_out_by_hand():
    # The leader is second in 3/10 * 5/7 + 2/10 * 5/8 of the cases.
    second = 3 / 14 + 1 / 8
    equity = icm(np.array([5000.0, 3000, 2000]), np.array([50.0, 30, 20]))
    assert equity[0] == pytest.approx(50 / 2 + 30 * second + 20 * (1 / 2 - second))
    assert equity == pytest.approx([38.3929, 32.75, 28.8571], abs=1e-4)


@given(st.lists(st.integers(1, 9999), min_size=2, max_size=6), st.integers(1, 6))
def test_icm_is_the_mean_prize_over_all_orders_of_finishing(stacks, paid):
    prizes = [100.0 / place * (place <= paid) for place in range(1, len(stacks) + 1)]
    expected = np.zeros(len(stacks))
    for order in permutations(range(len(stacks))):
        chips = np.take(stacks, order)
        expected[[*order]] += np.prod(chips / chips[::-1].cumsum()[::-1]) * np.array(prizes)
    assert icm(np.array(stacks, float), np.array(prizes)) == pytest.approx(expected)


def test_on_the_bubble_an_all_in_wins_less_than_it_risks():
    # Each of three has a third of 100. The winner then has 2/3 * 65 + 1/3 * 35 = 55.
    spec = "holdem(stack=10,payouts=[65,35],other_stacks=[10])"
    won = payoffs(spec, ["AsAh", "KsKh"], "2c7d9hTs3c", "all_in call")
    assert won * 100 / 3000 == pytest.approx([55 - 100 / 3, -100 / 3])
    assert payoffs(spec, ["AsKh", "AhKs"], "2c7d9hTs3c", "all_in call") == pytest.approx([0, 0])


def test_of_two_who_bust_together_the_larger_stack_places_higher():
    spec = "holdem(players=3,stack=[10,20,30],payouts=[50,30,20])"
    won = payoffs(spec, ["QsQh", "KsKh", "AsAh"], "2c7d9hTs3c", "all_in call call")
    before = icm(np.array([10.0, 20, 30]), np.array([50.0, 30, 20]))
    assert before + won * (100 - 3 * 20) / 6000 == pytest.approx([20, 30, 50], abs=1e-4)


def test_runouts_average_the_prizes_and_not_the_chips():
    spec = "holdem(stack=10,payouts=[65,35],other_stacks=[10])"
    moves = "call call call call all_in call"
    won = payoffs(spec, ["AsAh", "KsKh"], "2c7d9hTs3c", moves, runouts=1000)
    assert won[0] * 100 / 3000 == pytest.approx(42 / 44 * 55 - 100 / 3)


def test_the_last_two_of_a_tournament_play_for_chips():
    plain, final = "nl_leduc(stack=[4,6])", "nl_leduc(stack=[4,6],payouts=[70,30])"
    first, second = (sdcfr.evaluate(Whimsical(one), quiet=True) for one in (plain, final))
    assert [*first.value, first.nash_conv] == pytest.approx([*second.value, second.nash_conv])


@pytest.mark.parametrize("players", [2, 3, 6])
@pytest.mark.parametrize("cap", [None, 180])
def test_rake_and_the_big_blind_ante_agree_with_pokerkit(players, cap):
    def rake(amount, state):
        """PokerKit would cap each side pot, and spare the called part of a bet that all fold to."""
        pots = -sum(state.payoffs) - sum(state.bets)
        taken = min((pots + spared) * Fraction(1, 20), cap or pots) * Fraction(amount, pots or 1)
        return taken, amount - taken

    rng, is_raked = np.random.default_rng(players), 0
    for _ in range(80):
        stacks = rng.integers(3, 60, 1 if cap else players).tolist()
        ante = 0 if cap else rng.choice([0, 120])
        game = sdcfr.make_game(
            f"holdem(players={players},stack={stacks},big_blind_ante={ante},rake=5%,rake_cap={cap})"
        )
        state, done, spared = game.start(rng.random(1)), False, 0
        twin = Twin(game, state, rake=rake, divmod=lambda chips, parts: (chips / parts, 0))
        while not done:
            options = twin.options()
            assert game.seats(game.keys(state))[0] == twin.seat
            name = rng.choice([*options, "call"]).item()
            is_last_fold = name == "fold" and sum(twin.state.statuses) == 2
            spared = sorted(twin.state.bets)[-2] * is_last_fold
            twin.take(name, options[name])
            action = np.array([game.action_names.index(name)])
            state, (won,), (done,) = game.step(state, action, rng.random(1))
        assert won == pytest.approx(list(map(float, twin.payoffs)), abs=1)  # an odd chip
        assert won.sum() == pytest.approx(float(sum(twin.payoffs)), abs=0.01)
        is_raked += won.sum() < 0
    assert is_raked == 80


def test_no_flop_no_drop():
    spec, cards = "holdem(rake=0.1,no_flop_no_drop=true)", (["AsAh", "KsKh"], "2c7d9hTs3c")
    assert payoffs(spec, *cards, "raise_1 fold").tolist() == [100, -100]
    assert payoffs(spec, *cards, "call call raise_1 fold").tolist() == [-100, 80]
    assert payoffs(spec, *cards, "all_in call").tolist() == [8000, -10_000]


@pytest.mark.parametrize("conditions", CONDITIONS)
@pytest.mark.parametrize("game", ["nl_leduc({})", "push_fold(ranks=3,suits=2,board=2,{})"])
def test_the_walk_by_ranges_agrees_with_the_whole_tree(game, conditions):
    policy = Whimsical(game.format(conditions))
    ranges, tree = (
        way(policy.game).exploitability(policy, Threads())
        for way in (RangeBestResponse, TreeBestResponse)
    )
    assert sum(tree.value) < -10
    assert ranges.value == pytest.approx(tree.value, abs=0.01)
    assert ranges.best_response == pytest.approx(tree.best_response, abs=0.01)


@pytest.mark.parametrize("conditions", CONDITIONS)
def test_sampled_measures_do_not_take_the_game_to_be_zero_sum(conditions):
    # Against a caller, local best response is the best response in the last round.
    spec = f"nl_leduc({conditions})"
    exact = sdcfr.evaluate("always-call", game=spec, quiet=True)
    options = {"game": spec, "hands": 40_000, "first_round": 2, "quiet": True}
    local, subgame = (
        sdcfr.evaluate("always-call", method=one, **options) for one in ("lbr", "subgame")
    )
    assert subgame.ci95 is None  # every hand takes the same line
    assert abs(local.lower_bound - subgame.lower_bound) < 2 * local.ci95
    assert 0 < subgame.lower_bound < exact.exploitability + 0.01

    policy = Whimsical(spec)
    lost = np.mean(sdcfr.evaluate(policy, quiet=True).value)
    match = sdcfr.match([policy, policy], hands=400, ranges=True, quiet=True)
    assert match.mean == pytest.approx([lost, lost], abs=2 * match.ci95[0])
    assert match.ci95[0] < -lost / 3


def test_a_short_stack_calls_less_on_the_bubble(tmp_path):
    def calls(conditions):
        game = f"push_fold(ranks=5,stack=[10,6],{conditions})"
        solved = sdcfr.solve(game, out=tmp_path / "out", iterations=100, overwrite=True, quiet=True)
        return sdcfr.query(solved, "all-in").probabilities[1]

    assert calls("payouts=[5,3,2],other_stacks=[1,10]") < calls("") / 2


def test_a_run_keeps_its_conditions_and_says_what_they_mean(run):
    spec = f"nl_leduc({CONDITIONS[2]})"
    trained = train_inline("run", spec, iterations=1)
    status, _, said = run("eval", "run")
    assert (status, said.count("is not zero-sum")) == (0, 1)
    assert "a big blind is 0.5556 of prize money" in said
    assert sdcfr.load(trained).game == sdcfr.make_game(spec)
    assert "not short-deck" in run("query", "uniform", "--game", "holdem(ranks=9)")[2]
    assert "rake" not in repr(sdcfr.make_game("holdem").parameters)  # leagues' logs rest on it


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ("rake=5", "game.rake must be a number, at least 0 and at most 0.5"),
        ("rake_cap=30", "no effect without a rake"),
        ("rake=0.05,payouts=[2,1]", "not raked"),
        ("other_stacks=[5]", "needs game.payouts"),
        ("payouts=[5,3,2]", "3 places for 2 players"),
        ("payouts=[1,2]", "never rise"),
        ("payouts=[1,1]", "all places pay the same"),
        ("payouts=[-1]", "a list of prizes"),
        (f"payouts=[1],other_stacks={[5] * 9}", "10 players at most"),
        ("stack=2,big_blind_ante=100", "must exceed one and the ante"),
    ],
)
def test_conditions_that_make_no_sense_are_refused(conditions, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game(f"holdem({conditions})")
