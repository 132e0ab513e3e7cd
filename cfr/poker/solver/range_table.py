"""A solved strategy, as a table for each seat by board, action and holding.

docs/solving.md has its format. Probabilities are stored as shares of `WHOLE`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfr.poker.range_policy import RangePolicy
from games.common.errors import UsageError
from games.game import Doubles, Floats, Indices, Keys
from games.keys import KeyIndex
from games.poker.table import PokerTable

WHOLE = 65_535
Tensors = Mapping[str, NDArray[Any]]


class SeatTable(NamedTuple):
    """Of D decisions, B boards and H holdings."""

    decisions: Keys  # [D, K]
    rows: Indices  # [D, A] an action's row on a board, or -1
    boards: Keys  # [B, ...]
    starts: Indices  # [B] in `shares`
    widths: Indices  # [B] of a row
    holdings: Indices  # [H] sorted
    columns: NDArray[np.int16]  # [B, H] or -1
    shares: NDArray[np.uint16]


class RangeTable(RangePolicy):
    is_quick = True

    def __init__(self, game: PokerTable, name: str, iteration: int, tensors: Tensors) -> None:
        super().__init__(game, name, iteration)
        self._tables = [
            SeatTable(*(tensors[f"{seat}.{field}"] for field in SeatTable._fields))
            for seat in range(game.players)
        ]
        self._decisions = [KeyIndex(table.decisions) for table in self._tables]
        self._boards = [KeyIndex(table.boards) for table in self._tables]

    def at_keys(self, keys: Keys) -> Doubles:
        shares, seats = np.empty((len(keys), self.game.actions)), self.game.seats(keys)
        for seat in np.unique(seats).tolist():
            decisions, hands = self.game.split(keys[seats == seat])
            rows, (first, width) = self._rows(seat, decisions), self._find(seat, hands)
            places = first[:, None] + rows.clip(0) * width[:, None]
            shares[seats == seat] = self._tables[seat].shares[places] * (rows >= 0)
        return shares / shares.sum(axis=1, keepdims=True)

    def at_legal(self, decisions: Keys, hands: Indices) -> Floats:
        seat = int(self.game.seats(decisions)[0])
        rows, (first, width) = self._rows(seat, decisions), self._find(seat, hands)
        shares = np.zeros((*rows.shape, len(hands)), np.float32)
        shares[rows >= 0] = self._tables[seat].shares[first + rows[rows >= 0, None] * width]
        return np.divide(shares, shares.sum(axis=1, keepdims=True), out=shares)[rows >= 0]

    def _rows(self, seat: int, decisions: Keys) -> Indices:
        return self._tables[seat].rows[_found(self._decisions[seat].rows(decisions))]

    def _find(self, seat: int, hands: Indices) -> tuple[Indices, Indices]:
        """Where each hand's first row is, and how far apart its rows are."""
        table, (boards, holdings) = self._tables[seat], self.game.boards_and_holdings(hands)
        board = _found(self._boards[seat].rows(boards))
        place = np.searchsorted(table.holdings[:-1], holdings)
        columns = np.where(table.holdings[place] == holdings, table.columns[board, place], -1)
        return table.starts[board] + _found(columns), table.widths[board]


def as_tensors(tables: Sequence[SeatTable]) -> Tensors:
    by_seat = enumerate(table._asdict() for table in tables)
    return {f"{seat}.{field}": value for seat, table in by_seat for field, value in table.items()}


def _found(places: Indices) -> Indices:
    if (places < 0).any():
        raise UsageError("this solution lacks an information set: it is outside the solved ranges")
    return places
