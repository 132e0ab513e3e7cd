"""The cards' side of the public tree: each round's boards up to suits, and who can hold what."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfr.poker.walks.ends import Hands
from games.common.compiling import kernel
from games.common.lanes import padded
from games.game import Doubles, Indices
from games.poker.engine.cards import subsets
from games.poker.engine.hand_rank import sorted_holdings
from games.poker.engine.infosets import card_word
from games.poker.public.symmetry import keeping, least_images
from games.poker.table import PokerTable

BYTES_A_HAND = 8  # in a `SeatHands`


class SeatHands(NamedTuple):
    """A seat's possible holdings on each of B boards, weakest first, filled up to whole lanes."""

    holdings: Indices  # its whole range
    starts: Indices  # [B + 1] in the arrays below
    counts: Indices  # [B]
    places: NDArray[np.int16]  # in `holdings`
    ranks: NDArray[np.int32]
    twins: NDArray[np.int16]


class Batching(NamedTuple):
    most: int  # boards
    threads: int  # each gets equally many of the second round's batches


class Boards:
    """B boards that follow one earlier board. Before the last round, B is one."""

    def __init__(
        self, game: PokerTable, batching: Batching, round_: int, cards: Indices, chances: Doubles
    ) -> None:
        self._game, self._batching, self.round = game, batching, round_
        self.cards = cards  # [B, 4] by the round that shows them
        self.chances = chances  # of each with those that play alike, given both holdings

    @cached_property
    def later(self) -> list["Boards"]:
        """The next round's, in batches."""
        game, round_, shown = self._game, self.round + 1, int(self.cards[0].sum())
        if round_ == game.rules["rounds"]:
            return []
        left = [card for card in game.deck.tolist() if not shown >> card & 1]
        size = int(game.rules["board_cards"][round_])
        alike = least_images(subsets(left, size), keeping(game.symmetries, self.cards[0]))
        dealt, ways = np.unique(alike, return_counts=True)
        cards = self.cards.repeat(len(dealt), axis=0)
        cards[:, round_] = dealt
        chances = ways / math.comb(len(left) - 2 * int(game.rules["hole_cards"]), size)
        is_last = round_ + 1 == game.rules["rounds"]
        batches, threads = len(dealt), 1 if self.round else self._batching.threads
        if is_last:
            batches = min(batches, threads * math.ceil(batches / threads / self._batching.most))
        parts = zip(np.array_split(cards, batches), np.array_split(chances, batches), strict=True)
        return [Boards(game, self._batching, round_, *part) for part in parts]

    def up_to(self, last_round: int) -> Iterator["Boards"]:
        """These and all that follow."""
        yield self
        for batch in self.later if self.round < last_round else []:
            yield from batch.up_to(last_round)

    def fewest(self) -> list[float]:
        """By round, the boards from this one on. There are more, as some are their own images."""
        game, ways = self._game, [1]
        left = len(game.deck) - int(self.cards[0].sum()).bit_count()
        for size in game.rules["board_cards"][self.round + 1 : game.rules["rounds"]].tolist():
            left, ways = left - size, [*ways, ways[-1] * math.comb(left, size)]
        images = len(keeping(game.symmetries, self.cards[0]))
        return [0.0] * self.round + [max(1, count / images) for count in ways]

    def seat_hands(self) -> Sequence[SeatHands]:
        first, second = (own.holdings for own in self._game.ranges)
        held = _seat_hands(self.cards, first, self._game.symmetries)
        if np.array_equal(first, second):
            return held, held
        return held, _seat_hands(self.cards, second, self._game.symmetries)

    def card_words(self, held: SeatHands) -> Indices:
        """The cards' part of the keys. A board's first holding fills its lanes up."""
        return _card_words(self.cards, held, self.round)


def usual_hands(game: PokerTable, seat: int, round_: int) -> float:
    """How many of a range a board of that round leaves, on average."""
    left = len(game.deck) - int(game.rules["first_board"]).bit_count()
    dealt, held = int(game.rules["board_cards"][: round_ + 1].sum()), int(game.rules["hole_cards"])
    return len(game.ranges[seat].holdings) * math.comb(left - dealt, held) / math.comb(left, held)


@kernel
def hands_on(held: SeatHands, board: int) -> Hands:
    start, count = held.starts[board], held.counts[board]
    holdings, ranks = np.empty(count, np.int64), np.empty(count, np.int64)
    twins = np.empty(count, np.int64)
    for hand in range(count):
        holdings[hand] = held.holdings[held.places[start + hand]]
        ranks[hand], twins[hand] = held.ranks[start + hand], held.twins[start + hand]
    return Hands(holdings, ranks, twins)


@kernel
def _seat_hands(cards: Indices, holdings: Indices, symmetries: Indices) -> SeatHands:
    starts, counts = np.zeros(len(cards) + 1, np.int64), np.zeros(len(cards), np.int64)
    for board in range(len(cards)):
        shown = cards[board].sum()
        for holding in holdings:
            counts[board] += not holding & shown
        starts[board + 1] = starts[board] + padded(counts[board])
    places, twins = np.zeros(starts[-1], np.int16), np.zeros(starts[-1], np.int16)
    ranks, position = np.zeros(starts[-1], np.int32), np.empty(len(holdings), np.int64)
    for board in range(len(cards)):
        order, sorted_ranks = sorted_holdings(cards[board].sum(), holdings)
        least = least_images(holdings, keeping(symmetries, cards[board]))
        for hand, place in enumerate(order):
            at, position[place] = starts[board] + hand, hand
            is_least = least[place] == holdings[place]
            twin = place if is_least else np.searchsorted(holdings, least[place])
            places[at], ranks[at], twins[at] = place, sorted_ranks[hand], position[twin]
    return SeatHands(holdings, starts, counts, places, ranks, twins)


@kernel
def _card_words(cards: Indices, held: SeatHands, round_: int) -> Indices:
    words = np.empty(held.starts[-1], np.int64)
    for board in range(len(cards)):
        start, dealt = held.starts[board], cards[board]
        for at in range(start, held.starts[board + 1]):
            place = held.places[at if at - start < held.counts[board] else start]
            words[at] = card_word(held.holdings[place], dealt, round_)
    return words
