"""Heads-up betting one node at a time, for following hands through a tree of any size."""

from functools import cached_property
from typing import Any

import numpy as np

from games.game import Game, States
from games.poker.engine.batches import as_hands
from games.poker.engine.infosets import without_cards


class Node:
    """A point in the betting. Its children are made when first asked for."""

    def __init__(self, game: Game, state: States | None = None) -> None:
        self._game = game
        self._state = game.start(np.zeros(1)) if state is None else state
        self.hand = hand = as_hands(self._state)[0]
        self.seat, self.round = int(hand["seat"]), int(hand["round"])
        self.committed: list[int] = hand["committed"][:2].tolist()
        self.done = not hand["pending"]
        self.folder = {1: 1, 2: 0}.get(int(hand["live"]))
        self._legal = int(hand["legal"])
        self.public_key = without_cards(game.keys(self._state))[0]

    @cached_property
    def children(self) -> dict[int, "Node"]:
        """By action."""
        actions = np.flatnonzero(self._legal >> np.arange(self._game.actions) & 1)
        states = self._state.repeat(len(actions), axis=0)
        after = self._game.step(states, actions, np.zeros(len(actions))).states
        return {int(a): Node(self._game, row[None]) for a, row in zip(actions, after, strict=True)}

    def payoffs(self, seat: int, met: Any, net: Any) -> Any:
        """At the end of a hand, given the reach that it meets, and beats less what beats it."""
        if self.folder is None:
            return net * min(self.committed)
        lost = self.committed[self.folder]
        return met * (-lost if seat == self.folder else lost)
