"""Kinds of hand, for each of which a value network is asked only once."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.game import Floats, Indices
from games.poker.public.symmetry import keeping, least_images

WHOLE_BOARD = 5
_FLUSH = 5
_EVERY_SYMMETRY = np.array(list(permutations(range(4))))
_SUITS = 0x1FFF << 16 * np.arange(4)


class Kinds(NamedTuple):
    firsts: Indices  # [K] the hand that stands for each kind
    kind_of: Indices  # [H]


def by_symmetry(holdings: Indices, symmetries: Indices) -> Kinds:
    """Hands of a kind play exactly alike."""
    images = least_images(holdings, symmetries)
    return Kinds(*np.unique(images, return_index=True, return_inverse=True)[1:])


def by_flushes(deck: Indices, board: int, holdings: Indices) -> Kinds:
    """A suit counts only where the hand can make a flush in it, or blocks a draw to one.

    Hands of a kind are equally strong on every run-out, and differ only in what they block.
    """
    shown, to_come = np.bitwise_count(board & _SUITS), WHOLE_BOARD - board.bit_count()
    by_suit = holdings[:, None] & _SUITS
    held = np.where(shown >= 2, 2, np.bitwise_count(by_suit))
    in_deck = np.bitwise_count((1 << deck).sum() & _SUITS)
    counts = np.minimum(shown + to_come + held, in_deck) >= _FLUSH
    suited = least_images(
        (by_suit * counts).sum(axis=1), keeping(_EVERY_SYMMETRY, np.array([board]))
    )
    ranks = (holdings[:, None] >> deck & 1) @ 3 ** (deck & 15)
    # If the first of each kind stood for it, whole ranges would seem to be of one suit.
    order = np.random.default_rng(board).permutation(len(holdings))
    keys = np.stack([ranks, suited], axis=1)[order]
    _, firsts, kind_of = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return Kinds(order[firsts], kind_of[order.argsort()])


@kernel
def mean_by_kind(rows: Floats, places: Indices, kind_of: Indices, sizes: Floats) -> Floats:
    """[N, K] where each of the H hands has its column among the `places`."""
    means = np.zeros((len(rows), len(sizes)), np.float32)
    for row in range(len(rows)):
        for hand in range(len(places)):
            means[row, kind_of[hand]] += rows[row, places[hand]]
        for kind in range(len(sizes)):
            means[row, kind] /= sizes[kind]
    return means
