"""Both seats' reaches and counterfactual regrets, for a block's N hands on a subtree's R rows.

Where the subtree stops, a hand is valued as if it were checked down. Where it goes on, the
difference from that value is scaled up, which leaves no bias. A deal's luck is taken out the same
way: by what its cards change in the value of a check-down.
"""

import numpy as np

from cfr.poker.blueprint.blocks.lines import Subtree
from games.common.compiling import kernel
from games.common.lanes import LANES, aligned, load, splat, store
from games.game import Doubles, Floats, Indices
from games.poker.public.tree import DEAL, FlatTree

_NEGLIGIBLE = np.float32(1e-15)  # less reach leads to numbers so small that they are slow


@kernel
def descend(
    flat: FlatTree, subtree: Subtree, strategy: Floats, tremble: np.float32, reach: Floats
) -> Doubles:
    """Fill [R + 1, N] with the acting seat's reach after each action, and a last row of ones.

    A share `tremble` of every decision is played uniformly. Returns the rows' means.
    """
    reach[-1], means, steady = 1, np.ones(len(reach)), np.float32(1) - tremble
    lanes = np.empty(LANES, np.float32)
    for at, first in enumerate(subtree.first_row):
        if first >= 0:
            node = subtree.nodes[at]
            before = reach[subtree.source[flat.kind[node], at]]
            stray, least = splat(tremble / np.float32(flat.children[node])), splat(_NEGLIGIBLE)
            for row in range(first, first + flat.children[node]):
                total, start = splat(np.float32(0)), row * len(before)
                for hand in range(0, len(before), LANES):
                    played = load(strategy, start + hand) * splat(steady) + stray
                    after = load(before, hand) * played + least
                    store(reach, start + hand, after)
                    total += after
                store(lanes, 0, total)
                means[row] = lanes.sum() / len(before)
    return means


@kernel
def ascend(
    flat: FlatTree,
    rounds: Indices,
    subtree: Subtree,
    meets: Floats,
    wins: Floats,
    strategy: Floats,
    tremble: np.float32,
    reach: Floats,
    regrets: Floats,
) -> None:
    """Fill [R, N] with the regrets in chips, given that the subtree has their decisions."""
    # A node's values, [2, N], are summed up one place deeper than the node.
    hands, places = strategy.shape[1], subtree.depth.max() + 2
    sums, luck, decided = aligned(places * 2 * hands), wins[:-1] - wins[1:], np.abs(wins[-1])
    sums[:], parents, steady = 0, _parents(subtree), splat(np.float32(1) - tremble)
    for at in range(len(subtree.nodes) - 1, -1, -1):
        node, boost = subtree.nodes[at], np.float32(subtree.boost[at])
        above = subtree.depth[at] * 2 * hands
        own, first, kind = above + 2 * hands, subtree.first_row[at], flat.kind[node]
        sources = subtree.source[0, at] % len(reach), subtree.source[1, at] % len(reach)
        stakes, shares, skews = flat.stake[:, node], flat.share[:, node], flat.skew[:, node]
        if first >= 0:
            for start in range(first * hands, (first + flat.children[node]) * hands, hands):
                for hand in range(0, hands, LANES):
                    mean = load(sums, own + kind * hands + hand)
                    store(regrets, start + hand, load(regrets, start + hand) - mean)
        elif boost and kind == DEAL:
            _add_products(sums, own, luck[rounds[node]], reach, sources, (stakes[0], stakes[1]))
        if boost != 1:
            rest = np.float32(1) - boost
            for hand in range(own, own + 2 * hands if boost else own, LANES):
                store(sums, hand, load(sums, hand) * splat(boost))
            if stakes[0] or stakes[1]:
                factors = rest * stakes[0], rest * stakes[1]
                _add_products(sums, own, wins[rounds[node]], reach, sources, factors)
            if shares[0] or shares[1]:
                factors = rest * shares[0], rest * shares[1]
                _add_products(sums, own, meets, reach, sources, factors)
            if skews[0] or skews[1]:
                factors = rest * skews[0], rest * skews[1]
                _add_products(sums, own, decided, reach, sources, factors)
        parent, start = subtree.nodes[parents[at]], subtree.row[at] * hands
        stray = splat(tremble / np.float32(flat.children[parent]))
        for seat in range(2):
            acted = start >= 0 and flat.kind[parent] == seat
            for hand in range(0, hands, LANES):
                place = seat * hands + hand
                value = load(sums, own + place)
                store(sums, own + place, splat(np.float32(0)))
                if acted:
                    store(regrets, start + hand, value)
                    value = value * (load(strategy, start + hand) * steady + stray)
                store(sums, above + place, load(sums, above + place) + value)


@kernel
def _parents(subtree: Subtree) -> Indices:
    """By place. The root is its own."""
    parents, latest = np.zeros_like(subtree.depth), np.zeros(subtree.depth.max() + 1, np.int64)
    for at, depth in enumerate(subtree.depth):
        parents[at], latest[depth] = latest[max(0, depth - 1)], at
    return parents


@kernel
def _add_products(
    sums: Floats,
    start: int,
    matrices: Floats,
    reach: Floats,
    sources: tuple[int, int],
    factors: tuple[np.float32, np.float32],
) -> None:
    """To each seat's values, its factor times each board's matrix times the other's reach."""
    (boards, hands, _), zero = matrices.shape, splat(np.float32(0))
    first, second = np.uint64(sources[0]), np.uint64(sources[1])
    for board in range(boards):
        for own in range(0, hands, LANES):
            # Two sums a seat, so that an addition need not wait for the one before.
            even_0 = odd_0 = even_1 = odd_1 = zero
            for other in range(board * hands, (board + 1) * hands, 2):
                even, odd = np.uint64(other), np.uint64(other + 1)
                column = load(matrices, other * hands + own)
                even_0 += column * splat(reach[second, even])
                even_1 += column * splat(reach[first, even])
                column = load(matrices, (other + 1) * hands + own)
                odd_0 += column * splat(reach[second, odd])
                odd_1 += column * splat(reach[first, odd])
            at = start + board * hands + own
            store(sums, at, load(sums, at) + splat(factors[0]) * (even_0 + odd_0))
            at += boards * hands
            store(sums, at, load(sums, at) + splat(factors[1]) * (even_1 + odd_1))
