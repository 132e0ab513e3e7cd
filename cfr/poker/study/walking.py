"""Exact values in heads-up poker, from a walk over all that can follow."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cfr.parallel import Threads
from cfr.poker.range_policy import RangePolicy
from cfr.poker.real_player import RealPlayer
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.study.ranges import DealValues, TableRanges
from cfr.poker.values.solution import FastSolution
from cfr.poker.walks.boards import Boards, SeatHands
from cfr.poker.walks.passes import PLAYED
from cfr.poker.walks.walk import PolicyWalk, Strategies, Subgame, from_tables
from games.game import Doubles, Floats, Indices
from games.poker.engine.betting import FOLDS, decision_after
from games.poker.engine.showdown import forfeit
from games.poker.public.tree import DEAL, MAX_NODES, PublicTree
from games.poker.real.hand import RealHand, by_round
from games.poker.real.translation import actions_on_menu
from games.tree import CannotEnumerateError

# Work is counted in queries of a policy that is quick by ranges, each about 30 nanoseconds.
_FOR_A_KEY, _FOR_A_NETWORK = 60, 30  # of any other policy
_FOR_A_REAL_DECISION = 30_000  # on one board
_MOST_NODES = 30_000
_ANY_SIZE = 10**10


class ExactValues(NamedTuple):
    """For all the holdings of one seat."""

    policy: RangePolicy
    table: TableRanges
    seat: int
    threads: Threads

    @property
    def _forecasts(self) -> bool:
        """Whether a walk stops at the end of the round, where the policy's networks take over."""
        real = self.table.real
        return isinstance(self.policy, FastSolution) and real.round + 1 < int(real.rules["rounds"])

    def values(
        self, player: RealPlayer, moves: Sequence[int] | None, most_work: float
    ) -> DealValues:
        """After each move, or else as it plays. Raises if it is too much work."""
        real, walk = self.table.real, partial(self._walk, player, most_work)
        if moves is None:
            values = walk(real, False)
        else:
            known = dict(zip(real.offers.values(), walk(real, True), strict=True))
            known |= {one: walk(real.after(one), False)[0] for one in {*moves} - {*known, FOLDS}}
            values = np.array([known.get(move, known[next(iter(known))]) for move in moves])
        is_all_in = real.level >= real.effective_stack  # then only equities are left
        samples = self._per_hand(values)._replace(is_forecast=self._forecasts and not is_all_in)
        samples.values[:] -= forfeit(real.hand, real.rules, self.seat)
        samples.values[np.equal(moves or [0], FOLDS)] = 0
        return samples

    def equity(self) -> DealValues:
        """As the value of a showdown for a pot of one chip each."""
        rules, root = self.table.real.rules.copy(), self.table.real.hands.copy()[0]
        rules["dead_pot"] = rules["paid"] = rules["rake"] = rules["entrants"] = 0
        root["committed"], root["pending"] = 1, 0
        walk = self._over(PublicTree(rules, 8, root), _ANY_SIZE)
        walk.prepare(self.threads.report)
        net = walk.values(walk.strategies(self.policy), [self.seat], [PLAYED], map)
        samples = self._per_hand(net[self.seat][0])
        return samples._replace(values=(samples.values.clip(-1, 1) + 1) / 2)

    def _walk(self, player: RealPlayer, most_work: float, real: RealHand, by_move: bool) -> Floats:
        """[offers or 1, H] summed over the other's range."""
        policy, rules, stops = self.policy, self.policy.game.rules, self._forecasts
        each = 1 if policy.is_quick else _FOR_A_KEY + _FOR_A_NETWORK * policy.passes
        actions = actions_on_menu(rules, real)
        if actions is None:
            tree = PublicTree(real.rules, _MOST_NODES, real.with_offers[0], one_round=stops)
            walk = self._over(tree, most_work / each, stops)
            asked = np.bincount(tree.round[tree.decisions], minlength=len(walk.boards))
            if np.dot(asked, walk.boards) * _FOR_A_REAL_DECISION > most_work:
                raise CannotEnumerateError("it is off the menu")
            strategies = _real_strategies(player, tree, real)
        else:
            # A solution is in memory already, so a walk over it is bearable.
            is_solved = isinstance(policy, RangeTable | FastSolution)
            root, most_nodes = (
                decision_after(rules, actions)[0],
                MAX_NODES if is_solved else _MOST_NODES,
            )
            tree = PublicTree(rules, most_nodes, root, one_round=stops)
            walk = self._over(tree, _ANY_SIZE if is_solved else most_work / each, stops)
            strategies = walk.strategies(policy)
        walk.prepare(self.threads.report)
        nodes = tree.flat.child[0] + np.arange(len(real.offers)) if by_move else None
        spread = partial(self.threads.map, "valuing")
        return walk.values(strategies, [self.seat], [PLAYED], spread, nodes)[self.seat][0]

    def _over(self, tree: PublicTree, queries: float, stops: bool = False) -> PolicyWalk:
        game, weights = self.policy.game, [own.weights for own in self.table.ranges]
        subgame = Subgame(tree, by_round(self.table.board, int(game.rules["first_board"])), weights)
        if stops and isinstance(self.policy, FastSolution):
            return PolicyWalk(game, subgame, queries, self.policy.leaves(subgame))
        return PolicyWalk(game, subgame, queries)

    def _per_hand(self, values: Floats | Doubles) -> DealValues:
        table, seat = self.table, self.seat
        met = table.room_for(seat) * table.ranges[1 - seat].weights.sum()
        met *= table.ranges[seat].holdings & sum(table.board) == 0
        return DealValues(np.arange(len(met)), met, values / np.where(met, met, 1))


def _real_strategies(player: RealPlayer, tree: PublicTree, root: RealHand) -> Strategies:
    """For a tree in real chips, where the player is asked decision by decision."""
    by_node = [root]
    for parent, action in zip(tree.parent[1:], tree.action[1:].tolist(), strict=True):
        before, is_dealt = by_node[parent], tree.flat.kind[parent] == DEAL
        by_node.append(before if is_dealt else before.after(before.offers[action]))

    def table(boards: Boards, seat: int, held: SeatHands) -> Floats:
        hands = [by_node[node] for node in np.sort(tree.decisions_of(seat, boards.round))]
        by_board: list[Indices] = np.split(held.places, held.starts[1:-1])
        parts = [
            player.strategy(real, tuple(cards[1 : 1 + real.round]))[[*real.offers]][:, places]
            for cards, places in zip(boards.cards.tolist(), by_board, strict=True)
            for real in hands
        ]
        return np.concatenate([np.empty(0), *(part.ravel() for part in parts)], dtype=np.float32)

    return from_tables(table)
