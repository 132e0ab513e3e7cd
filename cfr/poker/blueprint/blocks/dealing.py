"""A block: B sampled boards with H holdings on each, which both seats share.

Its N = B * H hands lie board by board. Two matrices for each board turn the other seat's reach
into values.
"""

from typing import NamedTuple

import numpy as np

from cfr.poker.walks.deals import card_words
from games.common.compiling import kernel
from games.common.lanes import aligned
from games.game import Doubles, Floats, Indices
from games.poker.engine.cards import add_cards, canonical_boards, count, runouts
from games.poker.engine.hand_rank import hand_rank, sorted_holdings
from games.poker.game import Poker


class Block(NamedTuple):
    """The matrices are by board, then the other's holding, then the own."""

    words: Indices  # [rounds, B, H] the cards' part of the keys
    meets: Floats  # [B, H, H] the weight of a pair, which is 0 if they share a card
    wins: Floats  # [rounds, B, H, H] that weight times the chance to win less the chance to lose


class BlockDealer:
    """Every pair of holdings counts by its chance. `wins` is estimated from so many runouts."""

    def __init__(self, game: Poker, hands: int, most_runouts: int) -> None:
        self._game, self._hands, self._most_runouts = game, hands, most_runouts
        self._flops, ways = canonical_boards(game.deck, min(3, game.parameters.board[0]))
        self._edges = ways.cumsum()[:-1] / ways.sum()

    def deal(self, size: int, rng: np.random.Generator) -> Block:
        """The first cards come from even slices of all flops."""
        game, draws = self._game, (np.arange(size) + rng.random(size)) / size
        flops = self._flops[np.searchsorted(self._edges, draws, side="right")]
        seeds = rng.integers(2**62, size=(1 + game.parameters.rounds, size))
        boards = _complete(flops, game.rules["board_cards"].astype(np.int64), game.deck, seeds[0])
        shown = boards.cumsum(axis=1)[:, : game.parameters.rounds].T.copy()
        holdings, meets = _draw(shown[-1], game.holdings, rng.random((size, self._hands)))
        wins = _wins(shown, holdings, meets, game.deck, self._most_runouts, seeds[1:])
        words = np.stack([card_words(boards, holdings, round_) for round_ in range(len(shown))])
        return Block(words, meets, wins)


@kernel
def _complete(flops: Indices, sizes: Indices, deck: Indices, seeds: Indices) -> Indices:
    boards = np.zeros((len(flops), len(sizes)), np.int64)
    boards[:, 1] = flops
    for board, first_seed in zip(boards, seeds):  # noqa: B905 - numba's zip has no `strict`
        seed = first_seed
        for round_, size in enumerate(sizes):
            held = board[round_]
            board[round_], seed = add_cards(held, size - count(held), deck, board.sum(), seed)
    return boards


@kernel
def _draw(boards: Indices, holdings: Indices, draws: Doubles) -> tuple[Indices, Floats]:
    """Two from each band of strength, or all if there is room.

    A holding cannot meet itself, so the other one from its band counts twice.
    """
    hands = draws.shape[1]
    drawn = np.empty(draws.shape, np.int64)
    meets = aligned(draws.size * hands).reshape(len(boards), hands, hands)
    for board in range(len(boards)):
        order, _ = sorted_holdings(boards[board], holdings)
        is_sample, distinct = len(order) > hands, min(len(order), hands)
        for hand in range(hands):
            share = (hand // 2 + draws[board, hand]) / (hands // 2)
            place = int(share * len(order)) if is_sample else hand
            drawn[board, hand] = holdings[order[min(place, len(order) - 1)]]
        for other in range(hands):
            for own in range(hands):
                shared = drawn[board, own] & drawn[board, other]
                can_meet = max(own, other) < distinct and not shared
                twice = is_sample and own == other ^ 1
                meets[board, other, own] = can_meet * (1 + twice) / distinct
    return drawn, meets


@kernel
def _wins(
    shown: Indices, holdings: Indices, meets: Floats, deck: Indices, most: int, seeds: Indices
) -> Floats:
    """A pair takes the runouts that hold none of its cards, or else the board's own."""
    (rounds, boards), hands = shown.shape, holdings.shape[1]
    wins = aligned(rounds * meets.size).reshape(rounds, boards, hands, hands)
    final, net = np.empty((hands, hands), np.float32), np.empty((hands, hands), np.float32)
    counts = np.empty((hands, hands), np.float32)
    for board in range(boards):
        whole = shown[-1, board]
        final[:] = 0
        _show_down(whole, holdings[board], final, counts)
        for round_ in range(rounds):
            known, net[:], counts[:] = shown[round_, board], 0, 0
            missing, seed = count(whole ^ known), seeds[round_, board]
            for runout in runouts(known, known, missing, deck, most, seed):
                _show_down(runout, holdings[board], net, counts)
            for other in range(hands):
                for own in range(hands):
                    seen = counts[other, own]
                    mean = net[other, own] / seen if seen else final[other, own]
                    wins[round_, board, other, own] = meets[board, other, own] * mean
    return wins


@kernel
def _show_down(board: int, holdings: Indices, net: Floats, counts: Floats) -> None:
    ranks = np.empty(len(holdings), np.int32)
    for hand, holding in enumerate(holdings):
        ranks[hand] = -1 if holding & board else hand_rank(holding | board)
    for other in range(len(ranks)):
        against = ranks[other]
        for own in range(len(ranks) if against >= 0 else 0):
            possible = np.float32(ranks[own] >= 0)
            edge = np.float32(ranks[own] > against) - np.float32(ranks[own] < against)
            net[other, own] += possible * edge
            counts[other, own] += possible
