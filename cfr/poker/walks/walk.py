"""A walk over the whole public tree, board by board, with a vector of reaches for each seat."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from cfr.poker.walks import board_walk
from cfr.poker.walks.board_walk import Round
from cfr.poker.walks.boards import Batching, Boards, SeatHands, usual_hands
from cfr.poker.walks.passes import BEST, PLAYED, StrategyTable
from games.game import Doubles, Floats, Indices
from games.poker.parameters import MAX_ROUNDS
from games.poker.public.tree import PublicTree
from games.poker.table import PokerTable

SeatStrategies = tuple[Sequence[SeatHands], Sequence[StrategyTable]]  # by seat
Strategies = Callable[[Boards], SeatStrategies]
Mapper = Callable[[Callable[[Boards], Any], Sequence[Boards]], Iterable[Any]]  # in order


class Leaves(Protocol):
    """Values the deals that follow a round, so that a walk can stop there."""

    round: int

    def values(self, board: Indices, seat: int, deals: Indices, reach: Floats) -> Doubles:
        """[deals, holdings] for the seat, given the other's reach in that shape."""


class Responses(NamedTuple):
    """By seat, in chips a hand."""

    played: tuple[float, ...]
    best: tuple[float, ...]

    def times(self, factor: float) -> "Responses":
        return Responses(*(tuple(factor * one for one in by_seat) for by_seat in self))


class Subgame(NamedTuple):
    """The rest of a hand, from the start of a round."""

    tree: PublicTree
    board: Indices  # [4] by the round that shows the cards
    weights: Sequence[Doubles]  # by seat, for each holding of its range; 0 if the board has a card

    @classmethod
    def whole(cls, game: PokerTable) -> "Subgame":
        board = np.zeros(MAX_ROUNDS, np.int64)
        board[0] = game.rules["first_board"]
        return cls(game.tree, board, [own.weights for own in game.ranges])


class RangeWalk:
    def __init__(
        self,
        game: PokerTable,
        hands_a_batch: int,
        leaves: Leaves | None = None,
        threads: int = 1,
        subgame: Subgame | None = None,
    ) -> None:
        """A batch of boards has up to `hands_a_batch` holdings, summed over its decisions."""
        self.game, self._leaves = game, leaves
        self.tree, board, self._weights = subgame or Subgame.whole(game)
        self.last_round = leaves.round if leaves else len(self.tree.rounds) - 1
        a_batch = hands_a_batch / max(self.decisions_a_board(self.last_round), 2000)
        batching = Batching(max(1, int(a_batch)), threads)
        self.first = Boards(game, batching, int(self.tree.round[0]), board[None], np.ones(1))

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
        self, strategies: Strategies, seats: Sequence[int], goals: Sequence[int], spread: Mapper
    ) -> dict[int, Floats]:
        """By seat, [goals, 1, holdings] at the root. `spread` runs the second round's batches."""
        arriving = {seat: self._weights[1 - seat][None].astype(np.float32) for seat in seats}
        return self._visit(strategies, np.array(goals), arriving, self.first, spread)

    def values_at(
        self, nodes: Indices, seat: int, strategies: Strategies, spread: Mapper
    ) -> Floats:
        """[nodes, holdings] as both play, at nodes of the first round."""
        boards, goals = self.first, np.array([PLAYED])
        round_ = self._round(boards, strategies(boards), seat)
        rows, part = board_walk.make_rows(round_), round_.part
        board_walk.enter(round_, 0, self._weights[1 - seat][None].astype(np.float32), rows)
        if len(part.deals):
            onward = {seat: board_walk.reach_at_deals(round_, rows)}
            (later,) = self._after_deals(strategies, goals, onward, boards, spread)[seat]
            board_walk.value_deals(round_, later, rows)
        values = np.zeros((len(nodes), len(round_.own.holdings)), np.float32)
        wanted = round_._replace(part=part._replace(roots=nodes))
        board_walk.leave(wanted, 0, PLAYED, 1.0, rows, values)
        return values

    def responses(self, strategies: Strategies, spread: Mapper) -> Responses:
        values = self.values(strategies, (0, 1), (PLAYED, BEST), spread)
        means = [values[seat][:, 0] @ self._weights[seat] / self._pairs for seat in (0, 1)]
        return Responses(*map(tuple, np.transpose(means).tolist()))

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
        spread: Mapper = map,
    ) -> dict[int, Floats]:
        """`arriving` has the other seat's reach at the roots, for each seat that is valued."""
        part, seated = self.tree.rounds[boards.round], strategies(boards)
        rounds = {seat: self._round(boards, seated, seat) for seat in arriving}
        sums = {
            seat: np.zeros((len(goals), len(part.roots), len(round_.own.holdings)), np.float32)
            for seat, round_ in rounds.items()
        }
        if not len(part.deals):
            for seat, round_ in rounds.items():
                board_walk.walk_last_round(
                    round_, goals, boards.chances, arriving[seat], sums[seat]
                )
            return sums

        rows = {seat: board_walk.make_rows(round_) for seat, round_ in rounds.items()}
        onward = {}
        for seat, round_ in rounds.items():
            board_walk.enter(round_, 0, arriving[seat], rows[seat])
            onward[seat] = board_walk.reach_at_deals(round_, rows[seat])
        later = self._after_deals(strategies, goals, onward, boards, spread)
        for seat, round_ in rounds.items():
            for goal, values, own in zip(goals.tolist(), later[seat], sums[seat], strict=True):
                board_walk.value_deals(round_, values, rows[seat])
                board_walk.leave(round_, 0, goal, boards.chances[0], rows[seat], own)
        return sums

    def _round(self, boards: Boards, seated: SeatStrategies, seat: int) -> Round:
        (sides, plays), part = seated, self.tree.rounds[boards.round]
        own_first = sides[seat], sides[1 - seat], plays[seat], plays[1 - seat]
        return Round(self.tree.flat, part, seat, *own_first)

    def _after_deals(
        self,
        strategies: Strategies,
        goals: Indices,
        arriving: Mapping[int, Floats],
        board: Boards,
        spread: Mapper,
    ) -> dict[int, Doubles]:
        deals = self.tree.rounds[board.round].deals
        sums = {
            seat: np.zeros((len(goals), len(deals), len(self.game.ranges[seat].holdings)))
            for seat in arriving
        }
        if self._leaves and board.round == self._leaves.round:
            for seat, reach in arriving.items():
                sums[seat] += self._leaves.values(board.cards[0], seat, deals, reach)
            return sums
        for batch in spread(partial(self._visit, strategies, goals, arriving), board.later):
            for seat, values in batch.items():
                sums[seat] += values
        return sums
