"""CFR on the public tree of heads-up poker, for both ranges at once, with alternating updates."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfr.policies.range_table import WHOLE, SeatTable
from cfr.solvers.variants import VARIANTS, Variant
from games.compiling import kernel
from games.game import Floats, Indices, Report, unreported
from games.lanes import LANES, aligned, if_greater, load, splat, store
from games.poker.public.all_in import AllIns
from games.poker.public.boards import BYTES_A_HAND, Boards, Side, usual_hands
from games.poker.public.passes import LEARNED, Play
from games.poker.public.walk import Mapper, RangeWalk, Responses, Seated
from games.poker.spot.game import SpotGame
from games.poker.table import PokerTable

_HANDS_A_BATCH = 100_000


class Size(NamedTuple):
    decisions: int  # in the betting, which is the same on every board
    boards: list[int]  # by round, up to suits
    bytes: list[int]  # by round
    is_listed: bool  # if not, these are lower bounds


class _Tables(NamedTuple):
    """Of a batch of boards, by seat."""

    sides: Sequence[Side]
    regrets: list[Floats]
    plans: list[Floats]  # weighted sums of the reach after each action


class RangeSolver:
    """Look at its `size`, then `prepare` it, and `iterate` until its `responses` will do."""

    def __init__(self, game: PokerTable, variant: Variant, spread: Mapper = map) -> None:
        self.iteration, self.game, self._variant, self._spread = 0, game, variant, spread
        self._all_ins = AllIns.if_all(game)
        self._walk = RangeWalk(game, _HANDS_A_BATCH, self._all_ins)
        self._tables: dict[Boards, _Tables] = {}
        self._responses: Responses | None = None

    def size(self, most_bytes: float) -> Size:
        """Boards that surely need more than `most_bytes` are not listed."""
        game, walk = self.game, self._walk
        a_board = [
            sum(
                (8 * span.rows[seat] + BYTES_A_HAND) * (usual_hands(game, seat, round_) + LANES / 2)
                for seat in (0, 1)
            )
            for round_, span in enumerate(game.tree.rounds[: walk.last_round + 1])
        ]
        is_listed = bool(np.dot(a_board, walk.fewest_boards()) <= most_bytes)
        boards = walk.boards if is_listed else list(map(math.ceil, walk.fewest_boards()))
        in_bytes = [round(each * count) for each, count in zip(a_board, boards, strict=True)]
        return Size(len(game.tree.decisions), boards, in_bytes, is_listed)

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
        self._tables = dict(zip(batches, self._spread(self._new_tables, batches), strict=True))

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
        sides, shares = zip(*self._spread(self._take_shares, batches), strict=True)
        return [
            self._seat_table(
                seat, batches, [own[seat] for own in sides], [own[seat] for own in shares]
            )
            for seat in (0, 1)
        ]

    def _new_tables(self, boards: Boards) -> _Tables:
        sides, rows = boards.sides(), self.game.tree.rounds[boards.round].rows
        tables = [aligned(rows[seat] * sides[seat].starts[-1]) for seat in (0, 1, 0, 1)]
        for table in tables:
            table.fill(0)
        return _Tables(sides, tables[:2], tables[2:])

    def _current(self, factors: tuple[float, float, float], boards: Boards) -> Seated:
        sides, regrets, plans = self._tables[boards]
        return sides, [Play(regrets[seat], True, plans[seat], *factors) for seat in (0, 1)]

    def _average(self, boards: Boards) -> Seated:
        sides, _, plans = self._tables[boards]
        return sides, [Play(own, True) for own in plans]

    def _take_shares(self, boards: Boards) -> tuple[Sequence[Side], list[NDArray[np.uint16]]]:
        (sides, regrets, plans), tree = self._tables.pop(boards), self.game.tree
        span, shares = tree.rounds[boards.round], []
        for seat, side in enumerate(sides):
            own = span.first + np.flatnonzero(tree.links.kind[span.first : span.last] == seat)
            shares.append(
                _shares(plans[seat], regrets[seat], side.starts, tree.links.children[own])
            )
        return sides, shares

    def _seat_table(
        self, seat: int, batches: list[Boards], sides: list[Side], shares: list[NDArray[np.uint16]]
    ) -> SeatTable:
        game, tree = self.game, self.game.tree
        decisions, holdings = tree.decisions_of(seat), game.ranges[seat].holdings
        first_rows = np.array([span.first_rows[seat] for span in tree.rounds])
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
            shares=np.concatenate(shares),
        )


def equity(game: SpotGame, spread: Mapper = map) -> list[float]:
    """By seat, its share of the pot if nobody bets."""
    checks = RangeSolver(SpotGame(game.spot.without_bets()), VARIANTS["cfr"], spread)
    checks.prepare(unreported)
    return [0.5 + value / game.starting_pot for value in checks.responses().played]


@kernel
def _shares(
    plans: Floats, regrets: Floats, starts: Indices, actions: Indices
) -> NDArray[np.uint16]:
    """A hand that its own play never brought to a decision plays there as its regrets say."""
    shares, first = np.empty(len(plans), np.uint16), 0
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
                    store(plans, at, if_greater(planned, zero, load(plans, at) / planned, current))
            first += count * width
    for at in range(len(plans)):
        shares[at] = plans[at] * np.float32(WHOLE) + np.float32(0.5)
    return shares
