"""What every holding is worth at folds and showdowns against a range, in time linear in the hands.

Sums of reach by card take out the holdings that share a card with ours. Sixteen ends are swept at
once, one in each lane, so their reaches are turned on the way in and their values on the way out.
"""

from typing import NamedTuple

import numpy as np

from games.compiling import kernel
from games.game import Floats, Indices
from games.lanes import LANES, Lanes, aligned, load, padded, splat, store, transpose
from games.poker.engine.cards import card_pair
from games.poker.public.tree import Links, Span

_CARDS = 64


class Hands(NamedTuple):
    """A seat's holdings on one board, in the order of `sorted_holdings`."""

    holdings: Indices
    ranks: Indices
    twins: Indices  # for each, the first that differs from it only by suits which play alike


@kernel
def value_ends(
    links: Links, span: Span, seat: int, own: Hands, other: Hands, reach: Floats, values: Floats
) -> None:
    """Fill the ends' rows of the seat's `values`, given the other seat's `reach`."""
    width, other_width = padded(len(own.ranks)), padded(len(other.ranks))
    arriving, worth = aligned((other_width + 1) * LANES), aligned(width * LANES)
    by_card, stakes, shares = aligned(_CARDS * LANES), aligned(LANES), aligned(LANES)
    sources, targets = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    packed, same = np.arange(0, LANES * LANES, LANES), _same_holdings(own, other, other_width)
    store(arriving, other_width * LANES, splat(0))
    for start in range(0, len(span.ends), LANES):
        has_stake = has_share = False
        for lane in range(LANES):
            end = span.ends[min(start + lane, len(span.ends) - 1)]
            sources[lane] = (links.source[1 - seat, end] - span.first) * other_width
            targets[lane] = (end - span.first) * width
            stakes[lane], shares[lane] = links.stake[seat, end], links.share[seat, end]
            has_stake, has_share = has_stake or stakes[lane] != 0, has_share or shares[lane] != 0
        for hand in range(0, other_width, LANES):
            transpose(reach, sources, hand, arriving, packed, hand * LANES)

        _clear(worth, len(own.ranks) if has_stake else 0)
        if has_stake:
            _add_wins(own, other, arriving, by_card, worth)
        total, left = _take_losses(own, other, arriving, by_card, load(stakes, 0), worth)
        if has_share:
            for rest in range(left):
                total += _count_in(by_card, other.holdings[rest], load(arriving, rest * LANES))
            for hand in range(len(same)):
                # The same holding went out twice, once for each card.
                met = _apart(total, by_card, own.holdings[hand]) + load(arriving, same[hand])
                store(worth, hand * LANES, load(worth, hand * LANES) + met * load(shares, 0))
        for hand in range(len(own.twins)):  # rounding must not tell twins apart
            if own.twins[hand] != hand:
                store(worth, hand * LANES, load(worth, own.twins[hand] * LANES))

        for hand in range(0, width, LANES):
            transpose(worth, packed, hand * LANES, values, targets, hand)


@kernel
def _add_wins(own: Hands, other: Hands, arriving: Floats, by_card: Floats, worth: Floats) -> None:
    _clear(by_card, 0)
    total, passed = splat(0), 0
    for hand in range(len(own.ranks)):
        while passed < len(other.ranks) and other.ranks[passed] < own.ranks[hand]:
            total += _count_in(by_card, other.holdings[passed], load(arriving, passed * LANES))
            passed += 1
        store(worth, hand * LANES, _apart(total, by_card, own.holdings[hand]))


@kernel
def _take_losses(
    own: Hands, other: Hands, arriving: Floats, by_card: Floats, stakes: Lanes, worth: Floats
) -> tuple[Lanes, int]:
    """Also returns the reach that it counted, and how many weaker holdings it did not."""
    _clear(by_card, 0)
    total, left = splat(0), len(other.ranks)
    for hand in range(len(own.ranks) - 1, -1, -1):
        while left and other.ranks[left - 1] > own.ranks[hand]:
            left -= 1
            total += _count_in(by_card, other.holdings[left], load(arriving, left * LANES))
        net = load(worth, hand * LANES) - _apart(total, by_card, own.holdings[hand])
        store(worth, hand * LANES, net * stakes)
    return total, left


@kernel
def _count_in(by_card: Floats, holding: int, reach: Lanes) -> Lanes:
    first, second = card_pair(holding)
    # Both are read before either is written, so a holding of one card counts once.
    with_first, with_second = load(by_card, first * LANES), load(by_card, second * LANES)
    store(by_card, first * LANES, with_first + reach)
    store(by_card, second * LANES, with_second + reach)
    return reach


@kernel
def _apart(total: Lanes, by_card: Floats, holding: int) -> Lanes:
    first, second = card_pair(holding)
    return total - load(by_card, first * LANES) - load(by_card, second * LANES)


@kernel
def _clear(rows: Floats, first: int) -> None:
    for start in range(first * LANES, len(rows), LANES):
        store(rows, start, splat(0))


@kernel
def _same_holdings(own: Hands, other: Hands, nowhere: int) -> Indices:
    """Where each own holding's reach starts among the other seat's."""
    same, place = np.empty(len(own.ranks), np.int64), 0
    for hand in range(len(same)):
        rank, holding = own.ranks[hand], own.holdings[hand]
        while place < len(other.ranks) and (
            other.ranks[place] < rank
            or (other.ranks[place] == rank and other.holdings[place] < holding)
        ):
            place += 1
        found = place < len(other.ranks) and other.holdings[place] == holding
        same[hand] = (place if found else nowhere) * LANES
    return same
