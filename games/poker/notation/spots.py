"""Information sets as text: `AsKd 7h8h9c rc/c`, or with a bet menu `AsKd r0.5 all-in`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import numpy as np

from games.common.errors import UsageError
from games.game import Doubles, Indices
from games.poker.engine.betting import Rules, action_names, decision_after
from games.poker.engine.cards import card_name, card_names, cards_in, mask_of, subsets
from games.poker.engine.infosets import history_of, keys_of, unpack_cards
from games.poker.notation.moves import play_moves, short_names
from games.poker.notation.notes import line_text, stack_notes, translation_notes
from games.poker.notation.range_text import write_range
from games.poker.notation.spot_words import Words, is_match_state, read_match_state, read_words
from games.poker.public.symmetry import Range
from games.poker.questions import Offered, Question
from games.poker.real.hand import Board, RealHand, without_disputed_raises
from games.poker.real.lines import Line
from games.poker.real.translation import translate
from games.poker.spelling import RANK_NAMES, read_cards

_MOST_LETTERS = 2000
_EXAMPLE_BOARD = read_cards("Ks9h4d2cJs")


class Situation(NamedTuple):
    """A spot at a real table."""

    real: RealHand
    board: Board
    holdings: Indices  # [N] for each of the question's information sets
    question: Question
    just_calls: float = 0.0  # as in `Translation`


class Spots:
    def __init__(
        self, rules: Rules, deck: Indices, ranges: Sequence[Range], words: int, scale: int
    ) -> None:
        self._rules, self._deck, self._ranges, self._words = rules, deck.tolist(), ranges, words
        self._first_board = int(rules["first_board"])
        self._deals = rules["board_cards"][1:].tolist()
        self._action_names, self._moves = action_names(rules), short_names(rules)
        self._start, self._scale = RealHand.start(rules), scale

    def describe(self, key: Indices) -> str:
        actions = history_of(key)
        betting = line_text(Line(self._start.after_actions(actions), actions))
        hole, *board = map(card_names, unpack_cards(key[0], self._rules))
        shown = card_names(self._first_board) + "".join(board)
        return " ".join(filter(None, [hole, shown, betting]))

    def parse(self, spot: str) -> Indices:
        with _explained(spot):
            words, real = self._read(spot, self._start, on_menu=True)
            hole, board = self._split_cards(words, real.round, needs_hole=True)
            self._holdings(words, real.seat, hole, sum(board))
        (line,) = translate(self._rules, real).lines
        return self._keys(line, np.array([hole]), board)[0]

    def situation(self, spot: str, stacks: Sequence[int] | None = None) -> Situation:
        """With any legal bets, and stacks in chips if they are not the game's."""
        with _explained(spot):
            words, real = self._read(spot, RealHand.start(self._rules, stacks), on_menu=False)
            real = without_disputed_raises(real)
            hole, board = self._split_cards(words, real.round, needs_hole=False)
            holdings, held, names = self._holdings(words, real.seat, hole, sum(board))
            lines = (translation := translate(self._rules, real)).lines
            self._require_ranges(sum(board))
        hands, places = np.unique(names, return_inverse=True)
        shown = "".join(map(card_names, [self._first_board, *board]))
        parts = [words.hand_class or card_names(hole), shown and f"board {shown}"]
        keys = np.concatenate([self._keys(line, holdings, board) for line in lines])
        question = Question(
            spot=" ".join(filter(None, [*parts, *(move.text for move in words.moves)])),
            seat=real.seat,
            hands=hands.tolist(),
            keys=keys.view(np.uint64),
            hand=np.tile(places, len(lines)),
            weights=np.outer([line.chance for line in lines], held).ravel(),
            notes=stack_notes(self._rules, real) + translation_notes(translation, words.moves),
            offered=self._offered(real, lines, len(holdings)),
        )
        return Situation(
            real, tuple(board), np.tile(holdings, len(lines)), question, translation.just_calls
        )

    def continuations(self, spot: str, board: str | None) -> dict[str, str]:
        words, real = self._read(spot, self._start, on_menu=True)
        with _explained(board or ""):
            chosen = self._cards(example := read_words(board or ""))
            if example.moves or example.hand_class:
                raise UsageError("a board is only cards, such as Ks9h4d")
        spare = filter(self.can_come, [*_EXAMPLE_BOARD, *self._deck[::-1]])
        cards, later = list(dict.fromkeys([*words.cards, *chosen, *spare])), {}
        for action, total in real.offers.items():
            if not (child := real.after(total)).is_over:
                shown = "".join(map(card_name, cards[: sum(self._deals[: child.round])]))
                moves = [*(move.text for move in words.moves), self._moves[action]]
                later[self._action_names[action]] = " ".join(filter(None, [shown, *moves]))
        return later

    def range_text(self, seat: int, weights: Doubles, board: Board) -> str:
        """From a weight for each holding of the seat's range."""
        held = dict(zip(self._ranges[seat].holdings.tolist(), weights.tolist(), strict=True))
        left = [card for card in self._deck if not self._first_board + sum(board) >> card & 1]
        holdings = subsets(left, int(self._rules["hole_cards"])).tolist()
        return write_range((*holding_names(one), held.get(one, 0)) for one in holdings)

    def _read(self, spot: str, start: RealHand, on_menu: bool) -> tuple[Words, RealHand]:
        if len(spot) > _MOST_LETTERS:
            raise UsageError(f"it has over {_MOST_LETTERS:,} letters")
        state = read_match_state(spot, self._rules) if is_match_state(spot) else None
        words = state.as_words() if state else read_words(spot)
        words = words._replace(cards=self._cards(words))
        if (real := play_moves(start, words.moves, on_menu, self._scale)).is_over:
            raise UsageError("the hand is over")
        if state and state.seat != real.seat:
            raise UsageError("it is another position's turn")
        return words, real

    def _offered(self, real: RealHand, lines: list[Line], holdings: int) -> Offered:
        everything = range(len(self._moves))
        by_line = [line.real_actions(real) for line in lines]
        actions = np.array([[own.get(action, 0) for action in everything] for own in by_line])
        return Offered(np.isin(everything, list(real.offers)), actions.repeat(holdings, axis=0))

    def can_come(self, card: int) -> bool:
        is_needed = any((own.holdings >> card & 1).all() for own in self._ranges)
        return card in self._deck and not is_needed and not self._first_board >> card & 1

    def _require_ranges(self, board: int) -> None:
        for seat, own in enumerate(self._ranges):
            if (own.holdings & board).all():
                raise UsageError(
                    f"{card_names(board)} cannot be dealt, as it leaves seat {seat} with no hand"
                )

    def _cards(self, words: Words) -> list[int]:
        """Without the board that a hand starts on, which may be given or left out."""
        for place, card in enumerate(words.cards):
            if card not in self._deck:
                raise UsageError(f"{card_name(card)} is not in this game's deck")
            if card in words.cards[:place]:
                raise UsageError(f"{card_name(card)} appears twice")
        given = mask_of(words.cards) & self._first_board
        if given not in (0, self._first_board):
            raise UsageError(
                f"the board, {card_names(self._first_board)}, already has {card_names(given)}."
                " Give all of that board, or none of it"
            )
        return [card for card in words.cards if not given >> card & 1]

    def _split_cards(self, words: Words, round_: int, needs_hole: bool) -> tuple[int, list[int]]:
        """The hole cards or 0, and each later round's board cards."""
        sizes, cards = [int(self._rules["hole_cards"]), *self._deals[:round_]], words.cards
        if not needs_hole and len(cards) == sum(sizes[1:]):
            sizes[0] = 0
        elif words.board_first:
            raise UsageError("any hole cards come before the board, which must be whole")
        elif len(cards) != sum(sizes) or words.hand_class:
            given = len(cards) + 2 * bool(words.hand_class)
            hint = ". Write the cards with their suits" if given == sum(sizes) else ""
            known = self._first_board.bit_count()
            raise UsageError(
                f"after these moves the player has seen {sum(sizes) + known} cards, hole cards"
                f" first and then {sum(sizes[1:]) + known} on the board, not {given + known}{hint}"
            )
        hole, *board = (mask_of(map(int, one)) for one in np.split(cards, np.cumsum(sizes)[:-1]))
        return hole, board

    def _holdings(
        self, words: Words, seat: int, hole: int, board: int
    ) -> tuple[Indices, Doubles, list[str]]:
        """Those of the seat's range that are asked about, with their weights and names."""
        holdings, weights = self._ranges[seat]
        wanted = holdings == hole if hole else holdings & board == 0
        holdings, weights = holdings[wanted], weights[wanted]
        names = list(map(card_names if hole else hand_class, holdings.tolist()))
        if words.hand_class:
            chosen = [name.startswith(words.hand_class) for name in names]
            holdings, weights = holdings[chosen], weights[chosen]
            names = [words.hand_class] * len(holdings)
        if not names:
            asked = card_names(hole) or words.hand_class or "hand"
            where = f"is in the range of seat {seat}" if self._first_board else "can be dealt"
            raise UsageError(f"no {asked} {where} there")
        return holdings, weights, names

    def _keys(self, line: Line, holdings: Indices, board: list[int]) -> Indices:
        hands = decision_after(self._rules, line.actions).repeat(len(holdings))
        hands["hole"][:, line.node.seat], hands["board"][:, 1 : 1 + len(board)] = holdings, board
        return keys_of(hands, self._words)


@cache
def holding_names(holding: int) -> tuple[str, str]:
    """Such as AKs and AsKs."""
    return hand_class(holding), card_names(holding)


@cache
def hand_class(holding: int) -> str:
    """As on a range chart: AA, AKs, AKo, or one card's rank."""
    cards = sorted(cards_in(holding), key=lambda card: -(card & 15))
    ranks = "".join(RANK_NAMES[card & 15] for card in cards)
    if len(set(ranks)) == 1:
        return ranks
    return ranks + ("s" if cards[0] >> 4 == cards[1] >> 4 else "o")


@contextmanager
def _explained(spot: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"the spot {spot[:200]!r} cannot occur: {error}") from None
