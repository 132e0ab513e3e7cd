"""Sets of cards as bit masks. A card is `16 * suit + rank`, with 0 for a two and 12 for an ace."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from numba import int64
from numba.extending import intrinsic

from games.common.compiling import kernel
from games.game import Indices
from games.poker.spelling import RANK_NAMES, SUIT_NAMES

ALL_RANKS = 0x1FFF


def deck_of(ranks: int, suits: int) -> list[int]:
    """The highest ranks. Up to three end at the king, as in Leduc."""
    end = 12 if ranks <= 3 else 13
    return [16 * suit + rank for suit in range(suits) for rank in range(end - ranks, end)]


def mask_of(cards: Iterable[int]) -> int:
    return sum(1 << card for card in cards)


def cards_in(mask: int) -> list[int]:
    return [card for card in range(64) if mask >> card & 1]


def subsets(cards: Iterable[int], size: int) -> Indices:
    """Sorted masks."""
    chosen = combinations([1 << card for card in cards], size)
    return np.sort(np.fromiter(map(sum, chosen), np.int64))


def card_name(card: int) -> str:
    return RANK_NAMES[card & 15] + SUIT_NAMES[card >> 4]


def card_names(mask: int) -> str:
    """Highest first, as in AsKd."""
    return "".join(map(card_name, sorted(cards_in(mask), key=lambda card: -(card & 15))))


@intrinsic
def _population(_typing: Any, _bits: Any) -> Any:
    return int64(int64), lambda _context, builder, _signature, arguments: builder.ctpop(*arguments)


@kernel
def count(mask: int) -> int:
    return _population(mask)


@kernel
def lowest(mask: int) -> int:
    return count((mask & -mask) - 1)


@kernel
def highest(mask: int, wanted: int) -> int:
    """With only so many of its bits."""
    while count(mask) > wanted:
        mask &= mask - 1
    return mask


@kernel
def card_pair(holding: int) -> tuple[int, int]:
    """Its two cards, or its one card twice."""
    return lowest(holding), lowest(holding & holding - 1 or holding)


@kernel
def ranks_in(mask: int, suit: int) -> int:
    return (mask >> 16 * suit) & ALL_RANKS


@kernel
def ranks_of(mask: int) -> int:
    """A bit for each rank that is there in any suit."""
    return (mask | mask >> 16 | mask >> 32 | mask >> 48) & ALL_RANKS


@kernel
def ace_low_too(ranks: int) -> int:
    """For straights, with the ace also below the two."""
    return ranks << 1 | ranks >> 12


@kernel
def suit_order(first: int, second: int, third: int, fourth: int) -> tuple[int, int, int, int]:
    """The suits, sorted by their ranks in each group of cards in turn.

    Deals that differ only by the names of the suits are equal once put in this order. Later
    groups only break ties, so dealing them never changes what the earlier ones become.
    """
    a = _signature(first, second, third, fourth, 0)
    b = _signature(first, second, third, fourth, 1)
    c = _signature(first, second, third, fourth, 2)
    d = _signature(first, second, third, fourth, 3)
    a, b, c, d = max(a, b), min(a, b), max(c, d), min(c, d)
    a, c, b, d = max(a, c), min(a, c), max(b, d), min(b, d)
    return 3 - (a & 3), 3 - (max(b, c) & 3), 3 - (min(b, c) & 3), 3 - (d & 3)


@kernel
def in_order(mask: int, order: tuple[int, int, int, int]) -> int:
    low = ranks_in(mask, order[0]) | ranks_in(mask, order[1]) << 16
    return low | ranks_in(mask, order[2]) << 32 | ranks_in(mask, order[3]) << 48


@kernel
def canonical(mask: int) -> int:
    return in_order(mask, suit_order(mask, 0, 0, 0))


@kernel
def _signature(first: int, second: int, third: int, fourth: int, suit: int) -> int:
    early = ranks_in(first, suit) << 41 | ranks_in(second, suit) << 28
    return early | ranks_in(third, suit) << 15 | ranks_in(fourth, suit) << 2 | 3 - suit


@kernel
def add_cards(held: int, wanted: int, deck: Indices, used: int, seed: int) -> tuple[int, int]:
    """`held` with `wanted` more cards that are not `used`, and the next seed (SplitMix64)."""
    state = np.uint64(seed)
    while wanted:
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        card = 1 << deck[np.int64(bits >> np.uint64(32)) * len(deck) >> 32]
        if not card & (used | held):
            held |= card
            wanted -= 1
    return held, int(np.int64(state))


@kernel
def runouts(board: int, used: int, missing: int, deck: Indices, limit: int, seed: int) -> Indices:
    """`limit` ways to complete a board, or all of them if those are fewer and at most two cards."""
    left = len(deck) - count(used)
    ways = (1, left, left * (left - 1) // 2, limit + 1)[min(missing, 3)]
    boards, found = np.full(min(ways, limit), board), 0
    if ways > limit:
        for index in range(limit):
            boards[index], seed = add_cards(board, missing, deck, used, seed)
    elif missing:
        for first in range(len(deck)):
            for second in range(first + missing - 1, len(deck) if missing == 2 else first + 1):
                cards = 1 << deck[first] | 1 << deck[second]
                if not cards & used:
                    boards[found] |= cards
                    found += 1
    return boards


def canonical_boards(deck: Indices, size: int) -> tuple[Indices, Indices]:
    """One board for each way to deal `size` cards up to suits, sorted, and its ordered deals."""
    boards, deals = np.zeros(1, np.int64), np.ones(1, np.int64)
    for _ in range(size):
        parent, card = np.nonzero(boards[:, None] >> deck & 1 == 0)
        grown = boards[parent] | 1 << deck[card]
        _make_canonical(grown)
        boards, kind = np.unique(grown, return_inverse=True)
        deals = np.bincount(kind, deals[parent]).astype(np.int64)
    return boards, deals


@kernel
def _make_canonical(masks: Indices) -> None:
    for row in range(len(masks)):
        masks[row] = canonical(masks[row])
