"""From the locks that a spot file writes out to those of its game."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from games.common.errors import UsageError
from games.game import Doubles
from games.poker.engine.cards import card_name, card_names, mask_of
from games.poker.notation.moves import play_moves, total_of
from games.poker.notation.range_text import read_range
from games.poker.notation.spot_words import read_words
from games.poker.public.locks import Lock
from games.poker.real.hand import RealHand
from games.poker.real.translation import actions_on_menu
from games.poker.spelling import CARD, plain
from games.poker.spot.parameters import SEATS, Spot, WrittenLock
from games.poker.table import PokerTable

_ALL, _REST = "all", "rest"  # in place of a range
_ROUNDING = 0.015  # what a hand's moves may exceed 1 by, as other tools round their percentages
_MOST_LETTERS = 2000


def read_locks(spot: Spot, game: PokerTable) -> tuple[Lock, ...]:
    locks: dict[tuple[tuple[int, ...], tuple[int, ...]], Lock] = {}
    for number, written in enumerate(spot.locks, 1):
        try:
            lock = _read(written, spot, game)
            if locks.setdefault((lock.actions, lock.board), lock) is not lock:
                raise UsageError("an earlier lock is at the same decision. Make one of the two")
        except UsageError as error:
            where = repr(written.at[:100]) if written.at else "the first decision"
            raise UsageError(f"lock {number}, at {where}: {error}") from None
    return tuple(locks.values())


def ranges_in(locks: Iterable[WrittenLock]) -> Iterator[dict[int, float]]:
    """Those that they spell out."""
    texts = (hands for lock in locks for _, hands in lock.moves)
    return (read_range(hands) for hands in texts if hands.strip().lower() not in (_ALL, _REST))


def _read(written: WrittenLock, spot: Spot, game: PokerTable) -> Lock:
    if len(written.at) > _MOST_LETTERS:
        raise UsageError(f"the line has over {_MOST_LETTERS:,} letters")
    words = read_words(written.at)
    real = play_moves(RealHand.start(game.rules), words.moves, on_menu=True, scale=game.scale)
    if real.is_over:
        raise UsageError("the hand is over")
    has_board = mask_of(set(words.cards)) & spot.board_mask == spot.board_mask
    cards = [card for card in words.cards if not (has_board and spot.board_mask >> card & 1)]
    if words.hand_class or len(cards) > real.round:
        raise UsageError("a line has only moves, and the cards that have come. Hands go by a move")
    for place, card in enumerate(cards):
        if not game.spots.can_come(card) or card in cards[:place]:
            raise UsageError(f"{card_name(card)} cannot be dealt there")
    if 0 < len(cards) < real.round and _ends_on_a_river_card(written.at, real):
        raise UsageError(f"{card_name(cards[0])} stands for the river, so name the turn card too")
    actions = actions_on_menu(game.rules, real)
    assert actions is not None
    shares = _shares(written, real, spot, game)
    return Lock(real.seat, actions, tuple(1 << card for card in cards), shares)


def _ends_on_a_river_card(line: str, real: RealHand) -> bool:
    """Whether its last card comes after a move of the turn. Cards are dealt in their order."""
    before = read_words(" ".join(re.split(rf"\b{CARD}\b", plain(line))[:-1])).moves
    return sum(move.kind != "slash" for move in before) > len(real.start_of(1).moves)


def _shares(written: WrittenLock, real: RealHand, spot: Spot, game: PokerTable) -> Doubles:
    holdings, seat = game.ranges[real.seat].holdings.tolist(), SEATS[real.seat]
    by_row = {_row(move, real, game.scale): hands.strip() for move, hands in written.moves}
    rest = [row for row, hands in by_row.items() if hands.lower() == _REST]
    if len(by_row) < len(written.moves) or len(rest) > 1:
        raise UsageError("it names one move twice, or gives the rest to two")
    shares = np.zeros((len(real.offers), len(holdings)))
    for row, hands in by_row.items():
        if hands.lower() == _ALL:
            shares[row] = 1
        elif row not in rest:
            weights = read_range(hands)
            if not weights.keys() & read_range(getattr(spot, seat)).keys():
                raise UsageError(f"{seat} acts there, and has none of {hands[:40]!r} in its range")
            shares[row] = [weights.get(holding, 0) for holding in holdings]
    if (locked := shares.sum(axis=0)).max() > 1 + _ROUNDING:
        hand = card_names(holdings[locked.argmax()])
        raise UsageError(f"the moves of {hand} add up to {locked.max():.4g}, and may to 1 at most")
    shares[rest] = (1 - locked).clip(0)
    return shares / locked.clip(1)


def _row(text: str, real: RealHand, scale: int) -> int:
    words = read_words(text[:_MOST_LETTERS])
    if len(words.moves) != 1 or words.cards or words.hand_class:
        raise UsageError(f"{text[:40]!r} is not one move, such as fold, check or bet 75%")
    total = total_of(real, words.moves[0], on_menu=True, scale=scale)
    return list(real.offers.values()).index(total)
