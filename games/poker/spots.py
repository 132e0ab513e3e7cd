"""Information sets as text: `AsKd 7h8h9c rc/c`, or with a bet menu `AsKd r0.5 all-in`."""

import re
from collections.abc import Sequence

import numpy as np

from games.errors import UsageError
from games.game import Indices
from games.poker.betting import HAND, Hand, Rules, act, legal_actions, post_blinds
from games.poker.cards import RANK_NAMES, SUIT_NAMES, card_name, card_names, mask_of
from games.poker.infosets import action_at, keys_of, unpack_cards

_CARD = re.compile(r"[\s,]*(10|[2-9tjqka])([shdc])")
_MOVE = re.compile(r"[\s,]*(all[-_ ]?in|[fc/]|r(\d*\.?\d+)?)")


class Spots:
    def __init__(self, rules: Rules, deck: Indices, action_names: Sequence[str]) -> None:
        self._rules = rules
        self._deck = deck
        short = {"fold": "f", "call": "c", "all_in": "all-in"}
        self._moves = [short.get(name, "r" + name.partition("_")[2]) for name in action_names]

    def describe(self, key: Indices) -> str:
        hand, moves = self._new_hand()[0], []
        while (action := action_at(key[None], 0, int(hand["length"]))) >= 0:
            before = hand["round"]
            act(hand, self._rules, action)
            moves += [self._moves[action], *"/" * int(hand["round"] - before)]
        hole, *board = map(card_names, unpack_cards(key[0], self._rules))
        betting = ("" if self._moves[2] == "r" else " ").join(moves)
        return " ".join(filter(None, [hole, "".join(board), betting]))

    def parse(self, spot: str, words: int) -> Indices:
        try:
            hands = self._new_hand()
            cards, betting = self._read_cards(spot.lower().rstrip())
            self._play(hands, betting)
            self._deal(hands, cards)
        except UsageError as error:
            raise UsageError(f"the spot {spot!r} cannot occur: {error}") from None
        return keys_of(hands, words)[0]

    def _new_hand(self) -> Hand:
        hands = np.zeros(1, HAND)
        post_blinds(hands[0], self._rules)
        hands["legal"] = legal_actions(hands[0], self._rules)
        return hands

    def _read_cards(self, text: str) -> tuple[list[int], str]:
        cards: list[int] = []
        while match := _CARD.match(text):
            rank = RANK_NAMES.index(match[1].replace("10", "t").upper())
            card = 16 * SUIT_NAMES.index(match[2]) + rank
            if card in cards or card not in self._deck:
                problem = "appears twice" if card in cards else "is not in this game's deck"
                raise UsageError(f"{card_name(card)} {problem}")
            cards.append(card)
            text = text[match.end() :]
        return cards, text

    def _play(self, hands: Hand, text: str) -> None:
        hand, slashes = hands[0], 0
        while text:
            if not (match := _MOVE.match(text)):
                raise UsageError(
                    f"{text.strip()!r} is neither a card, such as As, nor one of the moves"
                    f" {', '.join(self._moves)}"
                )
            text, move = text[match.end() :], "all-in" if match[1][0] == "a" else match[1]
            if move == "/":
                if (slashes := slashes + 1) > hand["round"]:
                    raise UsageError("a / comes before its round is over")
                continue
            move = f"r{float(match[2]):g}" if match[2] else move
            legal = [one for action, one in enumerate(self._moves) if hand["legal"] >> action & 1]
            if move not in legal:
                reason = f"the legal moves there are {', '.join(legal)}" if legal else "it is over"
                raise UsageError(f"move {hand['length'] + 1} of the hand is {move}, but {reason}")
            slashes = int(hand["round"])
            act(hand, self._rules, self._moves.index(move))
            hand["legal"] = legal_actions(hand, self._rules)
        if not hand["legal"]:
            raise UsageError("the hand is over")

    def _deal(self, hands: Hand, cards: list[int]) -> None:
        hand = hands[0]
        sizes = [self._rules["hole_cards"], *self._rules["board_cards"][1 : hand["round"] + 1]]
        if len(cards) != sum(sizes):
            raise UsageError(
                f"the player has seen {sum(sizes)} cards, hole cards first, not {len(cards)}"
            )
        hole, *board = (mask_of(group.tolist()) for group in np.split(cards, np.cumsum(sizes)[:-1]))
        hand["hole"][hand["seat"]], hand["board"][1 : len(sizes)] = hole, board
