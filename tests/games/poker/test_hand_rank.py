from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from pokerkit import StandardHighHand

from games.poker.engine.cards import (
    canonical,
    canonical_boards,
    card_name,
    deck_of,
    mask_of,
    subsets,
)
from games.poker.engine.hand_rank import CATEGORY_SHIFT, hand_rank
from games.poker.engine.infosets import card_word

DECK = deck_of(13, 4)
CARDS = {card_name(card): card for card in DECK}


def rank(text):
    return hand_rank(mask_of(CARDS[name] for name in text.split()))


@njit
def rank_all(masks):
    return np.array([hand_rank(mask) for mask in masks])


def test_all_five_card_hands_fall_into_the_known_ranks():
    ranks = rank_all(subsets(DECK, 5))
    distinct = np.unique(ranks)
    assert (len(ranks), len(distinct)) == (2_598_960, 7462)
    hands = [1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5108, 3744, 624, 40]
    assert np.bincount(ranks >> CATEGORY_SHIFT).tolist() == hands
    classes = [1277, 2860, 858, 858, 10, 1277, 156, 156, 10]
    assert np.bincount(distinct >> CATEGORY_SHIFT).tolist() == classes


def test_the_wheel_is_the_lowest_straight_and_none_wraps_around():
    assert rank("As Ah Ad Ks Qh") < rank("As 2h 3d 4s 5h") < rank("2h 3d 4s 5h 6c")
    assert rank("Qs Kh Ad 2s 3h") < rank("2s 2h 3d 4s 5h")


def test_seven_cards_are_ordered_as_pokerkit_orders_them():
    rng, ours, theirs = np.random.default_rng(0), [], []
    # Short decks, for the rare categories.
    for deck in [DECK, deck_of(6, 4), deck_of(13, 2), deck_of(4, 4)] * 400:
        cards = rng.choice(deck, 7, replace=False).tolist()
        ours.append(hand_rank(mask_of(cards)))
        theirs.append(StandardHighHand.from_game("".join(map(card_name, cards))).entry.index)
    assert len(Counter(np.array(ours) >> CATEGORY_SHIFT)) == 9
    order = [np.unique(ranks, return_inverse=True)[1].tolist() for ranks in (ours, theirs)]
    assert order[0] == order[1]


@njit
def count_pairs(flops, holdings):
    boards = [np.array([0, flop, 0, 0]) for flop in flops]
    words = [card_word(h, b, 1) for b in boards for h in holdings if not h & b[1]]
    return len(np.unique(np.array(words)))


def test_suit_symmetry_leaves_the_known_numbers_of_deals():
    holdings, (flops, deals) = subsets(DECK, 2), canonical_boards(np.array(DECK), 3)
    assert len(set(map(canonical, holdings))) == 169
    assert (len(flops), deals.sum()) == (1755, 52 * 51 * 50)
    assert count_pairs(flops, holdings) == 1_286_792


@given(st.permutations(DECK), st.permutations(range(4)))
def test_renaming_suits_changes_neither_key_nor_rank(cards, suits):
    renamed = [16 * suits[card >> 4] + (card & 15) for card in cards]
    one, other = (
        (mask_of(deal[:2]), mask_of(deal[2:5]), mask_of(deal[5:6]), mask_of(deal[6:7]))
        for deal in (cards, renamed)
    )
    words = [card_word(hole, np.array([0, *board]), 3) for hole, *board in (one, other)]
    assert words[0] == words[1]
    assert hand_rank(sum(one)) == hand_rank(sum(other))
