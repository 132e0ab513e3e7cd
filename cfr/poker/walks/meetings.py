"""Two whole ranges on one final board: how often they meet, and who wins."""

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.engine.cards import card_pair


@kernel
def meetings(
    holdings: Indices, order: Indices, ranks: Indices, first: Floats, second: Floats
) -> tuple[float, float, float]:
    """The weight of the pairs that share no card, and of those that `first` wins, and loses.

    `order` and `ranks` are from `sorted_holdings`, and the weights are by holding.
    """
    totals, by_card = np.zeros(2), np.zeros((2, 64))
    counted, met, won, lost = 0, 0.0, 0.0, 0.0
    for place, hand in enumerate(order):
        while ranks[counted] < ranks[place]:
            weaker, counted = order[counted], counted + 1
            _count_in(totals, by_card, holdings[weaker], first[weaker], second[weaker])
        won += first[hand] * _apart(totals, by_card, 1, holdings[hand])
        lost += second[hand] * _apart(totals, by_card, 0, holdings[hand])
    for hand in order[counted:]:
        _count_in(totals, by_card, holdings[hand], first[hand], second[hand])
    for hand in order:
        # The same holding went out twice.
        met += first[hand] * (_apart(totals, by_card, 1, holdings[hand]) + second[hand])
    return met, won, lost


@kernel
def _count_in(totals: Doubles, by_card: Doubles, holding: int, first: float, second: float) -> None:
    low, high = card_pair(holding)
    for seat, weight in enumerate((first, second)):
        totals[seat] += weight
        by_card[seat, low] += weight
        by_card[seat, high] += weight * (high != low)


@kernel
def _apart(totals: Doubles, by_card: Doubles, seat: int, holding: int) -> float:
    low, high = card_pair(holding)
    return totals[seat] - by_card[seat, low] - by_card[seat, high]
