"""One pass of CFR over a small betting tree, for H holdings a seat on each of B boards.

Rows are as in `HandRows`, [B * H, W]. Within a board the holdings are the last dimension, so that
every loop over them becomes vector instructions.
"""

import numpy as np

from games.compiling import kernel
from games.game import Floats, Indices
from games.poker.engine.cards import card_pair
from games.poker.public.hand_rows import SHOWDOWN, FlatTree

Side = tuple[Indices, Indices]  # holdings and their ranks, in the order of `sorted_holdings`
_TOTAL = 64  # after the sums by card


@kernel
def walk_boards(
    tree: FlatTree, seat: int, own: Side, other: Side, own_play: Floats, other_play: Floats
) -> tuple[Floats, Floats, Floats]:
    """The seat's regrets, the other's reach after each of its actions, and its mean at each node.

    Regrets are summed over the other's holdings.
    """
    boards, hands = own[0].shape
    regrets, plans = np.empty_like(own_play), np.empty_like(other_play)
    mean_reach = np.zeros(len(tree.seat), np.float32)
    for board in range(boards):
        rows = slice(board * hands, (board + 1) * hands)
        reach = _reach(tree, seat, other_play[rows].T.copy(), plans[rows])
        for node in range(len(reach)):
            mean_reach[node] += reach[node].sum() / (boards * hands)
        sides = (own[0][board], own[1][board]), (other[0][board], other[1][board])
        values = _end_values(tree, seat, *sides, reach)
        _regrets(tree, seat, own_play[rows].T.copy(), values, regrets[rows])
    return regrets, plans, mean_reach


@kernel
def _reach(tree: FlatTree, seat: int, play: Floats, plans: Floats) -> Floats:
    """[M, H] the other seat's."""
    (nodes, actions), hands = tree.children.shape, play.shape[1]
    reach, after = np.ones((nodes, hands), np.float32), np.zeros_like(play)
    for node in range(nodes):
        for action in range(actions):
            child, column = tree.children[node, action], tree.head[node] * actions + action
            if child and tree.seat[node] == seat:
                for hand in range(hands):
                    reach[child, hand] = reach[node, hand]
            elif child:
                for hand in range(hands):
                    reach[child, hand] = reach[node, hand] * play[column, hand]
                for hand in range(hands):
                    after[column, hand] = reach[child, hand]
    _transpose(after, plans)
    return reach


@kernel
def _end_values(tree: FlatTree, seat: int, own: Side, other: Side, reach: Floats) -> Floats:
    """[M, H] and 0 at decisions. As `against_range`, for all the ends of the tree at once."""
    (holdings, ranks), (others, other_ranks) = own, other
    first_end, hands = np.count_nonzero(tree.seat >= 0), len(holdings)
    arriving = reach[first_end:].T.copy()
    met, net = np.zeros_like(arriving), np.zeros_like(arriving)
    sums = np.empty((_TOTAL + 1, arriving.shape[1]), np.float32)
    for sign in (1, -1):
        sums[:] = 0
        passed = 0 if sign > 0 else hands - 1
        for step in range(hands):
            hand = step if sign > 0 else hands - 1 - step
            while 0 <= passed < hands and sign * (ranks[hand] - other_ranks[passed]) > 0:
                _count_in(sums, others[passed], arriving, passed)
                passed += sign
            _add_compatible(net, hand, sums, holdings[hand], sign)
    for rest in range(passed + 1):
        _count_in(sums, others[rest], arriving, rest)
    for hand in range(hands):
        _add_compatible(met, hand, sums, holdings[hand], 1)
        for same in range(np.searchsorted(other_ranks, ranks[hand]), hands):
            if other_ranks[same] > ranks[hand]:
                break
            if others[same] == holdings[hand]:  # it went out once for each card
                met[hand] += arriving[same]

    values = np.zeros_like(reach)
    for node in range(first_end, len(values)):
        shares, stake = net if tree.seat[node] == SHOWDOWN else met, tree.stakes[node, seat]
        for hand in range(hands):
            values[node, hand] = stake * shares[hand, node - first_end]
    return values


@kernel
def _count_in(sums: Floats, holding: int, arriving: Floats, hand: int) -> None:
    first, second = card_pair(holding)
    for row in (_TOTAL, first, second if second != first else -1):
        if row >= 0:
            for end in range(sums.shape[1]):
                sums[row, end] += arriving[hand, end]


@kernel
def _add_compatible(shares: Floats, hand: int, sums: Floats, holding: int, sign: int) -> None:
    first, second = card_pair(holding)
    factor = np.float32(sign)
    for end in range(sums.shape[1]):
        shares[hand, end] += factor * (sums[_TOTAL, end] - sums[first, end] - sums[second, end])


@kernel
def _regrets(tree: FlatTree, seat: int, play: Floats, values: Floats, regrets: Floats) -> None:
    (nodes, actions), hands = tree.children.shape, play.shape[1]
    gains = np.zeros_like(play)
    for node in range(nodes - 1, -1, -1):
        acts, first = tree.seat[node] == seat, tree.head[node] * actions
        for action in range(actions):
            child = tree.children[node, action]
            if child and acts:
                for hand in range(hands):
                    values[node, hand] += values[child, hand] * play[first + action, hand]
            elif child:
                for hand in range(hands):
                    values[node, hand] += values[child, hand]
        for action in range(actions):
            child = tree.children[node, action]
            if child and acts:
                for hand in range(hands):
                    gains[first + action, hand] = values[child, hand] - values[node, hand]
    _transpose(gains, regrets)


@kernel
def _transpose(source: Floats, target: Floats) -> None:
    for row in range(target.shape[0]):
        for column in range(target.shape[1]):
            target[row, column] = source[column, row]
