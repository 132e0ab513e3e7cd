"""CFR on the public tree of heads-up poker, for both ranges at once, with alternating updates."""

import math
from collections.abc import Callable, Sequence, Sized
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np

from cfr.parallel import Spread, kernel_threads, usable_cores
from cfr.poker.range_policy import RangePolicy
from cfr.poker.solver.range_table import WHOLE, SeatTable, Tensors, as_tensors
from cfr.poker.walks.boards import BYTES_A_HAND, Boards, SeatHands, usual_hands
from cfr.poker.walks.passes import BEST, LEARNED, PLAYED, StrategyTable
from cfr.poker.walks.walk import Leaves, RangeWalk, Responses, RootValues, SeatStrategies, Subgame
from cfr.solvers.iterations import RANGE_VARIANTS, Limits, Variant, iterate_within
from games.common.compiling import kernel
from games.common.lanes import LANES, if_greater, load, splat, store
from games.game import Floats, Indices, Report, unreported
from games.poker.public.tree import PublicTree
from games.poker.spot.game import SpotGame
from games.poker.table import PokerTable

_HANDS_A_BATCH = 3_000_000


class SolverSize(NamedTuple):
    decisions: int  # in the betting, which is the same on every board
    boards: list[int]  # by round, up to suits
    bytes: list[int]  # by round
    is_listed: bool  # if not, these are lower bounds


class _BatchTables(NamedTuple):
    """Of a batch of boards, by seat."""

    hands: Sequence[SeatHands]
    regrets: list[Floats]
    plans: list[Floats]  # weighted sums of the reach after each action


def solve_subgame(
    game: PokerTable,
    limits: Limits,
    subgame: Subgame | None = None,
    leaves: Leaves | None = None,
    *,
    variant: Variant = RANGE_VARIANTS["discounted"],
    report: Report = unreported,
    stops: Callable[[], Sized] = tuple,
    threads: int | None = None,
) -> "RangeSolver":
    """From the subgame's root and ranges, or else the game's, down to any leaves, with its locks.

    The result has the strategy, and finds both seats' values when asked. `stops` is called after
    the first iteration, which may compile, and the solve ends once what it gave has an entry.
    """
    solver = RangeSolver(game, variant, subgame, leaves, threads)
    with spread_over(threads) as spread:
        solver.prepare(report, spread)
        iterate = partial(solver.iterate, spread)
        iterate()
        iterate_within(limits, iterate, report, stops(), solver.percent_of_pot)
    return solver


def spread_over(threads: int | None) -> AbstractContextManager[Spread]:
    """All cores, unless it is to be one thread."""
    return nullcontext(map) if threads == 1 else kernel_threads()


class RangeSolver:
    """It takes its memory only in `prepare`, so its `size` can be looked at first."""

    def __init__(
        self,
        game: PokerTable,
        variant: Variant = RANGE_VARIANTS["discounted"],
        subgame: Subgame | None = None,
        leaves: Leaves | None = None,
        threads: int | None = None,
    ) -> None:
        self.iteration, self.game, self._variant, self._threads = 0, game, variant, threads
        self._walk = RangeWalk(game, _HANDS_A_BATCH, subgame, leaves, threads or usable_cores())
        self._tables: dict[Boards, _BatchTables] = {}
        self._values: list[RootValues] | None = None
        self._fixed: dict[int, StrategyTable] = {}  # in the first round, by seat

    def size(self, most_bytes: float) -> SolverSize:
        """Boards that surely need more than `most_bytes` are not listed."""
        game, walk = self.game, self._walk
        a_board = [
            sum(
                (8 * part.rows[seat] + BYTES_A_HAND) * (usual_hands(game, seat, round_) + LANES / 2)
                for seat in (0, 1)
            )
            for round_, part in enumerate(walk.tree.rounds[: walk.last_round + 1])
        ]
        is_listed = bool(np.dot(a_board, walk.fewest_boards()) <= most_bytes)
        boards = walk.boards if is_listed else list(map(math.ceil, walk.fewest_boards()))
        in_bytes = [round(each * count) for each, count in zip(a_board, boards, strict=True)]
        return SolverSize(len(walk.tree.decisions), boards, in_bytes, is_listed)

    @property
    def bytes(self) -> int:
        """What its tables and its lists of hands take."""
        return sum(
            sum(part.nbytes for part in (*own.regrets, *own.plans))
            + sum(held.starts[-1] * BYTES_A_HAND for held in own.hands)
            for own in self._tables.values()
        )

    @property
    def tree(self) -> PublicTree:
        return self._walk.tree

    def prepare(self, report: Report = unreported, spread: Spread = map) -> None:
        self._walk.prepare(report)
        batches = list(self._walk.first.up_to(self._walk.last_round))
        hands, rounds = list(spread(Boards.seat_hands, batches)), self._walk.tree.rounds
        sizes = [
            rounds[boards.round].rows[seat] * own[seat].starts[-1]
            for boards, own in zip(batches, hands, strict=True)
            for seat in (0, 1)
        ]
        regrets, plans = _zero_tables(sizes), _zero_tables(sizes)
        for boards, own, at in zip(batches, hands, range(0, len(sizes), 2), strict=True):
            self._tables[boards] = _BatchTables(own, regrets[at : at + 2], plans[at : at + 2])

    def fix_first_round(self, seat: int, policy: RangePolicy) -> None:
        """Once prepared. The seat then plays the first round as the policy does."""
        first, tree = self._walk.first, self._walk.tree
        if len(decisions := np.sort(tree.decisions_of(seat, first.round))):
            hands = first.card_words(self._tables[first].hands[seat])
            played = policy.at_legal(tree.keys(decisions, self.game.key_words), hands)
            self._fixed[seat] = StrategyTable(played.ravel().copy(), is_fixed=True)

    def iterate(self, spread: Spread = map) -> None:
        self.iteration = number = self.iteration + 1
        variant, self._values = self._variant, None
        keep = ((number - 1) / number) ** variant.weight_exponent
        factors = float(keep), float(variant.positive(number)), float(variant.negative(number))
        for seat in (0, 1):
            self._walk.values(partial(self._current, factors), [seat], [LEARNED], spread)

    def values(self) -> list[RootValues]:
        """By seat, of the average strategy."""
        if self._values is None:
            with spread_over(self._threads) as spread:
                self._values = self._walk.root_values(self._average, spread)
        return self._values

    def values_at(self, seat: int, nodes: Indices, spread: Spread = map) -> RootValues:
        """[nodes, holdings] of the average strategy, at nodes of the first round."""
        values = self._walk.values(self._average, [seat], (PLAYED, BEST), spread, nodes)
        return RootValues(*values[seat])

    def reach_at_deals(self, seat: int) -> Floats:
        """[deals, holdings] of the average strategy, where the first round ends."""
        return self._walk.reach_at_deals(self._average, seat)

    def responses(self) -> Responses:
        return self._walk.per_hand(self.values())

    def percent_of_pot(self) -> float:
        """The average strategy's exploitability, if any leaves' values are taken as true."""
        played, best = self.responses()
        return max(0, 100 * (sum(best) - sum(played)) / 2 / self._walk.tree.starting_pot)

    def first_round(self, least_reach: float = 0) -> list[Floats]:
        """By seat, [rows of that round, holdings] in proportion to the average strategy.

        Where a hand has less than that share of its reach, it follows its regrets.
        """
        (hands, _, plans), flat = self._tables[self._walk.first], self._walk.tree.flat
        settled = [own.copy() for own in plans]
        for seat, held in enumerate(hands):
            own = np.sort(self._walk.tree.decisions_of(seat, self._walk.first.round))
            rows = settled[seat].reshape(-1, held.starts[1])
            arrived = np.add.reduceat(rows, flat.row[own])
            is_usual = arrived > least_reach * arrived.max(axis=0, initial=0)
            rows *= is_usual.repeat(flat.children[own], axis=0)
        by_seat = self._as_shares(self._walk.first, settled)
        strategies = []
        for held, shares in zip(hands, by_seat, strict=True):
            count, rows = held.counts[0], np.floor(shares.reshape(-1, held.starts[1]))
            strategies.append(np.zeros((len(rows), len(held.holdings)), np.float32))
            strategies[-1][:, held.places[:count]] = rows[:, :count]
        return strategies

    def finish(self) -> Tensors:
        """The average strategy, for a `RangeTable`. Then only the values are left to ask for."""
        self.values()
        batches = list(self._tables)
        with spread_over(self._threads) as spread:
            by_batch = spread(lambda one: self._as_shares(one, self._tables[one].plans), batches)
            shares = list(zip(*by_batch, strict=True))
        # The regrets are let go first, which makes room for the table.
        hands = list(zip(*(self._tables.pop(one).hands for one in batches), strict=True))
        return as_tensors([self._seat_table(at, batches, hands[at], shares[at]) for at in (0, 1)])

    def _current(self, factors: tuple[float, float, float], boards: Boards) -> SeatStrategies:
        hands, regrets, plans = self._tables[boards]
        tables = [StrategyTable(regrets[seat], True, plans[seat], *factors) for seat in (0, 1)]
        return hands, self._with_fixed(boards, tables)

    def _average(self, boards: Boards) -> SeatStrategies:
        hands, _, plans = self._tables[boards]
        return hands, self._with_fixed(boards, [StrategyTable(own, True) for own in plans])

    def _with_fixed(self, boards: Boards, tables: list[StrategyTable]) -> list[StrategyTable]:
        fixed = self._fixed if boards is self._walk.first else {}
        return [fixed.get(seat, own) for seat, own in enumerate(tables)]

    def _as_shares(self, boards: Boards, plans: list[Floats]) -> list[Floats]:
        (hands, regrets, _), tree = self._tables[boards], self._walk.tree
        part = tree.rounds[boards.round]
        for seat, held in enumerate(hands):
            own = part.first + np.flatnonzero(tree.flat.kind[part.first : part.last] == seat)
            _to_shares(plans[seat], regrets[seat], held.starts, tree.flat.children[own])
            self._walk.locks.build_in(boards, seat, held, plans[seat], WHOLE)
        return plans

    def _seat_table(
        self, seat: int, batches: list[Boards], hands: Sequence[SeatHands], shares: Sequence[Floats]
    ) -> SeatTable:
        game, tree = self.game, self._walk.tree
        decisions, holdings = tree.decisions_of(seat), game.ranges[seat].holdings
        first_rows = np.array([part.first_rows[seat] for part in tree.rounds])
        rows = tree.rows(decisions, game.actions) - first_rows[tree.round[decisions], None]
        widths = np.concatenate([np.diff(held.starts) for held in hands])
        heights = [tree.rounds[one.round].rows[seat] for one in batches for _ in one.cards]
        columns = np.full((len(widths), len(holdings)), -1, np.int16)
        by_board = (
            held.places[start : start + count]
            for held in hands
            for start, count in zip(held.starts, held.counts, strict=False)
        )
        for own, places in zip(columns, by_board, strict=True):
            own[places] = np.arange(len(places))
        return SeatTable(
            decisions=tree.keys(decisions, game.key_words),
            rows=rows.clip(-1),
            boards=np.concatenate([one.cards[:, 1:] for one in batches]).view(np.uint64),
            starts=np.cumsum(widths * heights) - widths * heights,
            widths=widths,
            holdings=holdings,
            columns=columns,
            shares=np.concatenate(shares, dtype=np.uint16, casting="unsafe"),
        )


def equity(game: SpotGame, threads: int | None = None) -> list[float]:
    """By seat, its share of the pot if nobody bets."""
    checks = RangeSolver(SpotGame(game.spot.without_bets()), threads=threads)
    with spread_over(threads) as spread:
        checks.prepare(spread=spread)
    return [0.5 + value / game.starting_pot for value in checks.responses().played]


def _zero_tables(sizes: Sequence[int]) -> list[Floats]:
    """Parts of one array, for which numpy asks for huge pages. Each starts on a cache line."""
    room = np.zeros(sum(sizes) + LANES, np.float32)
    return np.split(room, np.cumsum([-room.ctypes.data // 4 % LANES, *sizes]))[1:-1]


@kernel
def _to_shares(plans: Floats, regrets: Floats, starts: Indices, actions: Indices) -> None:
    """In place. Where a hand's own play never brought it, it plays as its regrets say."""
    first = 0
    for board in range(len(starts) - 1):
        width = starts[board + 1] - starts[board]
        for count in actions:
            for hand in range(first, first + width, LANES):
                last = hand + count * width
                planned = regretted = zero = splat(0)
                for at in range(hand, last, width):
                    planned += load(plans, at)
                    regretted += if_greater(load(regrets, at), zero, load(regrets, at), zero)
                for at in range(hand, last, width):
                    regret = if_greater(load(regrets, at), zero, load(regrets, at), zero)
                    current = if_greater(regretted, zero, regret / regretted, splat(1 / count))
                    share = if_greater(planned, zero, load(plans, at) / planned, current)
                    store(plans, at, share * splat(WHOLE) + splat(0.5))
            first += count * width
