"""What every holding is worth at folds and showdowns against a range, in time linear in the hands.

Sums of reach by card take out the holdings that share a card with ours. Many ends are swept at
once, one in each lane, so their reaches are turned on the way in and their values on the way out.
"""

from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.common.lanes import LANES, Lanes, aligned, load_double, padded, splat, store, transpose
from games.game import Floats, Indices
from games.poker.engine.cards import card_pair
from games.poker.public.tree import FlatTree, TreePart

_CARDS = 64
_NOTHING, _TOTAL = _CARDS - 2, _CARDS - 1  # rows among the sums by card, which no card has
# Each sum by card waits for the one before, and a second set of lanes is free in that time.
_ENDS = 2 * LANES
_RUN = 64
# Of earlier runs of holdings, and of this one. One sum of a thousand would round too much.
Total = tuple[Lanes, Lanes]


class Hands(NamedTuple):
    """A seat's holdings on one board, in the order of `sorted_holdings`."""

    holdings: Indices
    ranks: Indices
    twins: Indices  # for each, the first that differs from it only by suits which play alike


@kernel
def value_ends(
    flat: FlatTree,
    part: TreePart,
    seat: int,
    own: Hands,
    other: Hands,
    reach: Floats,
    values: Floats,
) -> None:
    """Fill the ends' rows of the seat's `values`, given the other seat's `reach`."""
    width, other_width = padded(len(own.ranks)), padded(len(other.ranks))
    arriving, worth = aligned((other_width + 1) * _ENDS), aligned(width * _ENDS)
    by_card, stakes, shares = aligned(_CARDS * _ENDS), aligned(2 * _ENDS), aligned(_ENDS)
    sources, targets = np.empty(_ENDS, np.int64), np.empty(_ENDS, np.int64)
    packed, same = np.arange(0, LANES * _ENDS, _ENDS), _same_holdings(own, other, other_width)
    arrays = arriving, by_card, worth
    _clear(arriving, other_width)
    for start in range(0, len(part.ends), _ENDS):
        count, has_stake, has_share = min(_ENDS, len(part.ends) - start), False, False
        for lane in range(_ENDS):
            end = part.ends[start + min(lane, count - 1)]
            sources[lane] = (flat.source[1 - seat, end] - part.first) * other_width
            targets[lane] = (end - part.first) * width
            stakes[lane], shares[lane] = flat.stake[seat, end], flat.share[seat, end]
            stakes[_ENDS + lane] = flat.skew[seat, end]
            has_stake, has_share = has_stake or stakes[lane] != 0, has_share or shares[lane] != 0
        for lane in range(0, _ENDS, LANES):
            rows = sources[lane:]
            for hand in range(0, other_width, LANES):
                transpose(reach, rows, hand, arriving, packed, hand * _ENDS + lane)

        _clear(worth, len(own.ranks) if has_stake else 0)
        _clear(by_card, 0)
        if has_stake:
            _add_wins(own, other, *arrays)
            _clear(by_card, 0)
        # Without a stake, only the last step of this sweep is of use, which counts the reach in.
        left = _take_losses(own, other, len(own.ranks) if has_stake else 1, *arrays, stakes)
        if has_share:
            _add_shares(own, other, left, same, *arrays, shares)
        for hand in range(len(own.twins)):  # rounding must not tell twins apart
            if own.twins[hand] != hand:
                _put(worth, hand, _get(worth, own.twins[hand]))

        for lane in range(0, count, LANES):
            rows = targets[lane:]
            for hand in range(0, width, LANES):
                transpose(worth, packed, hand * _ENDS + lane, values, rows, hand)


@kernel
def _add_wins(own: Hands, other: Hands, arriving: Floats, by_card: Floats, worth: Floats) -> None:
    total, passed = (_get(by_card, _NOTHING), _get(by_card, _NOTHING)), 0
    for hand in range(len(own.ranks)):
        while passed < len(other.ranks) and other.ranks[passed] < own.ranks[hand]:
            total = _count_in(total, by_card, other.holdings, arriving, passed)
            passed += 1
        _put(worth, hand, _apart(total, by_card, own.holdings[hand]))


@kernel
def _take_losses(
    own: Hands,
    other: Hands,
    hands: int,
    arriving: Floats,
    by_card: Floats,
    worth: Floats,
    stakes: Floats,
) -> int:
    """For the weakest `hands`. Returns how many of the other's holdings are not counted in.

    `stakes` has a second row, of skews.
    """
    total, left = (_get(by_card, _NOTHING), _get(by_card, _NOTHING)), len(other.ranks)
    for hand in range(min(hands, len(own.ranks)) - 1, -1, -1):
        while left and other.ranks[left - 1] > own.ranks[hand]:
            left -= 1
            total = _count_in(total, by_card, other.holdings, arriving, left)
        wins, losses = _get(worth, hand), _apart(total, by_card, own.holdings[hand])
        _put(worth, hand, (wins - losses) * _get(stakes, 0) + (wins + losses) * _get(stakes, 1))
    _put(by_card, _TOTAL, total[0] + total[1])
    return left


@kernel
def _add_shares(
    own: Hands,
    other: Hands,
    left: int,
    same: Indices,
    arriving: Floats,
    by_card: Floats,
    worth: Floats,
    shares: Floats,
) -> None:
    total = _get(by_card, _NOTHING), _get(by_card, _TOTAL)
    for hand in range(left):
        total = _count_in(total, by_card, other.holdings, arriving, hand)
    for hand in range(len(same)):
        # The same holding went out twice, once for each card.
        met = _apart(total, by_card, own.holdings[hand]) + _get(arriving, same[hand])
        _put(worth, hand, _get(worth, hand) + met * _get(shares, 0))


@kernel
def _count_in(
    total: Total, by_card: Floats, holdings: Indices, arriving: Floats, hand: int
) -> Total:
    (first, second), reach = card_pair(holdings[hand]), _get(arriving, hand)
    # Both are read before either is written, so a holding of one card counts once.
    with_first, with_second = _get(by_card, first), _get(by_card, second)
    _put(by_card, first, with_first + reach)
    _put(by_card, second, with_second + reach)
    if (hand + 1) % _RUN:
        return total[0], total[1] + reach
    return total[0] + total[1], reach


@kernel
def _apart(total: Total, by_card: Floats, holding: int) -> Lanes:
    first, second = card_pair(holding)
    return total[0] + total[1] - _get(by_card, first) - _get(by_card, second)


@kernel
def _get(rows: Floats, row: int) -> Lanes:
    return load_double(rows, row * _ENDS)


@kernel
def _put(rows: Floats, row: int, value: Lanes) -> None:
    store(rows, row * _ENDS, value)


@kernel
def _clear(rows: Floats, first: int) -> None:
    for start in range(first * _ENDS, len(rows), LANES):
        store(rows, start, splat(0))


@kernel
def _same_holdings(own: Hands, other: Hands, nowhere: int) -> Indices:
    """Where each own holding's reach is among the other seat's."""
    same, place = np.empty(len(own.ranks), np.int64), 0
    for hand in range(len(same)):
        rank, holding = own.ranks[hand], own.holdings[hand]
        while place < len(other.ranks) and (
            other.ranks[place] < rank
            or (other.ranks[place] == rank and other.holdings[place] < holding)
        ):
            place += 1
        found = place < len(other.ranks) and other.holdings[place] == holding
        same[hand] = place if found else nowhere
    return same
