import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from cfr.poker.walks.boards import hands_on
from cfr.poker.walks.ends import value_ends
from cfr.poker.walks.walk import RangeWalk
from games.common.lanes import LANES
from games.poker.engine.batches import as_rows
from games.poker.engine.betting import decision_after
from games.poker.engine.showdown import heads_up_stakes
from games.poker.public.tree import DEAL, PublicTree
from games.poker.real.hand import RealHand
from games.tree import CannotEnumerateError, require_enumerable
from tests.support.spots import spot_file


def test_no_limit_holdem_has_its_known_decisions():
    tree = sdcfr.make_game("holdem").tree
    assert np.bincount(tree.round[tree.decisions]).tolist() == [216, 1976, 9960, 36072]


@pytest.mark.parametrize("spec", ["nl_leduc(stack=[7,12])", "nl_leduc(players=3,stack=4)"])
def test_a_small_decks_nodes_are_counted_exactly(spec):
    def below(node):
        return 1 + sum(map(below, node.children.values()))

    game = sdcfr.make_game(spec)
    nodes = len(game.start_outcomes()[0]) * below(RealHand.start(game.rules))
    assert game.count_nodes(1e9) == nodes
    require_enumerable(game, nodes)
    with pytest.raises(CannotEnumerateError, match="has over"):
        require_enumerable(game, nodes - 1)


@pytest.fixture(scope="module")
def river(tmp_path_factory):
    return sdcfr.make_game(spot_file(tmp_path_factory.mktemp("river"), rake=0.05))


@given(seed=st.integers(0, 2**32), seat=st.integers(0, 1), density=st.floats(0, 1))
def test_ends_are_worth_their_sum_over_all_pairs_of_hands(river, seed, seat, density):
    tree, rng, hands = (
        river.tree,
        np.random.default_rng(seed),
        RangeWalk(river, 1).first.seat_hands(),
    )
    own, other = hands_on(hands[seat], 0), hands_on(hands[1 - seat], 0)
    reach, values = (
        np.zeros((tree.whole.last, hands[one].starts[1]), np.float32) for one in (1 - seat, seat)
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


@pytest.mark.parametrize(
    ("spec", "start"),
    [
        ("holdem(stack=[5,7],rake=0.05,no_flop_no_drop=true)", ()),
        ("limit_holdem", (2, 2, 2, 1, 1, 2, 2, 2, 2, 1, 1, 2, 2)),  # on into a key's next word
        ("holdem(stack=4,payouts=[50,30,20],other_stacks=[9])", ()),
    ],
)
def test_each_node_is_the_hand_that_the_engine_plays(spec, start):
    game = sdcfr.make_game(spec)
    tree = PublicTree(game.rules, root=decision_after(game.rules, start)[0])
    flat, lines = tree.flat, [start]
    for parent, action in zip(tree.parent[1:], tree.action[1:].tolist(), strict=True):
        lines.append(lines[parent] + (action,) * int(flat.kind[parent] != DEAL))
    hands = np.concatenate([decision_after(game.rules, line) for line in lines])
    keys = game.split(game.keys(as_rows(hands[tree.decisions])))[0]
    assert np.array_equal(tree.keys(tree.decisions, game.key_words), keys)
    assert np.array_equal(tree.rows(tree.decisions, game.actions) >= 0, game.legal(keys))
    assert np.array_equal(tree.committed, hands["committed"][:, :2])
    stakes = [[heads_up_stakes(hand, game.rules, seat) for hand in hands] for seat in (0, 1)]
    assert np.array_equal(np.stack([flat.stake, flat.share, flat.skew], 2), np.float32(stakes))
    assert [lines[node] for node in tree.decisions] == sorted(lines[one] for one in tree.decisions)


def test_a_sampler_may_have_a_larger_tree_than_the_solver():
    game = sdcfr.make_game("holdem(pot_fractions=[0.33,0.66,1])")
    with pytest.raises(CannotEnumerateError, match="over 2,000,000 nodes"):
        PublicTree(game.rules)
    tree = game.tree_within(2_000_000)
    assert len(tree.round) == 1 + tree.flat.children.sum() > 2_000_000
    assert game.tree_within(len(tree.decisions) - 1) is None
