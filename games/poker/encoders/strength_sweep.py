"""Every holding against one weighted range, in linear time, for the table of strengths.

Stored networks rest on that table's bytes, so this keeps its own 64-bit sums, apart from the
public tree's sweep.
"""

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.engine.cards import card_pair


@kernel
def against_range(
    own: Indices, own_ranks: Indices, others: Indices, other_ranks: Indices, reach: Floats
) -> tuple[Floats, Floats]:
    """For each own holding: the reach that it can meet, and what it beats less what beats it.

    Both sides are in the order of `sorted_holdings`. Sums by card take out the holdings that share
    a card with ours. The same holding goes out twice, once for each card, and is put back.
    """
    met, net = np.empty(len(own), np.float32), np.zeros(len(own), np.float32)
    by_card, total = np.zeros(64), 0.0
    for sign in (1, -1):
        by_card[:], total = 0, 0.0
        other = 0 if sign > 0 else len(others) - 1
        for step in range(len(own)):
            index = step if sign > 0 else len(own) - 1 - step
            while 0 <= other < len(others) and sign * (own_ranks[index] - other_ranks[other]) > 0:
                total += _add(by_card, others[other], reach[other])
                other += sign
            first, second = card_pair(own[index])
            net[index] += sign * (total - by_card[first] - by_card[second])
    while other >= 0:
        total += _add(by_card, others[other], reach[other])
        other -= 1
    other = 0
    for index, holding in enumerate(own):
        place = own_ranks[index], holding
        while other < len(others) and (other_ranks[other], others[other]) < place:
            other += 1
        same = reach[other] if other < len(others) and others[other] == holding else 0.0
        first, second = card_pair(holding)
        met[index] = max(0.0, total - by_card[first] - by_card[second] + same)
    return met, net


@kernel
def _add(by_card: Doubles, holding: int, reach: float) -> float:
    first, second = card_pair(holding)
    by_card[first] += reach
    if second != first:
        by_card[second] += reach
    return reach
