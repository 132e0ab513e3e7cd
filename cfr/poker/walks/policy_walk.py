"""A walk over the public tree of heads-up poker in which both seats follow a policy."""

from itertools import pairwise

import numpy as np

from cfr.poker.range_policy import by_ranges
from cfr.poker.walks.all_in import AllIns
from cfr.poker.walks.boards import Boards, SeatHands, usual_hands
from cfr.poker.walks.passes import StrategyTable
from cfr.poker.walks.walk import RangeWalk, SeatStrategies, Subgame
from cfr.policies.policy import Policy
from games.game import Floats, Keys, Report
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

_HANDS_A_BATCH = 500_000


class PolicyWalk:
    """A query is one holding at one decision on one board."""

    def __init__(self, game: PokerTable, subgame: Subgame | None, most_queries: float) -> None:
        if game.players != 2:
            raise CannotEnumerateError("it is too large unless heads-up")
        self._game, self._all_ins = game, AllIns.if_all(game, (subgame or game).tree)
        self.walk = walk = RangeWalk(game, _HANDS_A_BATCH, self._all_ins, subgame=subgame)
        rounds = range(walk.last_round + 1)
        a_board = [max(walk.decisions_a_board(one), usual_hands(game, 0, one)) for one in rounds]
        is_listable = np.dot(a_board, walk.fewest_boards()) <= most_queries
        if not is_listable or np.dot(a_board, walk.boards) > most_queries:
            raise CannotEnumerateError(f"it has over {most_queries:,} information sets")
        self.queries = round(np.dot(a_board[1:], walk.boards[1:]))  # after the first round
        self._asked = [[self._decisions(seat, one) for seat in (0, 1)] for one in rounds]

    def prepare(self, report: Report) -> None:
        if self._all_ins:
            self._all_ins.prepare(report)

    def _decisions(self, seat: int, round_: int) -> Keys:
        """In the order of the tree's rows."""
        tree = self.walk.tree
        return tree.keys(np.sort(tree.decisions_of(seat, round_)), self._game.key_words)

    def seated(self, policy: Policy, boards: Boards) -> SeatStrategies:
        sides = boards.sides()
        return sides, [
            StrategyTable(self._table(policy, boards, seat, sides[seat])) for seat in (0, 1)
        ]

    def _table(self, policy: Policy, boards: Boards, seat: int, side: SeatHands) -> Floats:
        """One board after another."""
        if not len(decisions := self._asked[boards.round][seat]):
            return np.empty(0, np.float32)
        played = np.ascontiguousarray(
            by_ranges(policy).at_legal(decisions, boards.card_words(side))
        )
        if len(boards.cards) == 1:
            return played.ravel()
        table, rows = np.empty(played.size, np.float32), len(played)
        for start, stop in pairwise(side.starts.tolist()):
            table[start * rows : stop * rows].reshape(rows, -1)[:] = played[:, start:stop]
        return table
