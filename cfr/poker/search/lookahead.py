"""One round of a real hand, solved from a decision on between the two seats that are in it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cfr.poker.range_policy import with_doubt
from cfr.poker.solver.by_ranges import solve_subgame
from cfr.poker.walks.walk import Subgame
from cfr.solvers.iterations import Limits
from games.game import Floats
from games.poker.engine.betting import FIRST_RAISE, Rules, legal_actions
from games.poker.game import Poker
from games.poker.public.tree import MAX_NODES, PublicTree
from games.poker.real.hand import Board, RealHand, by_round
from games.poker.real.heads_up import heads_up, keep_one_size
from games.tree import CannotEnumerateError

# The raises in a round are capped at the first of these that keeps the tree within its nodes.
_RIVER_CAPS, _RIVER_NODES = (100, 4, 3, 2), 3000
_TURN_CAPS, _TURN_NODES = (4, 3, 2), 500  # as its river is solved for every card


class SolvedDecision(NamedTuple):
    """A node in the first round of a solved tree."""

    tree: PublicTree
    shares: Sequence[Floats]  # as `RangeSolver.first_round` gives them
    stack: int  # the effective one
    reaches: Sequence[Floats]  # by the tree's seat
    node: int = 0

    def after(self, total: int) -> "SolvedDecision | None":
        """None if the tree lacks that move."""
        if (move := min(total, self.stack)) not in (moves := self.tree.moves(self.node)):
            return None
        index, flat, reaches = moves.index(move), self.tree.flat, list(self.reaches)
        reaches[flat.kind[self.node]] = reaches[flat.kind[self.node]] * self._by_move()[index]
        return self._replace(reaches=reaches, node=int(flat.child[self.node]) + index)

    def strategy(self, real: RealHand, actions: int) -> Floats:
        """[A, H] over the offers of the real hand that is at this decision."""
        action_of = {min(total, self.stack): action for action, total in real.offers.items()}
        strategy = np.zeros((actions, len(self.reaches[0])), np.float32)
        strategy[[action_of[move] for move in self.tree.moves(self.node)]] = self._by_move()
        return strategy

    def _by_move(self) -> Floats:
        flat, node = self.tree.flat, self.node
        shares = self.shares[flat.kind[node]][flat.row[node] :][: flat.children[node]]
        return shares / shares.sum(axis=0).clip(1)


def solve_round(
    cards: Poker,
    real: RealHand,
    board: Board,
    reaches: Sequence[Floats],
    extra: int | None,
    limits: Limits,
) -> SolvedDecision:
    """`cards` is a heads-up game with this deck, and `reaches` follow `seats_of` the hand."""
    tree, possible = _lookahead(real, extra), cards.holdings & sum(board) == 0
    weights = [with_doubt(reach, possible) for reach in reaches]
    solved = solve_subgame(cards, limits, Subgame(tree, by_round(board), weights))
    return SolvedDecision(tree, solved.first_round(), real.effective_stack, reaches)


def seats_of(real: RealHand) -> list[int]:
    """The real seat of each of the tree's two. Its seat 1 acts first in a round."""
    return real.live if len(real.stacks) == 2 else real.live[::-1]


def _lookahead(real: RealHand, extra: int | None) -> PublicTree:
    """With the player's menu. `extra` is a raise beside it, at the first decision alone."""
    rules, root = heads_up(real, seats_of(real))
    # The extra raise takes a size that no menu offers.
    slot = int(rules["sizes"])
    rules["sizes"] = rules["fractions"] = slot + 1
    rules["size"][slot] = real.size_of(extra or real.level)
    is_last = real.round + 1 == rules["rounds"]
    if not is_last:
        _thin_out(rules, real.round)
    caps, nodes = (_RIVER_CAPS, _RIVER_NODES) if is_last else (_TURN_CAPS, _TURN_NODES)

    def grown(cap: int, most_nodes: int) -> PublicTree:
        rules["cap"] = min(real.rules["cap"], max(cap, int(root["bets"]) + 2))
        root["legal"] = legal_actions(root, rules) | bool(extra) << FIRST_RAISE + slot
        return PublicTree(rules, most_nodes, root)

    for cap in caps[:-1]:
        with suppress(CannotEnumerateError):
            return grown(cap, nodes)
    return grown(caps[-1], MAX_NODES)


def _thin_out(rules: Rules, turn: int) -> None:
    """One size to raise on the turn and to bet on the river, where a raise is all-in if it can be.

    The river is solved again with the whole menu when it comes.
    """
    for round_, raising in ((turn, True), (turn + 1, False), (turn + 1, True)):
        keep_one_size(rules, round_, raising)
    if rules["all_in"] and not rules["pot_limit"]:
        rules["offered"][turn + 1, :, 1] = 0
