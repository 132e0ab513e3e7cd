import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.poker.walks.boards import hands_on
from cfr.poker.walks.ends import value_ends
from cfr.poker.walks.nodes import Node
from cfr.poker.walks.passes import StrategyTable
from cfr.poker.walks.walk import RangeWalk
from games.common.lanes import LANES
from games.poker.public.tree import DEAL
from games.tree import CannotEnumerateError, require_enumerable
from tests.support.spots import spot_file


def test_no_limit_holdem_has_its_known_decisions():
    tree = sdcfr.make_game("holdem").tree
    assert np.bincount(tree.round[tree.decisions]).tolist() == [216, 1976, 9960, 36072]


@pytest.mark.parametrize("spec", ["nl_leduc(stack=[7,12])", "nl_leduc(players=3,stack=4)"])
def test_a_small_decks_nodes_are_counted_exactly(spec):
    def below(node):
        return 1 + sum(map(below, [] if node.done else node.children.values()))

    game = sdcfr.make_game(spec)
    nodes = len(game.start_outcomes()[0]) * below(Node(game))
    assert game.count_nodes(1e9) == nodes
    require_enumerable(game, nodes)
    with pytest.raises(CannotEnumerateError, match="has over"):
        require_enumerable(game, nodes - 1)


@pytest.fixture(scope="module")
def river(tmp_path_factory):
    return sdcfr.make_game(spot_file(tmp_path_factory.mktemp("river"), rake=0.05))


@given(seed=st.integers(0, 2**32), seat=st.integers(0, 1), density=st.floats(0, 1))
def test_ends_are_worth_their_sum_over_all_pairs_of_hands(river, seed, seat, density):
    tree, rng, sides = river.tree, np.random.default_rng(seed), RangeWalk(river, 1).first.sides()
    own, other = hands_on(sides[seat], 0), hands_on(sides[1 - seat], 0)
    reach, values = (
        np.zeros((tree.whole.last, sides[one].starts[1]), np.float32) for one in (1 - seat, seat)
    )
    shape = len(reach), len(other.ranks)
    reach[:, : shape[1]] = rng.random(shape) * (rng.random(shape) < density)
    value_ends(tree.flat, tree.whole, seat, own, other, reach.ravel(), values.ravel())
    meets = own.holdings[:, None] & other.holdings == 0
    for end in tree.whole.ends:
        wins = np.sign(own.ranks[:, None] - other.ranks)
        payoffs = meets * (tree.flat.stake[seat, end] * wins + tree.flat.share[seat, end])
        truth = payoffs @ reach[tree.flat.source[1 - seat, end], : shape[1]]
        assert values[end, : len(truth)] == pytest.approx(truth, abs=0.2)
    assert values.shape[1] % LANES == 0


def test_a_function_may_value_the_leaves(tmp_path):
    class Gift:
        """Whoever gets to the river is paid one chip."""

        round = 0

        def values(self, board, seat, deals, reach):
            assert (game.tree.flat.kind[deals] == DEAL).all()
            return reach @ (
                game.ranges[1 - seat].holdings[:, None] & game.ranges[seat].holdings == 0
            )

    def uniform(boards):
        sides, rows = boards.sides(), game.tree.rounds[0].rows
        return sides, [
            StrategyTable(np.ones(rows[i] * sides[i].starts[1], np.float32), True) for i in (0, 1)
        ]

    game = sdcfr.make_game(spot_file(tmp_path, "turn", bets={"oop": [1]}, raises=None))
    played = RangeWalk(game, 1, Gift()).responses(uniform, map).played
    assert played == pytest.approx([0.75 + 25, 0.75 - 25], abs=1e-4)  # ip folds a quarter of hands
