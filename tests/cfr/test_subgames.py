"""Solving from a root and two ranges, against sums over all pairs of hands and all rivers."""

import numpy as np
import pytest

import sdcfr
from cfr.poker.solver.by_ranges import solve_subgame
from cfr.poker.walks.walk import Subgame
from cfr.solvers.iterations import Limits
from games.poker.engine.betting import CALL, decision_after
from games.poker.engine.hand_rank import hand_ranks
from games.poker.public.tree import DEAL, PublicTree
from games.poker.spelling import read_cards

BOARD = np.array([0, *(sum(1 << card for card in read_cards(one)) for one in ("KsQh9d", "Th")), 0])
TO_THE_TURN = (CALL,) * 4


@pytest.fixture(scope="module")
def game():
    """Nobody bets on the river, so its exact values are a sum over the cards."""
    return sdcfr.make_game(
        "holdem(ranks=6,suits=3,stack=9,all_in=false,pot_fractions=[[1],[1],[1],[]])"
    )


@pytest.fixture(scope="module")
def turn(game):
    tree = PublicTree(game.rules, root=decision_after(game.rules, TO_THE_TURN)[0])
    weights = np.random.default_rng(0).random((2, len(game.holdings))) ** 3
    return Subgame(tree, BOARD, list(weights * (game.holdings & BOARD.sum() == 0)))


class Rivers:
    def __init__(self, game, tree):
        own, self.called, self.asked = game.holdings, tree.committed.min(axis=1), []
        self.deals = tree.rounds[2].deals
        rivers = [1 << card for card in game.deck.tolist() if not BOARD.sum() >> card & 1]
        self.net = np.zeros((len(own), len(own)))
        for final in BOARD.sum() + rivers:
            ranks, free = hand_ranks(own | final), own & final == 0
            meets = np.outer(free, free) & (own[:, None] & own == 0)
            self.net += meets * np.sign(ranks[:, None] - ranks) / (len(rivers) - 4)

    def values(self, seats, reach, learns, spread):
        deals = self.deals
        self.asked.append((deals, seats, [reach(0), reach(1)]))
        return [self.called[deals, None] * (reach(1 - seat) @ self.net.T) for seat in seats]


def strategy_at(tree, by_seat, node):
    shares = by_seat[tree.flat.kind[node]][tree.flat.row[node] :][: tree.flat.children[node]]
    return shares / shares.sum(axis=0).clip(1)


def reaches_at(subgame, strategy, node):
    tree, reaches = subgame.tree, np.array(subgame.weights)
    while node:
        child, node = node, tree.parent[node]
        reaches[tree.flat.kind[node]] *= strategy(node)[child - tree.flat.child[node]]
    return reaches


def test_exact_leaves_give_the_whole_solve(game, turn):
    def both(iterations):
        ways = Rivers(game, turn.tree), None
        return [solve_subgame(game, Limits(iterations), turn, leaves) for leaves in ways]

    cut, whole = both(3)
    assert np.array(cut.values()) == pytest.approx(np.array(whole.values()), abs=0.1)
    root = [strategy_at(turn.tree, one.first_round(), 0) for one in (cut, whole)]
    assert root[0] == pytest.approx(root[1], abs=0.01)
    # Later iterations have ties, which rounding breaks either way, but the paths end alike.
    cut, whole = both(400)
    assert cut.percent_of_pot() < 0.05
    assert cut.responses().played == pytest.approx(whole.responses().played, abs=0.1)
    assert (cut.size(1e9).boards, whole.size(1e9).boards) == ([0, 0, 1], [0, 0, 1, 14])


def test_leaves_get_both_ranges_for_all_deals_at_once(game, turn):
    tree, leaves = turn.tree, Rivers(game, turn.tree)
    solved = solve_subgame(game, Limits(5), turn, leaves)
    assert [seats for _, seats, _ in leaves.asked] == [[0], [1]] * 5  # and no values, until asked
    average = solved.first_round()
    solved.values()
    for (deals, _, reaches), strategy in (
        (leaves.asked[0], lambda node: [1 / tree.flat.children[node]] * game.actions),
        (leaves.asked[-1], lambda node: strategy_at(tree, average, node)),
    ):
        assert sorted(deals) == np.flatnonzero(tree.flat.kind == DEAL).tolist()
        truth = np.stack([reaches_at(turn, strategy, deal) for deal in deals], axis=1)
        assert np.array(reaches) == pytest.approx(truth, abs=1e-4)
    # A seat's own range in its update is the one that the other has just met.
    for earlier, later in zip(leaves.asked[1:9], leaves.asked[2:10], strict=True):
        (seat,) = later[1]
        assert np.array_equal(later[2][seat], earlier[2][seat])


def test_values_are_zero_sum_and_those_of_a_best_response(game, turn):
    tree, solved = turn.tree, solve_subgame(game, Limits(8), turn)
    average, net = solved.first_round(), Rivers(game, turn.tree).net
    meets = (game.holdings[:, None] & game.holdings == 0) * (game.holdings & BOARD.sum() == 0)

    def plain(node, seat, other, responds):
        kind, first, called = tree.flat.kind[node], tree.flat.child[node], tree.committed[node]
        if kind == DEAL:
            return called.min() * (net @ other)
        if kind > DEAL:
            return called.min() * np.sign(called[seat] - called[1 - seat]) * (other @ meets)
        strategy = strategy_at(tree, average, node)
        later = [
            plain(first + move, seat, other if kind == seat else other * share, responds)
            for move, share in enumerate(strategy)
        ]
        if kind == seat:
            return np.max(later, axis=0) if responds else (strategy * later).sum(axis=0)
        return sum(later)

    for seat, values in enumerate(solved.values()):
        truth = np.array([plain(0, seat, turn.weights[1 - seat], best) for best in (False, True)])
        assert np.array(values) == pytest.approx(truth, abs=1e-4 * abs(truth).max())
    first, second = (own.played @ turn.weights[at] for at, own in enumerate(solved.values()))
    assert first == pytest.approx(-second, rel=1e-3)
    assert solved.percent_of_pot() > 1
