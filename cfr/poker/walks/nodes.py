"""Heads-up betting one node at a time, for following hands through a tree of any size."""

from functools import cached_property
from typing import Any

import numpy as np

from games.game import States
from games.poker.engine.batches import as_hands
from games.poker.engine.infosets import without_cards
from games.poker.engine.showdown import heads_up_stakes
from games.poker.table import PokerTable


class Node:
    """A point in the betting. Its children are made when first asked for."""

    def __init__(self, game: PokerTable, state: States | None = None) -> None:
        self._game = game
        self._state = game.start(np.zeros(1)) if state is None else state
        self.hand = hand = as_hands(self._state)[0]
        self.seat, self.round = int(hand["seat"]), int(hand["round"])
        self.done = not hand["pending"]
        self.is_folded = int(hand["live"]).bit_count() == 1
        self._legal = int(hand["legal"])
        self.public_key = without_cards(game.keys(self._state))[0]

    @cached_property
    def children(self) -> dict[int, "Node"]:
        """By action."""
        actions = np.flatnonzero(self._legal >> np.arange(self._game.actions) & 1)
        states = self._state.repeat(len(actions), axis=0)
        after = self._game.step(states, actions, np.zeros(len(actions))).states
        return {int(a): Node(self._game, row[None]) for a, row in zip(actions, after, strict=True)}

    def payoff(self, seat: int, edge: Any, is_decided: Any = True) -> Any:
        """If nobody bets again, given its chance to win less its chance to lose, and of no tie."""
        stake, share, skew = heads_up_stakes(self.hand, self._game.rules, seat)
        return stake * edge + share + skew * is_decided
