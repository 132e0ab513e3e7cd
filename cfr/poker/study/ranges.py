"""Every seat's range at a point of a real hand, and the cards that ranges take from each other."""

from typing import NamedTuple

import numpy as np

from cfr.poker.real_player import RealPlayer
from games.game import Doubles, Indices
from games.poker.engine.hand_rank import sweep
from games.poker.public.symmetry import Range
from games.poker.real.hand import Board, RealHand
from games.poker.table import PokerTable


class TableRanges(NamedTuple):
    real: RealHand
    board: Board
    ranges: list[Range]  # by seat, over the game's own holdings, scaled so that the most is 1
    peaks: list[float]  # what that 1 stands for
    strays: list[int]  # seats whose strategy never leads here, and which keep an earlier range

    def room_for(self, seat: int) -> Doubles:
        """[H] the chance that the others' ranges leave each of its holdings in the deck.

        With several others, it overlooks the cards that they take from each other.
        """
        holdings = self.ranges[seat].holdings
        others = self.ranges[:seat] + self.ranges[seat + 1 :]
        return np.prod([_apart(holdings, other) for other in others], axis=0)


def table_at(
    game: PokerTable, player: RealPlayer, real: RealHand, board: Board, hole: int = 0
) -> TableRanges:
    """`hole` is the acting seat's cards, if they are known."""
    ranges, peaks, strays = [], [], []
    for seat, (holdings, dealt) in enumerate(game.ranges):
        free = holdings & hole * (seat != real.seat) == 0
        for then in (real, *real.earlier[::-1]):
            weights = dealt * player.reach(then, seat, board[: then.round])
            weights *= holdings & sum(board) == 0
            if weights[free].any():
                break
        peaks.append(float(weights.max()) or 1)
        ranges.append(Range(holdings, weights / peaks[-1]))
        strays += [seat] * (then is not real)
    return TableRanges(real, board, ranges, peaks, strays)


def _apart(own: Indices, other: Range) -> Doubles:
    """The share of a range that has no card in common with each of `own`."""
    holdings, total = np.union1d(own, other.holdings), other.weights.sum()
    weights = np.zeros(len(holdings))
    weights[np.searchsorted(holdings, other.holdings)] = other.weights
    met, _ = sweep(holdings, np.arange(len(holdings)), np.zeros_like(holdings), weights)
    return np.where(met > 1e-9 * total, met, 0)[np.searchsorted(holdings, own)] / total
