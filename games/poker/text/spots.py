"""Information sets as text: `AsKd 7h8h9c rc/c`, or with a bet menu `AsKd r0.5 all-in`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from games.errors import UsageError
from games.game import Doubles, Indices
from games.poker.engine.betting import Hand, Rules, act, action_names, legal_actions
from games.poker.engine.cards import RANK_NAMES, card_name, card_names, cards_in, mask_of
from games.poker.engine.infosets import action_at, keys_of, unpack_cards
from games.poker.public.symmetry import Range
from games.poker.text.lines import Dealer
from games.poker.text.spot_words import Words, read_words
from games.questions import Question

_MOST_LETTERS = 2000
_EXAMPLE_BOARD = "Ks9h4d2cJs"


class Spots:
    def __init__(self, rules: Rules, deck: Indices, ranges: Sequence[Range], words: int) -> None:
        self._rules, self._deck, self._ranges, self._words = rules, deck.tolist(), ranges, words
        self._first_board = int(rules["first_board"])
        self._deals = rules["board_cards"][1:].tolist()
        self._action_names = names = action_names(rules)
        short = {"fold": "f", "call": "c", "all_in": "all-in"}
        self._moves = [short.get(name, "r" + name.partition("_")[2]) for name in names]

    def describe(self, key: Indices) -> str:
        hand, moves = self._dealer(False).lines[0].hands[0], []
        while (action := action_at(key[None], 0, int(hand["length"]))) >= 0:
            before = hand["round"]
            act(hand, self._rules, action)
            moves += [self._moves[action], *"/" * int(hand["round"] - before)]
        hole, *board = map(card_names, unpack_cards(key[0], self._rules))
        betting = ("" if "r" in self._moves else " ").join(moves)
        return " ".join(
            filter(None, [hole, card_names(self._first_board) + "".join(board), betting])
        )

    def parse(self, spot: str) -> Indices:
        with _explained(spot):
            words, dealer = self._read(spot, translates=False)
            hands = dealer.lines[0].hands
            hole, board = self._split_cards(words, hands[0], needs_hole=True)
            self._holdings(words, int(hands[0]["seat"]), hole, sum(board))
        return self._keys(hands, np.array([hole]), board)[0]

    def ask(self, spot: str) -> Question:
        with _explained(spot):
            words, dealer = self._read(spot, translates=True)
            first = dealer.lines[0].hands[0]
            hole, board = self._split_cards(words, first, needs_hole=False)
            holdings, held, names = self._holdings(words, int(first["seat"]), hole, sum(board))
        hands, places = np.unique(names, return_inverse=True)
        keys = [self._keys(line.hands, holdings, board) for line in dealer.lines]
        weights = np.outer([line.chance for line in dealer.lines], held).ravel()
        shown = "".join(map(card_names, [self._first_board, *board]))
        parts = [words.hand_class or card_names(hole), shown and f"board {shown}"]
        understood = " ".join(filter(None, [*parts, *(move.text for move in words.moves)]))
        rows = np.concatenate(keys).view(np.uint64), np.tile(places, len(keys)), weights
        return Question(understood, int(first["seat"]), hands.tolist(), *rows, dealer.notes())

    def continuations(self, spot: str, board: str | None) -> dict[str, str]:
        words, dealer = self._read(spot, translates=False)
        with _explained(board or ""):
            chosen = self._cards(example := read_words(board or ""))
            if example.moves or example.hand_class:
                raise UsageError("a board is only cards, such as Ks9h4d")
        spare = [card for card in read_words(_EXAMPLE_BOARD).cards if card in self._deck]
        spare = [card for card in [*spare, *self._deck[::-1]] if self._can_come(card)]
        cards = list(dict.fromkeys([*words.cards, *chosen, *spare]))
        hands, later = dealer.lines[0].hands, {}
        for action, name in enumerate(self._action_names):
            if hands[0]["legal"] >> action & 1:
                act(child := hands.copy()[0], self._rules, action)
                if legal_actions(child, self._rules):
                    shown = "".join(map(card_name, cards[: sum(self._deals[: child["round"]])]))
                    moves = [*(move.text for move in words.moves), self._moves[action]]
                    later[name] = " ".join(filter(None, [shown, *moves]))
        return later

    def action_meant(self, earlier: Sequence[int], text: str) -> int | None:
        """If the text is one move that is on the menu, after those actions."""
        dealer = self._dealer(translates=False)
        try:
            dealer.play(read_words(" ".join(self._moves[action] for action in earlier)).moves)
            (move,) = read_words(text).moves
            (action,) = dealer.read(dealer.lines[0], move)[1]
        except ValueError:
            return None
        return action

    def _dealer(self, translates: bool) -> Dealer:
        return Dealer(self._rules, self._moves, translates)

    def _read(self, spot: str, translates: bool) -> tuple[Words, Dealer]:
        if len(spot) > _MOST_LETTERS:
            raise UsageError(f"it has over {_MOST_LETTERS:,} letters")
        words, dealer = read_words(spot), self._dealer(translates)
        words = words._replace(cards=self._cards(words))
        dealer.play(words.moves)
        return words, dealer

    def _can_come(self, card: int) -> bool:
        is_needed = any((own.holdings >> card & 1).all() for own in self._ranges)
        return not is_needed and not self._first_board >> card & 1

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

    def _split_cards(self, words: Words, hand: Hand, needs_hole: bool) -> tuple[int, list[int]]:
        """The hole cards or 0, and each later round's board cards."""
        sizes, cards = [int(self._rules["hole_cards"]), *self._deals[: hand["round"]]], words.cards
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

    def _keys(self, hands: Hand, holdings: Indices, board: list[int]) -> Indices:
        hands = hands.repeat(len(holdings))
        hands["hole"][:, hands[0]["seat"]], hands["board"][:, 1 : 1 + len(board)] = holdings, board
        return keys_of(hands, self._words)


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
