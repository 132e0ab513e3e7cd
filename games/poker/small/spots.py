"""Kuhn's and Leduc's spots as text, such as `K Q rc/c`."""

import re
from typing import TYPE_CHECKING

import numpy as np

from games.common.errors import UsageError
from games.game import States
from games.poker.questions import Question
from games.poker.small import kernels

if TYPE_CHECKING:
    from games.poker.small.game import SmallPoker

_LETTERS = "fcr"
_WORDS = {
    r"folds?": "f",
    r"calls?|limps?": "c",
    r"checks?": "x",
    r"board|flop|on|then|[\s,;:?\[\]♠♥]|(?<=[2-9tjqka0])[sh]": "",
    r"raises?|bets?|b": "r",
    "10": "t",
}


def describe(game: "SmallPoker", key: int) -> str:
    board = (key >> kernels.KEY_BOARD) & 15
    words = [game.rank_names[(key >> kernels.KEY_CARD) & 15]]
    words += [game.rank_names[board - 1]] if board else []
    rounds = [
        "".join(
            ["", *_LETTERS][(key >> (street * kernels.HISTORY_BITS + shift)) & 3]
            for shift in range(0, kernels.HISTORY_BITS, 2)
        )
        for street in range(2 if board else 1)
    ]
    return " ".join([*words, "/".join(rounds)]).rstrip()


def betting_of(key: int) -> list[int]:
    """The actions so far."""
    codes = (key >> shift & 3 for shift in range(0, 2 * kernels.HISTORY_BITS, 2))
    return [code - 1 for code in codes if code]


class SmallSpot:
    def __init__(self, game: "SmallPoker", text: str) -> None:
        self._game, self._text = game, text
        pattern = "|".join(f"(?P<_{short}>{long})" for long, short in _WORDS.items())
        letters = re.sub(pattern, lambda found: str(found.lastgroup)[1:], text.lower())
        for word in text.lower().split():
            if re.search("[^2-9tjqkafcrx/]", re.sub(pattern, "", word)):
                raise self._impossible(
                    f"{word!r} is no card or move. Write your card, any board card, then f, c and"
                    " r, as in 'K Q rc/c'"
                )
        cards = re.sub("checks|bets|then", " ", text.lower())  # words that hold a rank and a suit
        if twice := re.search("([2-9tjqka][sh♠♥]).*\\1", cards):
            raise self._impossible(f"{twice[1].capitalize()} appears twice")
        self._betting = re.sub("[^fcrx/]", "", letters)
        self._cards = list(map(self._rank, re.sub("[fcrx/]", "", letters).upper()))
        self._boards = int(self._play(0, 0)[0, kernels.ROUND])

    def key(self) -> int:
        if len(self._cards) != 1 + self._boards:
            if not self._cards:
                raise self._impossible("write your card, any board card, then f, c and r")
            few = len(self._cards) <= self._boards
            many = "it has too many cards" if self._boards else "no board is dealt yet"
            raise self._impossible("the board card is missing" if few else many)
        return self._key(*self._cards)

    def question(self) -> Question:
        game, names = self._game, self._game.rank_names
        if len(self._cards) == self._boards:
            hands, keys = list(names), [self._key(rank, *self._cards) for rank in range(len(names))]
            weights = [game.rules.suits - self._cards.count(rank) for rank in range(len(names))]
        else:
            keys = [self.key()]
            hands, weights = [names[self._cards[0]]], [1]
        spot = describe(game, keys[0])
        spot = "board " * self._boards + spot[2:] if len(hands) > 1 else spot
        rows = np.array(keys, np.uint64)[:, None]
        seat, places = int(game.seats(rows)[0]), np.arange(len(keys))
        return Question(spot, seat, hands, rows, places, np.array(weights, float), [])

    def continuations(self) -> dict[str, str]:
        game, state, later = self._game, self._play(0, 0), dict[str, str]()
        shown = "".join(game.rank_names[rank] for rank in self._cards)
        for action in np.flatnonzero(game.legal(game.keys(state))[0]):
            child, _, done = game.bet(state, np.array([action]))
            name, betting = game.action_names[action], self._betting + _LETTERS[action]
            if not done[0] and child[0, kernels.ROUND] > self._boards:
                later |= {f"{name}, board {one}": f"{one} {betting}/" for one in game.rank_names}
            elif not done[0]:
                later[name] = f"{shown} {betting}".strip()
        return later

    def _rank(self, name: str) -> int:
        if name not in (names := self._game.rank_names):
            raise self._impossible(f"the deck has no {name}, only {' '.join(names)}")
        return names.index(name)

    def _key(self, card: int, board: int = -1) -> int:
        return int(self._game.keys(self._play(card, board))[0, 0])

    def _play(self, card: int, board: int) -> States:
        game, state = self._game, self._game.deal_one(card, board)
        for letter in self._betting:
            if letter == "/":
                between_rounds = state[0, kernels.ROUND] and not state[0, kernels.LENGTH]
                if not between_rounds or self._betting.count("/") > 1:
                    raise self._impossible("the / is not at the end of the first round")
                continue
            action = _LETTERS.index(letter.replace("x", "c"))
            legal = game.legal(game.keys(state))[0]
            if letter == "x" and legal[kernels.FOLD]:
                raise self._impossible("it has a check where there is a bet to answer")
            if not legal[action]:
                raise self._impossible(f"it has a {game.action_names[action]} where none is legal")
            state, _rewards, done = game.bet(state, np.array([action]))
            if done[0]:
                raise self._impossible("the hand is over")
        return state

    def _impossible(self, reason: str) -> UsageError:
        return UsageError(f"cannot read the spot {self._text!r}: {reason}")
