"""Suits that play alike. A symmetry is a row of four suits, as `in_order` takes them."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Indices, Mask
from games.poker.engine.betting import Rules
from games.poker.engine.cards import in_order
from games.poker.engine.hand_rank import sweep
from games.poker.engine.infosets import unpack_cards


class Range(NamedTuple):
    holdings: Indices  # sorted
    weights: Doubles

    @classmethod
    def of(cls, weights: Mapping[int, float]) -> "Range":
        """By holding, in their order."""
        return cls(np.array(list(weights), np.int64), np.array(list(weights.values()), float))

    def only(self, chosen: Indices | Mask) -> "Range":
        return Range(self.holdings[chosen], self.weights[chosen])


def share_apart(own: Indices, other: Range) -> Doubles:
    """The share of a range that has no card in common with each of `own`."""
    holdings, total = np.union1d(own, other.holdings), other.weights.sum()
    weights = np.zeros(len(holdings))
    weights[np.searchsorted(holdings, other.holdings)] = other.weights
    met, _ = sweep(holdings, np.arange(len(holdings)), np.zeros_like(holdings), weights)
    return np.where(met > 1e-9 * total, met, 0)[np.searchsorted(holdings, own)] / total


def symmetries_of(fixed: Sequence[int], ranges: Sequence[Range]) -> Indices:
    """[G, 4] those that leave each of some sets of cards as it is, and each range."""

    def keeps(symmetry: Indices, holdings: Indices, weights: Doubles) -> bool:
        images = least_images(holdings, symmetry[None])
        order = images.argsort()
        return np.array_equal(images[order], holdings) and np.array_equal(weights[order], weights)

    candidates = keeping(np.array(list(permutations(range(4)))), np.array(fixed))
    return np.array([one for one in candidates if all(keeps(one, *own) for own in ranges)])


@kernel
def image(cards: int, symmetries: Indices, index: int) -> int:
    order = symmetries[index, 0], symmetries[index, 1], symmetries[index, 2], symmetries[index, 3]
    return in_order(cards, order)


@kernel
def keeping(symmetries: Indices, sets: Indices) -> Indices:
    """Those that leave each set of cards as it is."""
    kept, found = np.empty_like(symmetries), 0
    for index in range(len(symmetries)):
        moved = 0
        for cards in sets:
            moved |= image(cards, symmetries, index) ^ cards
        for suit in range(4):
            kept[found, suit] = symmetries[index, suit]
        found += not moved
    return kept[:found]


@kernel
def least_images(sets: Indices, symmetries: Indices) -> Indices:
    """Sets of cards play alike if these are equal."""
    least = np.empty_like(sets)
    for row, cards in enumerate(sets):
        least[row] = image(cards, symmetries, 0)
        for index in range(1, len(symmetries)):
            least[row] = min(least[row], image(cards, symmetries, index))
    return least


@kernel
def representatives(words: Indices, rules: Rules, symmetries: Indices) -> Indices:
    """[N, 4] the three deals and then the holding of each key, in the least suits."""
    least = np.empty((len(words), 4), np.int64)
    for row, word in enumerate(words):
        hole, first, second, third = unpack_cards(word, rules)
        best = first, second, third, hole
        for index in range(len(symmetries)):
            moved = (
                image(first, symmetries, index),
                image(second, symmetries, index),
                image(third, symmetries, index),
                image(hole, symmetries, index),
            )
            best = moved if moved < best else best
        least[row, 0], least[row, 1], least[row, 2], least[row, 3] = best
    return least
