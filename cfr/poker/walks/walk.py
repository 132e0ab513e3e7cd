"""A walk over the whole public tree, board by board, with a vector of reaches for each seat."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from cfr.parallel import Spread
from cfr.poker.range_policy import RangePolicy
from cfr.poker.walks import board_walk
from cfr.poker.walks.all_in import AllIns
from cfr.poker.walks.board_walk import BettingRound
from cfr.poker.walks.boards import Batching, Boards, SeatHands, usual_hands
from cfr.poker.walks.locks import TreeLocks
from cfr.poker.walks.passes import BEST, LEARNED, PLAYED, StrategyTable
from games.game import Doubles, Floats, Indices, Keys, Report
from games.poker.public.tree import PublicTree
from games.poker.real.hand import by_round
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

SeatStrategies = tuple[Sequence[SeatHands], Sequence[StrategyTable]]  # by seat
Strategies = Callable[[Boards], SeatStrategies]

_POLICY_HANDS_A_BATCH = 500_000


class Leaves(Protocol):
    """Values the deals that end a subgame's first round, so that a walk can stop there."""

    def values(
        self, seats: Sequence[int], reach: Callable[[int], Floats], learns: bool, spread: Spread
    ) -> Sequence[Doubles]:
        """For each of the `seats`, [deals, holdings] in chips, summed over the other's reach.

        `reach` gives either seat's range in that shape, as both now play. That of a seat which is
        valued alone takes a pass of its own, and only if asked. It `learns` in a solver's
        iteration, and otherwise a finished strategy is being valued.
        """


class RootValues(NamedTuple):
    """[holdings] a seat's counterfactual values: chips, summed over the other's weights."""

    played: Floats
    best: Floats  # by a best response


class Responses(NamedTuple):
    """By seat, in chips a hand."""

    played: tuple[float, ...]
    best: tuple[float, ...]

    def times(self, factor: float) -> "Responses":
        return Responses(*(tuple(factor * one for one in by_seat) for by_seat in self))


class Subgame(NamedTuple):
    """The rest of a hand. Suits that are alike in its game and board must be so in the weights."""

    tree: PublicTree
    board: Indices  # [4] by the round that shows the cards
    weights: Sequence[Doubles]  # by seat, for each holding of its range; 0 if the board has a card

    @classmethod
    def of(cls, game: PokerTable, tree: PublicTree) -> "Subgame":
        """From the game's start."""
        board = by_round((), int(game.rules["first_board"]))
        return cls(tree, board, [own.weights for own in game.ranges])


class RangeWalk:
    def __init__(
        self,
        game: PokerTable,
        hands_a_batch: int,
        subgame: Subgame | None = None,
        leaves: Leaves | None = None,
        threads: int = 1,
    ) -> None:
        """A batch of boards has up to `hands_a_batch` holdings, summed over its decisions."""
        self.game = game
        self.tree, board, self._weights = subgame or Subgame.of(game, game.tree)
        self._leaves = leaves or AllIns.if_all(game, self.tree)
        self.locks, first_round = TreeLocks(game.locks, self.tree), int(self.tree.round[0])
        self.last_round = first_round if self._leaves else len(self.tree.rounds) - 1
        a_batch = hands_a_batch / max(self.decisions_a_board(self.last_round), 2000)
        batching = Batching(max(1, int(a_batch)), threads)
        self.first = Boards(game, batching, first_round, board[None], np.ones(1))

    def prepare(self, report: Report) -> None:
        if isinstance(self._leaves, AllIns):
            self._leaves.prepare(report)

    def decisions_a_board(self, round_: int) -> float:
        """Counting one for each holding."""
        return sum(
            len(self.tree.decisions_of(seat, round_)) * usual_hands(self.game, seat, round_)
            for seat in (0, 1)
        )

    def fewest_boards(self) -> list[float]:
        return self.first.fewest()[: self.last_round + 1]

    @cached_property
    def boards(self) -> list[int]:
        """By round. It lists them, so look at `fewest_boards` first."""
        counts = [0] * (self.last_round + 1)
        for batch in self.first.up_to(self.last_round):
            counts[batch.round] += len(batch.cards)
        return counts

    def values(
        self,
        strategies: Strategies,
        seats: Sequence[int],
        goals: Sequence[int],
        spread: Spread,
        nodes: Indices | None = None,
    ) -> dict[int, Floats]:
        """By seat, [goals, nodes, holdings] at nodes of the first round, or else at the root.

        `spread` runs the second round's batches.
        """
        arriving = {seat: self._range(1 - seat) for seat in seats}
        return self._visit(strategies, np.array(goals), arriving, self.first, spread, nodes)

    def root_values(self, strategies: Strategies, spread: Spread) -> list[RootValues]:
        values = self.values(strategies, (0, 1), (PLAYED, BEST), spread)
        return [RootValues(*values[seat][:, 0]) for seat in (0, 1)]

    def reach_at_deals(self, strategies: Strategies, seat: int) -> Floats:
        """[deals, holdings] where the first round ends."""
        hands, tables = strategies(self.first)
        # Without the sums of the average strategy, which this pass must not add to.
        tables = [StrategyTable(own.table, own.matched) for own in tables]
        round_ = self._round(self.first, (hands, tables), 1 - seat)
        rows = board_walk.make_rows(round_)
        board_walk.bring_down(round_, 0, self._range(seat), rows)
        return board_walk.reach_at_deals(round_, rows)

    def per_hand(self, values: Sequence[RootValues]) -> Responses:
        means = [np.array(values[seat]) @ self._weights[seat] / self._pairs for seat in (0, 1)]
        return Responses(*map(tuple, np.transpose(means).tolist()))

    def _range(self, seat: int) -> Floats:
        return self._weights[seat][None].astype(np.float32)

    @cached_property
    def _pairs(self) -> float:
        first, second = (own.holdings for own in self.game.ranges)
        return float(self._weights[0] @ (first[:, None] & second == 0) @ self._weights[1])

    def _visit(
        self,
        strategies: Strategies,
        goals: Indices,
        arriving: Mapping[int, Floats],
        boards: Boards,
        spread: Spread = map,
        nodes: Indices | None = None,
    ) -> dict[int, Floats]:
        """`arriving` has the other seat's reach at the roots, for each seat that is valued."""
        part, by_seat = self.tree.rounds[boards.round], strategies(boards)
        rounds = {seat: self._round(boards, by_seat, seat) for seat in arriving}
        wanted = part if nodes is None else part._replace(roots=nodes)
        sums = {
            seat: np.zeros((len(goals), len(wanted.roots), len(round_.own.holdings)), np.float32)
            for seat, round_ in rounds.items()
        }
        if not len(part.deals) and nodes is None:
            for seat, round_ in rounds.items():
                reach = arriving[seat]
                board_walk.walk_last_round(round_, goals, boards.chances, reach, sums[seat])
            return sums

        rows = {seat: board_walk.make_rows(round_) for seat, round_ in rounds.items()}
        onward = {}
        for seat, round_ in rounds.items():
            board_walk.enter(round_, 0, arriving[seat], rows[seat])
            onward[seat] = board_walk.reach_at_deals(round_, rows[seat])
        later = self._after_deals(strategies, goals, onward, boards, spread)
        for seat, round_ in rounds.items():
            round_ = round_._replace(part=wanted)
            for goal, values, own in zip(goals.tolist(), later[seat], sums[seat], strict=True):
                board_walk.value_deals(round_, values, rows[seat])
                board_walk.leave(round_, 0, goal, boards.chances[0], rows[seat], own)
        return sums

    def _round(self, boards: Boards, by_seat: SeatStrategies, seat: int) -> BettingRound:
        (hands, tables), part = by_seat, self.tree.rounds[boards.round]
        own_first = hands[seat], hands[1 - seat], tables[seat], tables[1 - seat]
        locks = (self.locks.on(boards, one, hands[one]) for one in (seat, 1 - seat))
        return BettingRound(self.tree.flat, part, seat, *own_first, *locks)

    def _after_deals(
        self,
        strategies: Strategies,
        goals: Indices,
        arriving: Mapping[int, Floats],
        board: Boards,
        spread: Spread,
    ) -> dict[int, Doubles]:
        deals = self.tree.rounds[board.round].deals
        sums = {
            seat: np.zeros((len(goals), len(deals), len(self.game.ranges[seat].holdings)))
            for seat in arriving
        }
        if not len(deals):
            return sums
        if self._leaves:
            reach = partial(self._reach_at_leaves, strategies, arriving)
            by_seat = self._leaves.values(list(arriving), reach, LEARNED in goals, spread)
            for seat, values in zip(arriving, by_seat, strict=True):
                sums[seat] += values
            return sums
        for batch in spread(partial(self._visit, strategies, goals, arriving), board.later):
            for seat, values in batch.items():
                sums[seat] += values
        return sums

    def _reach_at_leaves(
        self, strategies: Strategies, arriving: Mapping[int, Floats], seat: int
    ) -> Floats:
        return arriving[1 - seat] if 1 - seat in arriving else self.reach_at_deals(strategies, seat)


class PolicyWalk(RangeWalk):
    """Both seats follow a policy. A query is one holding at one decision on one board."""

    def __init__(
        self,
        game: PokerTable,
        subgame: Subgame | None,
        most_queries: float,
        leaves: Leaves | None = None,
    ) -> None:
        if game.players != 2:
            raise CannotEnumerateError("it is too large unless heads-up")
        super().__init__(game, _POLICY_HANDS_A_BATCH, subgame, leaves)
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
