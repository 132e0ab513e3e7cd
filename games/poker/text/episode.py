"""One hand of poker in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from games.episode import Episode
from games.poker.engine.batches import as_hands
from games.poker.engine.betting import CALL, Hand, pot, raise_to
from games.poker.engine.cards import card_names
from games.poker.table import PokerTable


class Played(NamedTuple):
    seat: int
    round: int
    action: int
    total: int  # for a raise, all that the player has then bet in the round


class PokerEpisode(Episode):
    game: PokerTable

    def __init__(self, game: PokerTable, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.played: list[Played] = []

    @property
    def hand(self) -> Hand:
        return as_hands(self.states)[0]

    def view(self) -> str:
        hand, seat = self.hand, self.seat
        board = self._board(hand["round"])
        behind = self.game.rules["stacks"][seat] - hand["committed"][seat]
        parts = [f"cards {card_names(int(hand['hole'][seat]))}", board and f"board {board}"]
        chips = [f"pot {pot(hand, self.game.rules):,}", f"stack {behind:,}"]
        return "   ".join(filter(None, parts + chips))

    def announce(self, action: int) -> str:
        return self.options()[action]

    def ending(self, names: Sequence[str]) -> list[str]:
        if len(live := self.live_seats()) == 1:
            return []
        shown = [f"{names[seat]}: {card_names(int(self.hand['hole'][seat]))}" for seat in live]
        return [f"Showdown on {self._board(len(self.hand['board']))}", *shown]

    def action_meant(self, text: str) -> int | None:
        return self.game.spots.action_meant([played.action for played in self.played], text)

    def live_seats(self) -> list[int]:
        return [seat for seat in range(self.game.players) if self.hand["live"] >> seat & 1]

    def take(self, action: int) -> None:
        street = int(self.hand["round"])
        self.played.append(Played(self.seat, street, action, self._total(action)))
        super().take(action)

    def _board(self, street: int) -> str:
        return " ".join(filter(None, map(card_names, self.hand["board"][: street + 1].tolist())))

    def _total(self, action: int) -> int:
        hand = self.hand
        return raise_to(hand, self.game.rules, action) - int(hand["floor"]) if action > CALL else 0
