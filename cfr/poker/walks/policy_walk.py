"""A walk over the public tree of heads-up poker in which both seats follow a policy."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from cfr.poker.range_policy import RangePolicy
from cfr.poker.walks.boards import Boards, SeatHands, usual_hands
from cfr.poker.walks.passes import StrategyTable
from cfr.poker.walks.walk import RangeWalk, SeatStrategies, Strategies, Subgame
from games.game import Floats, Keys
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

_HANDS_A_BATCH = 500_000


class PolicyWalk(RangeWalk):
    """A query is one holding at one decision on one board."""

    def __init__(self, game: PokerTable, subgame: Subgame | None, most_queries: float) -> None:
        if game.players != 2:
            raise CannotEnumerateError("it is too large unless heads-up")
        super().__init__(game, _HANDS_A_BATCH, subgame)
        rounds = range(self.last_round + 1)
        a_board = [max(self.decisions_a_board(one), usual_hands(game, 0, one)) for one in rounds]
        is_listable = np.dot(a_board, self.fewest_boards()) <= most_queries
        if not is_listable or np.dot(a_board, self.boards) > most_queries:
            raise CannotEnumerateError(f"it has over {most_queries:,} information sets")
        self.queries = round(np.dot(a_board[1:], self.boards[1:]))  # after the first round
        self._asked = [[self._decisions(seat, one) for seat in (0, 1)] for one in rounds]

    def strategies(self, policy: RangePolicy) -> Strategies:
        return from_tables(partial(self._table, policy))

    def _decisions(self, seat: int, round_: int) -> Keys:
        """In the order of the tree's rows."""
        return self.tree.keys(np.sort(self.tree.decisions_of(seat, round_)), self.game.key_words)

    def _table(self, policy: RangePolicy, boards: Boards, seat: int, held: SeatHands) -> Floats:
        if not len(decisions := self._asked[boards.round][seat]):
            return np.empty(0, np.float32)
        played = np.ascontiguousarray(policy.at_legal(decisions, boards.card_words(held)))
        if len(boards.cards) == 1:
            return played.ravel()
        table, rows = np.empty(played.size, np.float32), len(played)
        for start, stop in pairwise(held.starts.tolist()):
            table[start * rows : stop * rows].reshape(rows, -1)[:] = played[:, start:stop]
        return table


def from_tables(table: Callable[[Boards, int, SeatHands], Floats]) -> Strategies:
    """Given a seat's probabilities, one board after another."""

    def strategies(boards: Boards) -> SeatStrategies:
        hands = boards.seat_hands()
        return hands, [StrategyTable(table(boards, seat, hands[seat])) for seat in (0, 1)]

    return strategies
