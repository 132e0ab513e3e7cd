"""One round of a real hand, solved from a decision on, and the places that play leads to in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfr.parallel import kernel_threads
from cfr.poker.search.lookahead import lookahead
from cfr.poker.solver.by_ranges import RangeSolver
from cfr.poker.walks.walk import Subgame
from cfr.solvers.iterations import RANGE_VARIANTS, Limits, iterate_within
from games.game import Doubles, Floats, Mask, unreported
from games.poker.engine.betting import FOLD, FOLDS
from games.poker.game import Poker
from games.poker.real.hand import Board, RealHand, by_round

# This share of a range goes to all hands alike, as an opponent may hold what the player never does.
_DOUBT = 0.005


class Solution:
    def __init__(
        self,
        cards: Poker,
        real: RealHand,
        board: Board,
        reaches: Sequence[Floats],
        extra: int | None,
        limits: Limits,
    ) -> None:
        """`cards` is a heads-up game with this deck, and `reaches` follow `seats_of` the hand."""
        self.stack = real.effective_stack
        self.tree = lookahead(real, extra)
        possible = cards.holdings & sum(board) == 0
        weights = [_with_doubt(reach, possible) for reach in reaches]
        subgame = Subgame(self.tree, by_round(board), weights)
        with kernel_threads() as spread:
            solver = RangeSolver(cards, RANGE_VARIANTS["discounted"], spread, subgame)
            solver.prepare(unreported)
            solver.iterate()
            iterate_within(limits, solver.iterate, unreported, stops=())
        self._shares, self._committed = solver.finish_first_round(), self.tree.committed

    def moves(self, node: int) -> list[int]:
        flat = self.tree.flat
        children = range(flat.child[node], flat.child[node] + flat.children[node])
        totals = self._committed[children, flat.kind[node]]
        return np.where(self.tree.action[children] == FOLD, FOLDS, totals).tolist()

    def strategy(self, node: int) -> Floats:
        """[moves, H]"""
        flat = self.tree.flat
        shares = self._shares[flat.kind[node]][flat.row[node] :][: flat.children[node]]
        return shares / shares.sum(axis=0).clip(1)


class Place(NamedTuple):
    solution: Solution
    node: int
    reaches: Sequence[Floats]  # by the tree's seat

    def after(self, total: int) -> "Place | None":
        """None if the tree lacks that move."""
        solution, node, reaches = self.solution, self.node, list(self.reaches)
        if (move := min(total, solution.stack)) not in (moves := solution.moves(node)):
            return None
        index, flat = moves.index(move), solution.tree.flat
        reaches[flat.kind[node]] = reaches[flat.kind[node]] * solution.strategy(node)[index]
        return Place(solution, int(flat.child[node]) + index, reaches)

    def strategy(self, real: RealHand, actions: int) -> Floats:
        """[A, H] over the offers of the real hand that is at this place."""
        solution = self.solution
        action_of = {min(total, solution.stack): action for action, total in real.offers.items()}
        strategy = np.zeros((actions, len(self.reaches[0])), np.float32)
        strategy[[action_of[move] for move in solution.moves(self.node)]] = solution.strategy(
            self.node
        )
        return strategy


def _with_doubt(reach: Floats, possible: Mask) -> Doubles:
    known = reach.astype(np.float64) * possible
    weights = known + _DOUBT * (known.sum() or 1) * possible / possible.sum()
    return weights / weights.max()
