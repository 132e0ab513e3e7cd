"""What a holding has on a board, in the words that players use."""

from games.poker.engine.cards import ace_low_too, cards_in, ranks_in, ranks_of
from games.poker.engine.hand_rank import CATEGORY_SHIFT, STRAIGHT, hand_rank

_BIG = ("Straight", "Flush", "Full house", "Quads", "Straight flush")
_PAIRED = ("Set", "Trips", "Two pair", "Overpair", "Top pair", "Second pair", "Weak pair")
_BEFORE_THE_BOARD = ("Pair", "Suited", "Offsuit", "One card")
MADE_HANDS = (*_BIG[::-1], *_PAIRED, "Ace high", "No made hand", *_BEFORE_THE_BOARD)
DRAWS = ("Combo draw", "Flush draw", "Open-ended", "Gutshot", "No draw")
_ACE = 12


def made_hand(holding: int, board: int) -> str:
    """Below a straight, only what the holding adds to the board counts."""
    cards = cards_in(holding)
    own, is_pair = ranks_of(holding), len(cards) > len({card & 15 for card in cards})
    if not board:
        suits = len({card >> 4 for card in cards})
        return "One card" if len(cards) == 1 else _BEFORE_THE_BOARD[0 if is_pair else suits]
    if (category := hand_rank(holding | board) >> CATEGORY_SHIFT) >= STRAIGHT:
        return _BIG[category - STRAIGHT]
    shown = ranks_of(board)
    if not (paired := own if is_pair else own & shown):
        return "Ace high" if own >> _ACE else "No made hand"
    if paired.bit_count() == 2:
        return "Two pair"
    if sum(bool(ranks_in(holding | board, suit) & paired) for suit in range(4)) == 3:
        return "Set" if is_pair else "Trips"
    if not (above := (shown >> paired.bit_length()).bit_count()):
        return "Overpair" if is_pair else "Top pair"
    return "Second pair" if above == 1 else "Weak pair"


def draw(holding: int, board: int) -> str:
    """With a card to come. A double gutshot has as many outs as an open-ended draw, and is one."""
    cards = holding | board
    to_flush = any(
        ranks_in(holding, suit) and ranks_in(cards, suit).bit_count() == 4 for suit in range(4)
    )
    is_made = hand_rank(cards) >> CATEGORY_SHIFT >= STRAIGHT
    outs = 0 if is_made else (_completing(ranks_of(cards)) & ~_completing(ranks_of(board)))
    if to_flush:
        return "Combo draw" if outs else "Flush draw"
    return ("No draw", "Gutshot", "Open-ended")[min(outs.bit_count(), 2)]


def _completing(ranks: int) -> int:
    """The ranks that would make a straight, from the low ace up."""
    held = ace_low_too(ranks)
    gaps = (0b11111 << low & ~held for low in range(10))
    return sum({gap for gap in gaps if gap.bit_count() == 1})
