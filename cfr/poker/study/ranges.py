"""Every seat's range at a point of a real hand, and the cards that ranges take from each other."""

from typing import NamedTuple

import numpy as np

from cfr.poker.real_player import RealPlayer
from games.common.compiling import kernel
from games.game import Doubles, Indices
from games.poker.engine.cards import card_pair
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
        return np.prod([_apart(holdings, *other) / other.weights.sum() for other in others], axis=0)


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


@kernel
def _apart(own: Indices, holdings: Indices, weights: Doubles) -> Doubles:
    """The weight of the holdings that share no card with each of `own`."""
    by_card, total = np.zeros(64), weights.sum()
    for place, holding in enumerate(holdings):
        low, high = card_pair(holding)
        by_card[low] += weights[place]
        by_card[high] += weights[place] * (high != low)
    apart = np.empty(len(own))
    for row, holding in enumerate(own):
        (low, high), place = card_pair(holding), np.searchsorted(holdings[:-1], holding)
        same = weights[place] * (holdings[place] == holding)  # it goes out with both cards
        left = total - by_card[low] - by_card[high] + same if high != low else total - by_card[low]
        apart[row] = left if left > 1e-9 * total else 0
    return apart
