import numpy as np
import pytest

import sdcfr
from games.poker.engine.infosets import with_hands
from games.tree import sequence_reach
from tests.cfr.samplers.test_range_sampler import regrets_on_the_tree
from tests.cfr.samplers.test_samplers import assert_unbiased, prepared

EVERYTHING = {"breadth": 1e12, "boards": 3, "hands": 16, "runouts": 6}


def walked(setup, sampler, rng, tremble=0.0):
    """The draw, its arrays, and where each of their [R, N] entries stands in the game's table."""
    draw, tree, game = sampler.draw(rng), sampler.tree, setup.game
    nodes, arrays = draw.decisions.nodes, sampler.arrays(draw)
    keys = [
        with_hands(decision[None], draw.block.words[round_].ravel())
        for decision, round_ in zip(
            tree.keys(nodes, game.key_words), tree.round[nodes], strict=True
        )
    ]
    infosets = setup.rows(np.concatenate(keys)).reshape(len(nodes), -1)
    places = infosets[draw.deciding], tree.action[draw.children, None]
    arrays.strategy[:] = setup.table[places]
    sampler.walk(draw, arrays, tremble)
    return draw, arrays, places


def estimate(setup, sampler, rng, tremble=0.0):
    draw, arrays, places = walked(setup, sampler, rng, tremble)
    sums = np.zeros(setup.table.shape)
    np.add.at(sums, places, arrays.regrets / draw.decisions.chances[draw.deciding, None])
    left = setup.game.holdings[(setup.game.holdings & board_of(setup.game)) == 0]
    can_meet = (left[:, None] & left == 0).mean()
    return sums / (sampler.settings.boards * min(len(left), sampler.settings.hands) * can_meet)


def board_of(game):
    return sum(1 << int(card) for card in game.deck[: sum(game.parameters.board)])


def true_regrets(setup):
    return regrets_on_the_tree(setup, 0) + regrets_on_the_tree(setup, 1)


@pytest.mark.parametrize(
    "spec",
    [
        "nl_leduc(stack=[5,9])",
        "nl_leduc(stack=4,ante=30)",
        "nl_leduc(stack=4,big_blind_ante=100,rake=0.1,rake_cap=50)",
        "nl_leduc(stack=[5,9],payouts=[5,3,2],other_stacks=[2,7])",
    ],
)
def test_a_block_of_everything_gives_the_exact_regrets(spec):
    setup = prepared(spec)
    sampler = setup.sampler(name="block", response=0, **EVERYTHING)
    found = estimate(setup, sampler, np.random.default_rng(0))
    assert found == pytest.approx(true_regrets(setup), abs=1e-3)


def test_trembles_are_a_share_of_uniform_play(monkeypatch):
    setup = prepared("nl_leduc(stack=[5,9])")
    sampler = setup.sampler(name="block", response=0, **EVERYTHING)
    found = estimate(setup, sampler, np.random.default_rng(0), tremble=0.25)
    uniform = setup.tree.legal / setup.tree.legal.sum(axis=1, keepdims=True)
    monkeypatch.setattr(setup, "table", 0.75 * setup.table + 0.25 * uniform)
    assert found == pytest.approx(true_regrets(setup), abs=1e-3)


@pytest.mark.parametrize(
    "spec",
    [
        "nl_leduc(board=[1,1],stack=3)",
        "fhp(ranks=4,suits=2,board=1,cap=2)",  # more holdings than a board has hands
    ],
)
@pytest.mark.parametrize("whole", [False, True])
def test_sampled_lines_hands_and_runouts_leave_no_bias(spec, whole):
    setup, rng = prepared(spec), np.random.default_rng(0)
    sizes = {"breadth": 1.3, "boards": 48, "hands": 16, "runouts": 2}
    sampler = setup.sampler(name="block", response=0, whole_last_round=whole, **sizes)
    assert sampler.lines.chances[sampler.tree.decisions].min() < 0.7
    estimates = np.array([estimate(setup, sampler, rng) for _ in range(500)])
    assert_unbiased(estimates, true_regrets(setup), precision=0.1)


def test_the_response_changes_the_last_round_alone_and_gains_there():
    setup = prepared("nl_leduc(stack=[5,9])")
    rng = np.random.default_rng(0)
    _, plain, _ = walked(setup, setup.sampler(name="block", response=0, **EVERYTHING), rng)
    draw, arrays, _ = walked(setup, setup.sampler(name="block", response=0.5, **EVERYTHING), rng)
    change, first = arrays.response - arrays.strategy, draw.subtree.round_rows[1]
    starts = draw.decisions.counts.cumsum() - draw.decisions.counts
    assert not change[:first].any()
    assert np.add.reduceat(arrays.response, starts) == pytest.approx(1, abs=1e-5)
    gains = np.add.reduceat(change * plain.regrets, starts)
    assert gains.min() > -1e-4
    assert gains.sum() > 1


@pytest.mark.parametrize("share", [0, 0.3])
def test_earlier_rounds_face_their_share_of_the_response(share):
    setup = prepared("nl_leduc(stack=[5,9])")

    def regrets(**settings):
        sampler = setup.sampler(name="block", **EVERYTHING, **settings)
        draw, arrays, _ = walked(setup, sampler, np.random.default_rng(0))
        return np.split(arrays.regrets, [draw.subtree.round_rows[1]])

    (plain, _), (faced, late) = regrets(response=0), regrets(response=2)
    mixed, mixed_late = regrets(response=2, early_response=share)
    assert np.abs(faced - plain).max() > 1
    assert mixed == pytest.approx(share * faced + (1 - share) * plain, abs=1e-3)
    assert (mixed_late == late).all()


def test_a_whole_last_round_is_walked_to_its_end_or_not_at_all():
    setup, rng = prepared("nl_leduc(stack=9)"), np.random.default_rng(0)
    sampler = setup.sampler(name="block", breadth=1, whole_last_round=True)
    tree = sampler.tree
    late = tree.decisions[tree.round[tree.decisions] == 1]
    opens = np.isin(late, tree.rounds[1].roots)
    walks = [sampler.draw(rng).decisions.nodes for _ in range(20)]
    for nodes in walks:
        assert (np.isin(late, nodes) == np.isin(tree.parent[late], nodes))[~opens].all()
    assert 0.05 < np.mean([np.isin(late[opens], nodes) for nodes in walks]) < 0.95


def test_lines_that_are_played_more_are_walked_more():
    setup, rng = prepared("nl_leduc(stack=[5,9])"), np.random.default_rng(0)
    sampler = setup.sampler(name="block", **EVERYTHING)
    for _ in range(250):
        _, arrays, places = walked(setup, sampler, rng)
    reach = sequence_reach(setup.tree.parent, setup.table.astype(float))
    assert arrays.reach[:-1] == pytest.approx(
        reach[:-1].reshape(setup.table.shape)[places], abs=1e-5
    )
    first = slice(sampler.tree.flat.children[0])
    learned = sampler.lines.frequencies[1:][first]
    assert learned == pytest.approx(arrays.strategy[first].mean(axis=1), abs=0.01)


def test_games_without_two_ranges_are_refused():
    with pytest.raises(sdcfr.UsageError, match="sampler=block needs heads-up poker"):
        prepared("kuhn").sampler(name="block")
