"""The features and the network's kernels, against sums over every pair of hands and torch."""

from itertools import combinations, permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cfr.poker.values import features
from cfr.poker.values.inference import ValueNetwork, equities_of
from cfr.poker.values.matchup import match_up, match_up_all
from cfr.poker.values.networks import Stage, layer_shapes
from cfr.poker.values.stakes import SCALE, describe_stakes
from cfr.poker.values.training.memory import as_batch
from cfr.poker.values.training.model import outputs
from cfr.poker.values.training.ranges import draw_ranges, thinned
from cfr.poker.values.training.spots import as_rows, see
from cfr.poker.values.training.tables import draw_rules
from games.poker.engine.cards import deck_of, subsets
from games.poker.engine.hand_rank import hand_ranks

DECK, SMALL = np.array(deck_of(13, 4)), np.array(deck_of(5, 4))
ALL_SUITS = np.array(list(permutations(range(4))))
seeds = st.integers(0, 10**6)


def deal(deck, cards, rng):
    board = int((1 << rng.permutation(deck)[:cards]).sum())
    return board, subsets([card for card in deck.tolist() if not board >> card & 1], 2)


def some_ranges(holdings, pairs, rng):
    chosen = [np.sort(rng.permutation(holdings)[: rng.integers(3, 40)]) for _ in range(2)]
    return chosen, [rng.dirichlet(np.ones(len(own)), pairs).astype("f") for own in chosen]


def showdowns(deck, board, own, other):
    """[run-outs, own, other] whether the two can be dealt with it, and the first one's share."""
    left = [1 << card for card in deck.tolist() if not board >> card & 1]
    boards = board | np.array([sum(one) for one in combinations(left, 5 - board.bit_count())])
    mine, theirs = (
        hand_ranks((boards[:, None] | hands).ravel()).reshape(len(boards), -1)
        for hands in (own, other)
    )
    can = (own[:, None] & other == 0) & (boards[:, None, None] & (own[:, None] | other) == 0)
    return can, can * (np.sign(mine[:, :, None] - theirs[:, None]) + 1) / 2


@given(seeds, st.sampled_from([3, 4]), st.integers(1, 20))
def test_equities_are_those_of_every_run_out(seed, cards, pairs):
    rng = np.random.default_rng(seed)
    board, holdings = deal(SMALL, cards, rng)
    hands, reaches = some_ranges(holdings, pairs, rng)
    sides = match_up(SMALL, board, hands)
    for seat in (0, 1):
        can, won = showdowns(SMALL, board, hands[seat], hands[1 - seat])
        equity, met = equities_of(sides[seat], sides[1 - seat], reaches[1 - seat])
        assert met == pytest.approx(reaches[1 - seat] @ can.any(axis=0).T, abs=1e-5)
        expected = reaches[1 - seat] @ won.sum(axis=0).T / can.sum(axis=0).max()
        assert equity * met == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("cards", [3, 4])
@pytest.mark.parametrize("seed", range(4))
def test_merged_hands_are_equally_strong_on_every_run_out_and_keep_their_equity(seed, cards):
    rng = np.random.default_rng(seed)
    board, holdings = deal(DECK, cards, rng)
    side, _ = match_up_all(DECK, board)
    assert len(side.firsts) < 0.65 * len(holdings)
    left = subsets([card for card in DECK.tolist() if not board >> card & 1], 5 - cards)
    firsts = holdings[side.firsts[side.kind_of]]
    for whole in board | left:
        can = (holdings | firsts) & whole == 0
        assert (hand_ranks(holdings[can] | whole) == hand_ranks(firsts[can] | whole)).all()
    reach = rng.random((1, len(side.firsts)), np.float32)
    merged = equities_of(side, side, reach)[0][:, side.kind_of]
    each = equities_of(*match_up(DECK, board, [holdings] * 2), reach[:, side.kind_of])[0]
    assert np.abs(merged - each).mean() < 0.003


@given(seeds)
def test_the_knots_describe_a_hands_equity_over_all_rivers(seed):
    rng = np.random.default_rng(seed)
    board, holdings = deal(DECK, 4, rng)
    hands, reaches = some_ranges(holdings, 1, rng)
    seen = see(match_up(DECK, board, hands), reaches)[0]
    met, won = (one @ reaches[1][0] for one in showdowns(DECK, board, *hands))
    is_met = seen.met[0] > 0.05
    for place, knot in enumerate(features._KNOTS):
        above = (won - knot * met).clip(0).sum(axis=0)[is_met] / met.sum(axis=0)[is_met]
        found = seen.features[0, is_met, features._OF_KNOTS + place]
        assert found == pytest.approx(2 * above / (1 - knot), abs=0.005)


def random_weights(rng):
    shapes = layer_shapes((20, 13, 7), (9, 11)).items()
    return {name: rng.normal(0, 0.2, (len(Stage), *shape)).astype("f") for name, shape in shapes}


def some_stakes(board, pairs, rng, rake):
    rules = draw_rules(board, 5, rng)
    rules["all_in"], rules["rake"], rules["rake_cap"] = True, rake, np.inf
    return describe_stakes(rules, 1, np.ones(pairs), rng.uniform(0.1, 50, pairs))


@given(seeds, st.sampled_from([0, 3, 4]), st.sampled_from([0, 0.1]))
def test_the_kernels_give_what_torch_does(seed, cards, rake):
    rng = np.random.default_rng(seed)
    (board, holdings), weights = deal(DECK, cards, rng), random_weights(rng)
    hands, reaches = some_ranges(holdings, 5, rng)
    sides, stakes = match_up(DECK, board, hands), some_stakes(board, 5, rng, rake)
    found = ValueNetwork(weights, Stage.FLOP).forecast(sides, reaches, stakes, groups=2)
    rows = as_rows(see(sides, reaches), [one.beyond for one in found], stakes, 40)
    batch = as_batch(torch.tensor(rows[None]))
    layers = {name: torch.tensor(layer[Stage.FLOP, None]) for name, layer in weights.items()}
    errors = (outputs(layers, batch) - batch.values)[batch.shares > 0]
    assert errors.abs().max() < 0.01 * batch.values.abs().max() + 0.003  # rows have 16 bits
    if not rake:
        assert (batch.values * batch.shares).sum((2, 3)).abs().max() < 0.005


@given(seeds)
def test_hands_that_play_alike_are_valued_once_and_as_if_apart(seed):
    rng = np.random.default_rng(seed)
    board = int((1 << rng.permutation(SMALL[:10])[:4]).sum())  # two suits are absent
    holdings = subsets([card for card in SMALL.tolist() if not board >> card & 1], 2)
    merged, apart = (match_up(SMALL, board, [holdings] * 2, *more) for more in ([ALL_SUITS], []))
    assert len(merged[0].firsts) < len(holdings)
    by_kind = [rng.random((3, len(side.firsts))).astype("f") for side in merged]
    by_kind = [own / (own @ side.sizes)[:, None] for own, side in zip(by_kind, merged, strict=True)]
    by_hand = [own[:, side.kind_of].copy() for own, side in zip(by_kind, merged, strict=True)]
    weights = random_weights(rng)
    # On one run-out, a kind stands for its hands only roughly, and so do the range's traits.
    weights["hand0"][..., features._OF_TRAITS :] = weights["ranges0"][:] = 0
    network, stakes = ValueNetwork(weights, Stage.TURN), some_stakes(board, 3, rng, 0)
    once, each = network.forecast(merged, by_kind, stakes), network.forecast(apart, by_hand, stakes)
    for seat, side in enumerate(merged):
        assert np.array(once[seat])[..., side.kind_of] == pytest.approx(
            np.array(each[seat]), abs=2e-3
        )


def test_nothing_is_left_to_forecast_where_nobody_can_bet():
    rules = draw_rules(0b111, 5, np.random.default_rng(0))
    rules["all_in"], rules["offered"][1:, :, 0] = False, 0
    assert not describe_stakes(rules, 1, np.ones(1), np.full(1, 5))[..., SCALE].any()


@pytest.mark.parametrize(("rule", "same"), [("pot_limit", "all_in"), ("cap", "offered")])
def test_what_the_rules_forbid_is_not_on_the_menu(rule, same):
    forbidden = draw_rules(0b111, 5, np.random.default_rng(0))
    forbidden["all_in"], forbidden["offered"] = rule == "pot_limit", 1
    absent = forbidden.copy()
    forbidden[rule], absent["all_in"] = 1, False
    absent["offered"][..., 1] = same != "offered"
    stakes = [describe_stakes(one, 1, np.ones(1), np.full(1, 50)) for one in (forbidden, absent)]
    assert np.array_equal(*stakes)


def test_a_thin_range_stands_for_the_whole_one():
    rng = np.random.default_rng(0)
    board = deal(DECK, 3, rng)[0]
    holdings, weights = draw_ranges(DECK, board, 1, rng)[0]
    mean = np.zeros(len(holdings))
    for _ in range(1000):
        places, kept = thinned(board, holdings, weights[None], 64, rng)
        assert len(places) in (63, 64)
        mean[places] += kept[0] / 1000
    assert np.abs(mean - weights).sum() < 0.1
