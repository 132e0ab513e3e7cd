"""One hand of poker in words. A person may leave the menu, and the hand goes on in real chips."""

from collections.abc import Sequence

import numpy as np

from games.episode import Episode
from games.poker.engine.batches import as_hands
from games.poker.engine.betting import Hand, move
from games.poker.engine.cards import card_names
from games.poker.engine.showdown import settle
from games.poker.notation.moves import moves_text
from games.poker.notation.narration import options
from games.poker.notation.spots import Situation
from games.poker.real.hand import RealHand
from games.poker.table import PokerTable


class PokerEpisode(Episode):
    """Off the menu it has no key, so players are asked about its `situation`."""

    game: PokerTable

    def __init__(self, game: PokerTable, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.real, self.is_on_menu = RealHand.start(game.rules), True

    @property
    def hand(self) -> Hand:
        return as_hands(self.states)[0]

    def situation(self) -> Situation:
        """Of the seat that acts."""
        cards = card_names(int(self.hand["hole"][self.seat])), self._board(self.real.round)
        return self.game.spots.situation(" ".join([*cards, *moves_text(self.real)]))

    def options(self) -> dict[int, str]:
        return options(self.real, self.game.action_names)

    def view(self) -> str:
        real, board = self.real, self._board(self.real.round)
        hole = card_names(int(self.hand["hole"][real.seat]))
        parts = f"cards {hole}", board and f"board {board}", f"pot {real.pot:,}"
        return "   ".join(filter(None, [*parts, f"stack {real.behind[real.seat]:,}"]))

    def announce(self, action: int) -> str:
        return self.options()[action]

    def ending(self, names: Sequence[str]) -> list[str]:
        if len(live := self.real.live) == 1:
            return []
        shown = [f"{names[seat]}: {card_names(int(self.hand['hole'][seat]))}" for seat in live]
        return [f"Showdown on {self._board(len(self.hand['board']))}", *shown]

    def take(self, action: int) -> None:
        total = self.real.offers[action]
        if self.is_on_menu:
            super().take(action)
            self.real = self.real.after(total)
        else:
            self.announcement = self.announce(action)
            self._move(total)

    def bet(self, total: int) -> None:
        """Any legal move, as a `RealHand` takes it."""
        if (action := self.real.action_of(total)) is not None:
            return self.take(action)
        self.is_on_menu, self.announcement = False, None
        self._move(total)

    def _move(self, total: int) -> None:
        game, self.real = self.game, self.real.after(total)
        move(self.hand, game.rules, total)
        if self.real.is_over:
            self.done, ranks = True, np.empty(game.players, np.int64)
            settle(self.hand, game.rules, game.deck, 0, 0.0, ranks, self.returns)

    def _board(self, street: int) -> str:
        return " ".join(filter(None, map(card_names, self.hand["board"][: street + 1].tolist())))
