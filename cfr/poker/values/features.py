"""What a value network sees of a hand. Nearly all of it is taken against the other seat's range.

Up to 16 pairs of ranges are described at once, one in each lane. A reach has a row for each kind
of hand, with the weight of one such hand, and then a row of zeros. Its hands add up to one.
The features are part of the format of a file of value networks.
"""

from typing import NamedTuple

import numpy as np

from cfr.poker.values.matchup import INDEX_BITS, NO_HAND, Side
from cfr.poker.values.products import STRIP, get, multiply, positive, put, within
from games.common.compiling import kernel
from games.common.lanes import LANES, Lanes, aligned, multiply_add, padded, splat
from games.game import Floats, Indices

# A hand's equity on each run-out is described by how far it gets above each of these, on average.
_KNOTS = (0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.88, 0.94, 0.98)
_STRONG = 0.8
_TILTS = 4  # of the other's range, towards its strong or its weak hands
_TRAITS = 3  # of the own range on a run-out: its equity, its strong hands and its weak ones
# A kind's sums over run-outs: after the knots', the reach met and won, and three for each trait.
_MET = len(_KNOTS)
_WON, _BY_TRAIT = _MET + 1, _MET + 2
_SUMS = _BY_TRAIT + 3 * _TRAITS
# Where each group of features starts.
_PLAIN, _OF_CARDS = 0, 5
_OF_TILTS = _OF_CARDS + 4
_OF_KNOTS = _OF_TILTS + 2 * _TILTS
_OF_TRAITS = _OF_KNOTS + len(_KNOTS)
FEATURES = _OF_TRAITS + 3 * _TRAITS
_RUNOUTS_A_PASS = 7
_TINY = 1e-8  # of a range, below which the sums by card are only rounding
_HARDLY = 1e-5  # of a tilted range: a hand that blocks all the rest is neither ahead nor behind
_PLACE = (1 << INDEX_BITS) - 1
_CARDS = 64


class Described(NamedTuple):
    """Rows of lanes, for K kinds of hand."""

    features: Floats  # [K filled up to whole lanes, FEATURES]
    equity: Floats  # [K]
    met: Floats  # [K] the share of the other's range that has no card of the hand


@kernel
def describe(own: Side, other: Side, own_reach: Floats, reach: Floats) -> Described:
    kinds = len(own.firsts)
    features = aligned(padded(kinds) * FEATURES * LANES)
    features[kinds * FEATURES * LANES :] = 0
    equity, met = equities(own, other, reach)
    now = rows_for(kinds)
    _sweep(own, other, 0, reach, now, rows_for(kinds), 1)
    for kind in range(kinds):
        at, (first, second) = kind * FEATURES, own.cards[own.firsts[kind]]
        put(features, at + _PLAIN, splat(1))
        put(features, at + _PLAIN + 1, _centred(get(equity, kind)))
        put(features, at + _PLAIN + 2, _centred(_ratio(get(now, kind), get(met, kind))))
        put(features, at + _PLAIN + 3, splat(4) * (get(met, kind) - splat(0.9)))
        put(features, at + _OF_CARDS, splat(max(first & 15, second & 15) / 6 - 1))
        put(features, at + _OF_CARDS + 1, splat(min(first & 15, second & 15) / 6 - 1))
        put(features, at + _OF_CARDS + 2, splat(first & 15 == second & 15))
        put(features, at + _OF_CARDS + 3, splat(first >> 4 == second >> 4))
    _against_tilts(own, other, reach, equities(other, own, own_reach)[0], met, features)
    _over_runouts(own, other, own_reach, reach, equity, features)
    return Described(features, equity, met)


@kernel
def equities(own: Side, other: Side, reach: Floats) -> tuple[Floats, Floats]:
    """Each kind's equity, and the reach that it meets."""
    kinds = len(own.firsts)
    equity, met, by_card = rows_for(kinds), rows_for(kinds), _zeros(_CARDS)
    multiply(own.wins, reach, equity)
    total = splat(0)
    for hand in range(len(other.kind_of)):
        total += _count_in(other, hand, reach, by_card)
    for kind in range(kinds):
        apart = positive(_apart(own, kind, total, by_card) + get(reach, own.same[kind]))
        put(met, kind, apart)
        put(equity, kind, _ratio((get(equity, kind) + apart) * splat(0.5), apart))
    return equity, met


@kernel
def rows_for(kinds: int) -> Floats:
    return aligned((kinds + STRIP) * LANES)


@kernel
def _against_tilts(
    own: Side, other: Side, reach: Floats, theirs: Floats, met: Floats, features: Floats
) -> None:
    """How a hand fares against a part of the range, and how much of that part it blocks."""
    tilted = _zeros(len(other.firsts) + 1)
    for tilt in range(_TILTS):
        total = splat(1e-30)
        for kind in range(len(other.firsts)):
            weight = within(get(theirs, kind) if tilt else splat(1) - get(theirs, kind), 0.2, 1)
            for _ in range((2, 1, 3, 4)[tilt]):
                weight = weight * weight
            put(tilted, kind, weight * get(reach, kind))
            total += get(tilted, kind) * splat(other.sizes[kind])
        for kind in range(len(other.firsts)):
            put(tilted, kind, get(tilted, kind) / total)
        equity, part_met = equities(own, other, tilted)
        for kind in range(len(own.firsts)):
            at = kind * FEATURES + _OF_TILTS + 2 * tilt
            trust = get(part_met, kind) / (get(part_met, kind) + splat(_HARDLY))
            put(features, at, trust * _centred(get(equity, kind)))
            put(features, at + 1, splat(4) * (get(part_met, kind) - get(met, kind)))


@kernel
def _over_runouts(
    own: Side, other: Side, own_reach: Floats, reach: Floats, equity: Floats, features: Floats
) -> None:
    """A run-out counts by the reach that the hand meets there."""
    kinds, boards = len(own.firsts), len(own.by_rank)
    won, met = rows_for(kinds * _RUNOUTS_A_PASS), rows_for(kinds * _RUNOUTS_A_PASS)
    traits, sums = rows_for(_RUNOUTS_A_PASS * _TRAITS), _zeros(kinds * _SUMS)
    for first in range(1, boards, _RUNOUTS_A_PASS):
        count = min(_RUNOUTS_A_PASS, boards - first)
        for turn in range(count):
            own_won, own_met = won[turn * LANES :], met[turn * LANES :]
            _sweep(own, other, first + turn, reach, own_won, own_met, _RUNOUTS_A_PASS)
            _find_traits(own, own_reach, own_won, own_met, traits[turn * _TRAITS * LANES :])
        _add_runouts(kinds, count, won, met, traits, sums)

    for kind in range(kinds):
        at, start = kind * FEATURES, kind * _SUMS
        scale = splat(1) / (get(sums, start + _MET) + splat(_TINY * boards))
        for place, knot in enumerate(_KNOTS):
            above = within(get(sums, start + place) * scale * splat(1 / (1 - knot)), 0, 1)
            put(features, at + _OF_KNOTS + place, above + above)
        mean = get(sums, start + _WON) * scale
        strong = get(sums, start + 5) * scale
        put(features, at + _PLAIN + 4, within(splat(10) * (get(equity, kind) - mean), -2, 2))
        for trait in range(_TRAITS):
            row, to = start + _BY_TRAIT + 3 * trait, at + _OF_TRAITS + 3 * trait
            usual = get(sums, row) * scale
            # Does the hand hit the cards on which its range has more of the trait?
            with_equity = get(sums, row + 1) * scale - mean * usual
            with_strength = get(sums, row + 2) * scale - strong * usual
            put(features, to, usual + usual)
            put(features, to + 1, within(splat(40) * with_equity, -4, 4))
            put(features, to + 2, within(splat(40 / (1 - _STRONG)) * with_strength, -4, 4))


@kernel
def _sweep(
    own: Side, other: Side, board: int, reach: Floats, won: Floats, met: Floats, step: int
) -> None:
    """On one board, the reach that each kind beats, with half of its ties, and that it meets."""
    mine, theirs = own.firsts_by_rank[board], other.by_rank[board]
    by_card, total, passed = _zeros(_CARDS), splat(0), 0
    alive, place = np.searchsorted(mine, NO_HAND << INDEX_BITS), 0
    while place < alive:
        first, least, most = place, mine[place] & ~_PLACE, mine[place] | _PLACE
        total, passed = _count_up_to(other, theirs, least - 1, total, passed, reach, by_card)
        while mine[place] <= most:
            kind = mine[place] & _PLACE
            put(won, kind * step, _apart(own, kind, total, by_card))
            place += 1
        total, passed = _count_up_to(other, theirs, most, total, passed, reach, by_card)
        for tied in range(first, place):
            kind = mine[tied] & _PLACE
            up_to = _apart(own, kind, total, by_card) + get(reach, own.same[kind])
            put(won, kind * step, (get(won, kind * step) + up_to) * splat(0.5))
    last = (NO_HAND << INDEX_BITS) - 1
    total, passed = _count_up_to(other, theirs, last, total, passed, reach, by_card)
    for place in range(alive):
        kind = mine[place] & _PLACE
        # The same hand went out twice, once for each card.
        put(met, kind * step, _apart(own, kind, total, by_card) + get(reach, own.same[kind]))
    for place in range(alive, len(mine) - 1):
        put(won, (mine[place] & _PLACE) * step, splat(0))
        put(met, (mine[place] & _PLACE) * step, splat(0))


@kernel
def _count_up_to(
    side: Side, ranked: Indices, most: int, total: Lanes, done: int, reach: Floats, by_card: Floats
) -> tuple[Lanes, int]:
    while ranked[done] <= most:
        total += _count_in(side, ranked[done] & _PLACE, reach, by_card)
        done += 1
    return total, done


@kernel
def _find_traits(own: Side, own_reach: Floats, won: Floats, met: Floats, traits: Floats) -> None:
    total, ahead, strong, weak = splat(_TINY), splat(0), splat(0), splat(0)
    for kind in range(len(own.firsts)):
        weight = get(own_reach, kind) * splat(own.sizes[kind])
        wins = weight * get(won, kind * _RUNOUTS_A_PASS)
        meets = weight * get(met, kind * _RUNOUTS_A_PASS)
        total, ahead = total + meets, ahead + wins
        strong += positive(multiply_add(meets, splat(-_STRONG), wins))
        weak += positive(meets * splat(1 - _STRONG) - wins)
    put(traits, 0, ahead / total - splat(0.5))
    put(traits, 1, strong / total * splat(1 / (1 - _STRONG)))
    put(traits, 2, weak / total * splat(1 / (1 - _STRONG)))


@kernel
def _add_runouts(
    kinds: int, count: int, won: Floats, met: Floats, traits: Floats, sums: Floats
) -> None:
    for kind in range(kinds):
        first, start = kind * _RUNOUTS_A_PASS, kind * _SUMS
        for place in range(0, len(_KNOTS), 3):
            a, b, c = (
                get(sums, start + place),
                get(sums, start + place + 1),
                get(sums, start + place + 2),
            )
            low, middle = splat(-_KNOTS[place]), splat(-_KNOTS[place + 1])
            high = splat(-_KNOTS[place + 2])
            for row in range(first, first + count):
                wins, meets = get(won, row), get(met, row)
                a += positive(multiply_add(meets, low, wins))
                b += positive(multiply_add(meets, middle, wins))
                c += positive(multiply_add(meets, high, wins))
            put(sums, start + place, a)
            put(sums, start + place + 1, b)
            put(sums, start + place + 2, c)
        a, b = get(sums, start + _MET), get(sums, start + _WON)
        for row in range(first, first + count):
            a, b = a + get(met, row), b + get(won, row)
        put(sums, start + _MET, a)
        put(sums, start + _WON, b)
        for trait in range(_TRAITS):
            at = start + _BY_TRAIT + 3 * trait
            a, b, c = get(sums, at), get(sums, at + 1), get(sums, at + 2)
            for turn in range(count):
                wins, meets = get(won, first + turn), get(met, first + turn)
                level = get(traits, turn * _TRAITS + trait)
                a, b = multiply_add(meets, level, a), multiply_add(wins, level, b)
                c = multiply_add(positive(multiply_add(meets, splat(-_STRONG), wins)), level, c)
            put(sums, at, a)
            put(sums, at + 1, b)
            put(sums, at + 2, c)


@kernel
def _count_in(side: Side, hand: int, reach: Floats, by_card: Floats) -> Lanes:
    hand_ = np.uint64(hand)
    weight = get(reach, side.kind_of[hand_])
    first, second = side.cards[hand_, 0], side.cards[hand_, 1]
    put(by_card, first, get(by_card, first) + weight)
    put(by_card, second, get(by_card, second) + weight)
    return weight


@kernel
def _apart(side: Side, kind: int, total: Lanes, by_card: Floats) -> Lanes:
    hand = np.uint64(side.firsts[np.uint64(kind)])
    return total - get(by_card, side.cards[hand, 0]) - get(by_card, side.cards[hand, 1])


@kernel
def _ratio(won: Lanes, met: Lanes) -> Lanes:
    """A half, where nothing is met."""
    return within((won + splat(_TINY / 2)) / (met + splat(_TINY)), 0, 1)


@kernel
def _centred(share: Lanes) -> Lanes:
    return share + share - splat(1)


@kernel
def _zeros(rows: int) -> Floats:
    zeros = aligned(rows * LANES)
    zeros[:] = 0
    return zeros
