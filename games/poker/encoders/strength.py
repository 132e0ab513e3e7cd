"""The table of hand strength: a row for each board up to suits, a column for each holding.

Strength is the chance to beat one random opponent now, with ties as half. On a complete board the
channels are the strength against all holdings, the best half and the best 15%; on five cards only
the first is kept, for the table's size. On earlier boards they are the mean final strength (the
equity), its standard deviation (the potential) and the strength now.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.common.compiling import kernel
from games.common.table_cache import cached_table
from games.game import Floats, Indices, Report
from games.poker.engine.cards import (
    canonical,
    canonical_boards,
    card_pair,
    deck_of,
    in_order,
    subsets,
    suit_order,
)
from games.poker.engine.hand_rank import hand_rank, sweep

Bytes = NDArray[np.uint8]
CHANNELS = 3
_RANGES = (1.0, 0.5, 0.15)
_BOARDS_A_STEP = 2048
_COLUMN_BITS = 11


class StrengthTable(NamedTuple):
    columns: Indices  # [64, 64] by a holding's two cards, or its one card twice
    early_boards: Indices  # sorted
    early: Bytes  # [boards, holdings, 3]
    final_boards: Indices
    final: Bytes  # [boards, holdings, 3 or 1]


def load_strength(
    ranks: int, suits: int, hole_cards: int, board_cards: int, report: Report
) -> StrengthTable:
    deck = np.array(deck_of(ranks, suits))
    builder = _StrengthBuilder(deck, subsets(deck.tolist(), hole_cards), board_cards, report)
    name = f"strength1-{ranks}x{suits}-{hole_cards}+{board_cards}"
    final_boards = cached_table(f"{name}-final-boards", lambda: builder.boards(board_cards))
    early_boards = cached_table(f"{name}-early-boards", builder.early_boards)
    final = cached_table(f"{name}-final", lambda: builder.final(final_boards))
    early = cached_table(f"{name}-early", lambda: builder.early(early_boards, final_boards, final))
    return StrengthTable(builder.columns, early_boards, early, final_boards, final)


@kernel
def locate(hole: int, board: int, boards: Indices, columns: Indices) -> tuple[int, int]:
    order = suit_order(board, 0, 0, 0)
    row = np.searchsorted(boards, in_order(board, order))
    return int(row), columns[card_pair(in_order(hole, order))]


@kernel
def decoded(byte: int) -> float:
    return 1 - (byte / 255) ** 2


DECODED = decoded.py_func(np.arange(256))  # type: ignore[attr-defined]


def _encoded(values: Floats) -> Bytes:
    """Steps are finer near 1, where the bets are largest."""
    return np.rint(255 * np.sqrt(np.clip(1 - values, 0, 1))).astype(np.uint8)


class _StrengthBuilder:
    def __init__(self, deck: Indices, holdings: Indices, board_cards: int, report: Report) -> None:
        self._deck = deck
        self._holdings = holdings
        self._board_cards = board_cards
        self._report = report
        self._everyone = np.ones((len(holdings), 1), np.float32)
        self.columns = _columns(holdings)

    def boards(self, size: int) -> Indices:
        return canonical_boards(self._deck, size)[0]

    def early_boards(self) -> Indices:
        return np.sort(np.concatenate([self.boards(size) for size in range(self._board_cards)]))

    def final(self, boards: Indices) -> Bytes:
        ranges = self._everyone if self._board_cards == 5 else self._narrower_ranges()
        table = np.empty((len(boards), *ranges.shape), np.uint8)
        for part in self._parts(len(boards), "hand strength"):
            table[part] = _encoded(_strengths(boards[part], self._holdings, ranges))
        return table

    def early(self, boards: Indices, final_boards: Indices, final: Bytes) -> Bytes:
        table = np.empty((len(boards), len(self._holdings), CHANNELS), np.uint8)
        later_boards, later = final_boards, final
        for size in reversed(range(self._board_cards)):
            rows = np.flatnonzero(np.bitwise_count(boards) == size)
            for part in self._parts(len(rows), "potential"):
                these, known = boards[rows[part]], (self._holdings, self.columns)
                spread = later is table
                moments = _outlook(these, self._deck, *known, later_boards, later, spread)
                now = _strengths(these, self._holdings, self._everyone)
                table[rows[part]] = _encoded(np.concatenate([moments, now], axis=2))
            later_boards, later = boards, table
        return table

    def _narrower_ranges(self) -> Floats:
        """[holdings, 3] who is in each range, by their mean strength over the complete boards."""
        boards, weights = canonical_boards(self._deck, self._board_cards)
        strengths = _strengths(boards, self._holdings, self._everyone)[:, :, 0]
        kind = np.unique(list(map(canonical, self._holdings)), return_inverse=True)[1]
        # Summed over a kind of holding, the canonical boards stand for all boards.
        equity = (np.bincount(kind, weights @ strengths) / np.bincount(kind))[kind]
        least = np.quantile(equity, 1 - np.array(_RANGES), method="lower")
        return (equity[:, None] >= least).astype(np.float32)

    def _parts(self, rows: int, what: str) -> Iterator[slice]:
        for start in range(0, rows, _BOARDS_A_STEP):
            yield slice(start, start + _BOARDS_A_STEP)
            if rows > _BOARDS_A_STEP // 2:
                done = min(1, (start + _BOARDS_A_STEP) / rows)
                self._report(f"building the table of {what}, once on this machine", done)


@kernel
def _columns(holdings: Indices) -> Indices:
    columns = np.zeros((64, 64), np.int64)
    for column, holding in enumerate(holdings):
        columns[card_pair(holding)] = column
    return columns


def _strengths(boards: Indices, holdings: Indices, ranges: Floats) -> Floats:
    """[boards, holdings, ranges], and 0 for a holding that shares a card with the board."""
    ranked = _ranked_columns(boards, holdings)
    ranked.sort(axis=1)  # numpy's sort is several times faster than numba's
    return _strengths_in_order(ranked, holdings, ranges)


@kernel
def _ranked_columns(boards: Indices, holdings: Indices) -> Indices:
    """[boards, holdings] each one's rank above its column, or -1 if the board rules it out."""
    ranked = np.full((len(boards), len(holdings)), -1)
    for row, board in enumerate(boards):
        for column, holding in enumerate(holdings):
            if not holding & board:
                ranked[row, column] = hand_rank(holding | board) << _COLUMN_BITS | column
    return ranked


@kernel
def _strengths_in_order(ranked: Indices, holdings: Indices, ranges: Floats) -> Floats:
    strengths = np.zeros((len(ranked), len(holdings), ranges.shape[1]), np.float32)
    for row in range(len(ranked)):
        possible = ranked[row, np.searchsorted(ranked[row], 0) :]
        order, ranks = possible & (1 << _COLUMN_BITS) - 1, possible >> _COLUMN_BITS
        backwards = order[::-1].copy(), ranks[::-1].copy()
        for channel in range(ranges.shape[1]):
            reach = ranges[:, channel].copy()
            met, beaten = sweep(holdings, order, ranks, reach)
            beating = sweep(holdings, *backwards, reach)[1][::-1]
            for index, column in enumerate(order):
                # Stored networks rest on the table's bytes, and so on a division in 32 bits.
                net = np.float32(beaten[index] - beating[index])
                edge = net / np.float32(met[index]) if met[index] > 0.5 else 0.0
                strengths[row, column, channel] = (1 + edge) / 2
    return strengths


@kernel
def _outlook(
    boards: Indices,
    deck: Indices,
    holdings: Indices,
    columns: Indices,
    later_boards: Indices,
    later: Bytes,
    has_spread: bool,
) -> Floats:
    """[boards, holdings, 2] the mean and deviation of the final strength, over the next card."""
    outlook = np.zeros((len(boards), len(holdings), 2), np.float32)
    by_order = np.full((4, 4, 4, len(holdings)), -1)  # each holding's column, once it is needed
    for row, board in enumerate(boards):
        sums = np.zeros((len(holdings), 3))
        for card in deck:
            if board >> card & 1:
                continue
            grown = board | 1 << card
            order = suit_order(grown, 0, 0, 0)
            source = np.searchsorted(later_boards, in_order(grown, order))
            renamed = by_order[order[0], order[1], order[2]]
            if renamed[0] < 0:
                for index in range(len(holdings)):
                    renamed[index] = columns[card_pair(in_order(holdings[index], order))]
            for index in range(len(holdings)):
                if not holdings[index] & grown:
                    mean = DECODED[later[source, renamed[index], 0]]
                    spread = DECODED[later[source, renamed[index], 1]] if has_spread else 0.0
                    sums[index, 0] += 1
                    sums[index, 1] += mean
                    sums[index, 2] += mean**2 + spread**2
        for index in range(len(holdings)):
            mean, square = sums[index, 1] / max(1, sums[index, 0]), sums[index, 2]
            outlook[row, index, 0] = mean
            outlook[row, index, 1] = np.sqrt(max(0, square / max(1, sums[index, 0]) - mean**2))
    return outlook
