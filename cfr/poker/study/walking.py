"""Exact values in heads-up poker, from a walk over all that can follow."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cfr.parallel import Threads
from cfr.poker.range_policy import by_ranges
from cfr.poker.real_player import RealPlayer
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.study.ranges import TableRanges
from cfr.poker.study.samples import DealValues
from cfr.poker.walks.boards import Boards, SeatHands
from cfr.poker.walks.passes import StrategyTable
from cfr.poker.walks.policy_walk import PolicyWalk
from cfr.poker.walks.walk import SeatStrategies, Strategies, Subgame
from cfr.policies.policy import Policy
from games.game import Doubles, Floats, Indices
from games.poker.engine.betting import FOLDS, decision_after
from games.poker.engine.showdown import forfeit
from games.poker.public.tree import DEAL, MAX_NODES, PublicTree
from games.poker.real.hand import RealHand, by_round
from games.poker.real.translation import actions_on_menu
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

# Work is counted in queries of a policy that is quick by ranges, each about 30 nanoseconds.
_FOR_A_KEY, _FOR_A_NETWORK = 60, 30  # of any other policy
_FOR_A_REAL_DECISION = 30_000  # on one board
_MOST_NODES = 30_000
_ANY_SIZE = 10**10


def walked_values(
    policy: Policy,
    player: RealPlayer,
    table: TableRanges,
    seat: int,
    moves: Sequence[int] | None,
    most_work: float,
    threads: Threads,
) -> DealValues:
    """For all its holdings, after each move or else as it plays. Raises if it is too much work."""
    real = table.real
    walk = partial(_walk, policy, player, table, seat, most_work, threads)
    if moves is None:
        values = walk(real, False)
    else:
        offered = dict(zip(real.offers.values(), walk(real, True), strict=True))
        offered |= {one: walk(real.after(one), False)[0] for one in {*moves} - {*offered, FOLDS}}
        values = np.array([offered.get(move, offered[next(iter(offered))]) for move in moves])
    samples = _per_hand(table, seat, values)
    samples.values[:] -= forfeit(real.hand, real.rules, seat)
    samples.values[np.equal(moves or [0], FOLDS)] = 0
    return samples


def walked_equity(policy: Policy, table: TableRanges, seat: int, threads: Threads) -> DealValues:
    """As the value of a showdown for a pot of one chip each."""
    rules, root = table.real.rules.copy(), table.real.hands.copy()[0]
    rules["dead_pot"] = rules["paid"] = rules["rake"] = rules["entrants"] = 0
    root["committed"], root["pending"] = 1, 0
    walk = _policy_walk(policy, table, PublicTree(rules, 8, root), _ANY_SIZE)
    walk.prepare(threads.report)
    net = walk.walk.values_at(np.array([0]), seat, partial(walk.seated, policy), map)
    samples = _per_hand(table, seat, net)
    return samples._replace(values=(samples.values.clip(-1, 1) + 1) / 2)


def _walk(
    policy: Policy,
    player: RealPlayer,
    table: TableRanges,
    seat: int,
    most_work: float,
    threads: Threads,
    real: RealHand,
    by_move: bool,
) -> Floats:
    """[offers or 1, H] summed over the other's range."""
    game = policy.game
    assert isinstance(game, PokerTable)
    each = 1 if by_ranges(policy).is_quick else _FOR_A_KEY + _FOR_A_NETWORK * policy.passes
    actions = None if isinstance(policy, RealPlayer) else actions_on_menu(game.rules, real)
    strategies: Strategies
    if actions is None:
        tree = PublicTree(real.rules, _MOST_NODES, real.with_offers[0])
        walk = _policy_walk(policy, table, tree, most_work / each)
        asked = np.bincount(tree.round[tree.decisions], minlength=len(walk.walk.boards))
        if np.dot(asked, walk.walk.boards) * _FOR_A_REAL_DECISION > most_work:
            raise CannotEnumerateError("it is off the menu")
        strategies = _RealStrategies(player, tree, real)
    else:
        # A solution is in memory already, so a walk over it is bearable.
        is_solved, root = isinstance(policy, RangeTable), decision_after(game.rules, actions)[0]
        tree = PublicTree(game.rules, MAX_NODES if is_solved else _MOST_NODES, root)
        walk = _policy_walk(policy, table, tree, _ANY_SIZE if is_solved else most_work / each)
        strategies = partial(walk.seated, policy)
    walk.prepare(threads.report)
    nodes = tree.flat.child[0] + np.arange(len(real.offers)) if by_move else np.array([0])
    return walk.walk.values_at(nodes, seat, strategies, partial(threads.map, "valuing"))


def _policy_walk(
    policy: Policy, table: TableRanges, tree: PublicTree, queries: float
) -> PolicyWalk:
    game = policy.game
    assert isinstance(game, PokerTable)
    board = by_round(table.board, int(game.rules["first_board"]))
    return PolicyWalk(game, Subgame(tree, board, [own.weights for own in table.ranges]), queries)


def _per_hand(table: TableRanges, seat: int, values: Floats | Doubles) -> DealValues:
    met = table.room_for(seat) * table.ranges[1 - seat].weights.sum()
    met *= table.ranges[seat].holdings & sum(table.board) == 0
    return DealValues(np.arange(len(met)), met, values / np.where(met, met, 1))


class _RealStrategies:
    """For a tree in real chips, where the player is asked decision by decision."""

    def __init__(self, player: RealPlayer, tree: PublicTree, root: RealHand) -> None:
        self._player, self._tree, self._hands = player, tree, [root]
        for parent, action in zip(tree.parent[1:], tree.action[1:].tolist(), strict=True):
            before = self._hands[parent]
            is_dealt = tree.flat.kind[parent] == DEAL
            self._hands.append(before if is_dealt else before.after(before.offers[action]))

    def __call__(self, boards: Boards) -> SeatStrategies:
        sides = boards.sides()
        return sides, [
            StrategyTable(self._table(boards, seat, side)) for seat, side in enumerate(sides)
        ]

    def _table(self, boards: Boards, seat: int, side: SeatHands) -> Floats:
        hands = [self._hands[node] for node in np.sort(self._tree.decisions_of(seat, boards.round))]
        by_board: list[Indices] = np.split(side.places, side.starts[1:-1])
        parts = [
            self._player.strategy(real, tuple(cards[1 : 1 + real.round]))[[*real.offers]][:, places]
            for cards, places in zip(boards.cards.tolist(), by_board, strict=True)
            for real in hands
        ]
        return np.concatenate([np.empty(0), *(part.ravel() for part in parts)], dtype=np.float32)
