"""CFR on the public tree of heads-up poker, for both ranges at once, with alternating updates."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cfr.parallel import usable_cores
from cfr.poker.solver.range_table import WHOLE, SeatTable
from cfr.poker.walks.all_in import AllIns
from cfr.poker.walks.boards import BYTES_A_HAND, Boards, SeatHands, usual_hands
from cfr.poker.walks.passes import LEARNED, StrategyTable
from cfr.poker.walks.walk import Mapper, RangeWalk, Responses, SeatStrategies, Subgame
from cfr.solvers.iterations import VARIANTS, Variant
from games.common.compiling import kernel
from games.common.lanes import LANES, if_greater, load, splat, store
from games.game import Floats, Indices, Report, unreported
from games.poker.spot.game import SpotGame
from games.poker.table import PokerTable

_HANDS_A_BATCH = 3_000_000


class Size(NamedTuple):
    decisions: int  # in the betting, which is the same on every board
    boards: list[int]  # by round, up to suits
    bytes: list[int]  # by round
    is_listed: bool  # if not, these are lower bounds


class _Tables(NamedTuple):
    """Of a batch of boards, by seat."""

    sides: Sequence[SeatHands]
    regrets: list[Floats]
    plans: list[Floats]  # weighted sums of the reach after each action


class RangeSolver:
    """Look at its `size`, then `prepare` it, and `iterate` until its `responses` will do."""

    def __init__(
        self,
        game: PokerTable,
        variant: Variant,
        spread: Mapper = map,
        subgame: Subgame | None = None,
    ) -> None:
        self.iteration, self.game, self._variant, self._spread = 0, game, variant, spread
        self._all_ins = None if subgame else AllIns.if_all(game, game.tree)
        self._walk = RangeWalk(game, _HANDS_A_BATCH, self._all_ins, usable_cores(), subgame)
        self._tables: dict[Boards, _Tables] = {}
        self._responses: Responses | None = None

    def size(self, most_bytes: float) -> Size:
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
        return Size(len(walk.tree.decisions), boards, in_bytes, is_listed)

    @property
    def bytes(self) -> int:
        """What its tables and its lists of hands take."""
        return sum(
            sum(part.nbytes for part in (*own.regrets, *own.plans))
            + sum(side.starts[-1] * BYTES_A_HAND for side in own.sides)
            for own in self._tables.values()
        )

    def prepare(self, report: Report) -> None:
        if self._all_ins:
            self._all_ins.prepare(report)
        batches = list(self._walk.first.up_to(self._walk.last_round))
        sides, rounds = list(self._spread(Boards.sides, batches)), self._walk.tree.rounds
        sizes = [
            rounds[boards.round].rows[seat] * own[seat].starts[-1]
            for boards, own in zip(batches, sides, strict=True)
            for seat in (0, 1)
        ]
        regrets, plans = _zero_tables(sizes), _zero_tables(sizes)
        for boards, own, at in zip(batches, sides, range(0, len(sizes), 2), strict=True):
            self._tables[boards] = _Tables(own, regrets[at : at + 2], plans[at : at + 2])

    def iterate(self) -> None:
        self.iteration = number = self.iteration + 1
        variant, self._responses = self._variant, None
        keep = ((number - 1) / number) ** variant.weight_exponent
        factors = float(keep), float(variant.positive(number)), float(variant.negative(number))
        for seat in (0, 1):
            self._walk.values(partial(self._current, factors), [seat], [LEARNED], self._spread)

    def responses(self) -> Responses:
        """To the average strategy."""
        self._responses = self._responses or self._walk.responses(self._average, self._spread)
        return self._responses

    def percent_of_pot(self) -> float:
        """The average strategy's exploitability."""
        played, best = self.responses()
        return max(0, 100 * (sum(best) - sum(played)) / 2 / self.game.starting_pot)

    def finish(self) -> list[SeatTable]:
        """The average strategy. The solver gives up its memory for it, and cannot go on."""
        batches = list(self._tables)
        sides, plans = zip(*self._spread(self._take_strategy, batches), strict=True)
        return [
            self._seat_table(
                seat, batches, [own[seat] for own in sides], [own[seat] for own in plans]
            )
            for seat in (0, 1)
        ]

    def finish_first_round(self) -> list[Floats]:
        """As `finish`. By seat, [rows of that round, holdings] in proportion to the strategy."""
        sides, plans = self._take_strategy(self._walk.first)
        strategies = []
        for side, shares in zip(sides, plans, strict=True):
            count, rows = side.counts[0], np.floor(shares.reshape(-1, side.starts[1]))
            strategies.append(np.zeros((len(rows), len(side.holdings)), np.float32))
            strategies[-1][:, side.places[:count]] = rows[:, :count]
        return strategies

    def _current(self, factors: tuple[float, float, float], boards: Boards) -> SeatStrategies:
        sides, regrets, plans = self._tables[boards]
        return sides, [StrategyTable(regrets[seat], True, plans[seat], *factors) for seat in (0, 1)]

    def _average(self, boards: Boards) -> SeatStrategies:
        sides, _, plans = self._tables[boards]
        return sides, [StrategyTable(own, True) for own in plans]

    def _take_strategy(self, boards: Boards) -> tuple[Sequence[SeatHands], list[Floats]]:
        (sides, regrets, plans), tree = self._tables.pop(boards), self._walk.tree
        part = tree.rounds[boards.round]
        for seat, side in enumerate(sides):
            own = part.first + np.flatnonzero(tree.flat.kind[part.first : part.last] == seat)
            _to_shares(plans[seat], regrets[seat], side.starts, tree.flat.children[own])
        return sides, plans

    def _seat_table(
        self, seat: int, batches: list[Boards], sides: list[SeatHands], shares: list[Floats]
    ) -> SeatTable:
        game, tree = self.game, self._walk.tree
        decisions, holdings = tree.decisions_of(seat), game.ranges[seat].holdings
        first_rows = np.array([part.first_rows[seat] for part in tree.rounds])
        rows = tree.rows(decisions, game.actions) - first_rows[tree.round[decisions], None]
        widths = np.concatenate([np.diff(side.starts) for side in sides])
        heights = [tree.rounds[one.round].rows[seat] for one in batches for _ in one.cards]
        columns = np.full((len(widths), len(holdings)), -1, np.int16)
        by_board = (
            side.places[start : start + count]
            for side in sides
            for start, count in zip(side.starts, side.counts, strict=False)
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


def equity(game: SpotGame, spread: Mapper = map) -> list[float]:
    """By seat, its share of the pot if nobody bets."""
    checks = RangeSolver(SpotGame(game.spot.without_bets()), VARIANTS["cfr"], spread)
    checks.prepare(unreported)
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
