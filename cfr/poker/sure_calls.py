"""Calls that are right against any range, and which no player therefore passes up."""

import math
from functools import lru_cache

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices, Mask
from games.poker.engine.betting import CALL, FOLD
from games.poker.engine.cards import subsets
from games.poker.engine.hand_rank import hand_rank
from games.poker.real.hand import Board, RealHand

_LONG_ODDS = 0.1  # of the pot; a dearer call is sure only for a hand that cannot lose
_MOST_RUNOUTS = 1200  # all that follow a flop
_WORST_BEFORE_THE_FLOP = 0.049  # the equity of K2 offsuit against two kings
_KEPT = 64


def with_sure_calls(
    played: Floats | Doubles, real: RealHand, board: Board, holdings: Indices, deck: Indices
) -> Floats:
    """From [A, H] for some holdings of the acting seat."""
    played = played.astype(np.float32)
    if CALL in real.offers and played[FOLD].any():
        is_sure = _are_sure(real, board, holdings, deck)
        played[CALL, is_sure] += played[FOLD, is_sure]
        played[FOLD, is_sure] = 0
    return played


def _are_sure(real: RealHand, board: Board, holdings: Indices, deck: Indices) -> Mask:
    rules, others = real.rules, len(real.live) - 1
    shown, held = int(rules["first_board"]) + sum(board), int(rules["hole_cards"])
    missing = int(rules["board_cards"][real.round + 1 :].sum())
    pot = int(rules["dead_pot"]) + real.to_call + sum(min(one, real.call) for one in real.committed)
    price = real.to_call / (pot - min(rules["rake"] * pot, rules["rake_cap"]))
    ends_betting = real.call >= real.effective_stack or not missing
    is_cheap = ends_betting and price <= _LONG_ODDS and not rules["entrants"]
    if math.comb(len(deck) - shown.bit_count(), missing) > _MOST_RUNOUTS:
        is_holdem = not shown and (len(deck), held, missing) == (52, 2, 5)
        is_sure = is_holdem and is_cheap and price * others <= _WORST_BEFORE_THE_FLOP
        return np.full(len(holdings), is_sure)
    cards = deck.tobytes(), shown, held, missing
    cannot_lose, cannot_tie = _unbeaten(*cards, holdings.tobytes())
    # A rake can take more than a shared pot gives back.
    is_sure = cannot_tie if rules["rake"] and price * (others + 1) > 1 else cannot_lose
    if is_cheap and missing:  # against several, this share of it is a rule of thumb
        return is_sure | (_worst_equities(*cards, holdings.tobytes()) >= price * others)
    return is_sure


@lru_cache(_KEPT)
def _unbeaten(deck: bytes, shown: int, held: int, missing: int, own: bytes) -> tuple[Mask, Mask]:
    holdings = np.frombuffer(own, np.int64).copy()
    leads = _least_leads(holdings, *_deals(deck, shown, held, missing))
    return leads >= 0, leads > 0


@lru_cache(_KEPT)
def _worst_equities(deck: bytes, shown: int, held: int, missing: int, own: bytes) -> Doubles:
    holdings = np.frombuffer(own, np.int64).copy()
    return _least_shares(holdings, *_deals(deck, shown, held, missing))


def _deals(deck: bytes, shown: int, held: int, missing: int) -> tuple[Indices, Indices]:
    """All holdings and whole boards."""
    left = [card for card in np.frombuffer(deck, np.int64).tolist() if not shown >> card & 1]
    return subsets(left, held), shown | (subsets(left, missing) if missing else np.zeros(1, int))


@kernel
def _least_leads(own: Indices, others: Indices, boards: Indices) -> Indices:
    """1 for a hand that always wins, 0 if it may tie, and -1 if it may lose."""
    leads = np.where(own & boards[0] & boards[-1], -1, 1)  # those two share the shown cards
    for board in boards:
        if leads.max() < 0:
            break
        ranks = _ranks(others, board)
        order = np.argsort(-ranks)
        for hand, holding in enumerate(own):
            if leads[hand] >= 0 and not holding & board:
                for at in order:
                    if not others[at] & holding:
                        lead = np.sign(hand_rank(holding | board) - ranks[at])
                        leads[hand] = min(leads[hand], lead)
                        break
    return leads


@kernel
def _least_shares(own: Indices, others: Indices, boards: Indices) -> Doubles:
    """Of the pot, against the worst holding to meet."""
    ranks, least = np.empty((len(boards), len(others)), np.int32), np.zeros(len(own))
    for row, board in enumerate(boards):
        ranks[row] = _ranks(others, board)
    for hand, holding in enumerate(own):
        halves, met = np.zeros(len(others), np.int32), np.zeros(len(others), np.int32)
        for row, board in enumerate(boards):
            if not holding & board:
                rank, theirs = np.int32(hand_rank(holding | board)), ranks[row]
                for at in range(len(others)):
                    meets = np.int32(theirs[at] >= 0)
                    halves[at] += meets * (np.int32(rank > theirs[at]) + (rank >= theirs[at]))
                    met[at] += meets
        shares = halves / np.maximum(2 * met, 1)
        least[hand] = np.where(others & holding, 1, shares).min()
    return least


@kernel
def _ranks(holdings: Indices, board: int) -> Indices:
    ranks = np.empty_like(holdings)
    for at, holding in enumerate(holdings):
        ranks[at] = -1 if holding & board else hand_rank(holding | board)
    return ranks
