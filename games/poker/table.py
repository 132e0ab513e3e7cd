"""What all poker on the engine shares, whether a hand starts with the blinds or on a board."""

import copy
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from games.capabilities import AveragesLuck, Narrated, Scene
from games.common.errors import UsageError
from games.game import Doubles, Indices, Keys, Mask, States, Transition
from games.poker.engine import batches, infosets
from games.poker.engine.batches import as_hands
from games.poker.engine.betting import Rules, action_names, decision_after
from games.poker.engine.cards import mask_of
from games.poker.notation import narration
from games.poker.notation.spots import Spots
from games.poker.public.locks import Lock
from games.poker.public.symmetry import Range, representatives, symmetries_of
from games.poker.public.tree import PublicTree
from games.poker.questions import Question, Ranged
from games.tree import CannotEnumerateError


class PokerTable(Ranged, Narrated, AveragesLuck):
    """All cards are dealt at the start, so that sibling branches share them. Payoffs are chips."""

    family = "poker"
    scale = 1  # the engine's chips in one of the user's, which payoffs and all text count
    locks: Sequence[Lock] = ()  # solvers and best responses keep to them

    def __init__(self, rules: Rules, deck: Indices, ranges: Sequence[Range]) -> None:
        self.rules, self.deck, self.ranges = rules, deck, ranges
        self.players = len(ranges)
        self.action_names = action_names(rules)
        self._runouts = 0

    def __eq__(self, other: object) -> bool:
        """The encoder is no part of the rules, so runs with different ones can meet."""
        return isinstance(other, PokerTable) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def starting_pot(self) -> int:
        return int(self.rules["dead_pot"] + self.rules["posted"].sum())

    @cached_property
    def tree(self) -> PublicTree:
        """Heads-up."""
        return PublicTree(self.rules)

    def tree_within(self, decisions: int) -> PublicTree | None:
        """None if it has more."""
        try:
            return PublicTree(self.rules, sys.maxsize, most_decisions=decisions)
        except CannotEnumerateError:
            return None

    def require_tree(self, decisions: int, setting: str, instead: str) -> PublicTree:
        """For a `setting` that takes up to so many decisions."""
        if not (tree := self.tree_within(decisions)):
            raise UsageError(
                f"{setting} takes up to {decisions:,} betting decisions, and this game has more."
                f" Set {instead}, or a lower game.cap"
            )
        return tree

    @cached_property
    def symmetries(self) -> Indices:
        absent = [0xFFF << 16 * suit for suit in range(int(self.deck.max() >> 4) + 1, 4)]
        fixed = [mask_of(self.deck.tolist()), int(self.rules["first_board"]), *absent]
        ranges = list(self.ranges)
        for lock in self.locks:  # they tell apart the suits that they name
            fixed += lock.board
            ranges += [Range(self.ranges[lock.seat].holdings, row) for row in lock.shares]
        return symmetries_of(fixed, ranges)

    @cached_property
    def spots(self) -> Spots:
        return Spots(self.rules, self.deck, self.ranges, self.key_words, self.scale)

    def with_runouts(self, count: int) -> Self:
        twin = copy.copy(self)
        twin._runouts = count
        return twin

    def with_locks(self, locks: Sequence[Lock]) -> Self:
        """In place of its own."""
        twin = copy.copy(self)
        twin.locks = tuple(locks)
        for resting_on_them in ("symmetries", "_identity"):
            vars(twin).pop(resting_on_them, None)
        return twin

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        after = states.copy()
        table = self.rules, self.deck, self._runouts
        return Transition(after, *batches.step(as_hands(after), actions, draws, *table))

    def keys(self, states: States) -> Keys:
        return infosets.keys_of(as_hands(states), self.key_words).view(np.uint64)

    def decision_key(self, actions: Sequence[int]) -> Keys:
        """[1, K] without cards."""
        return infosets.without_cards(self.keys(decision_after(self.rules, actions)))

    def seats(self, keys: Keys) -> Indices:
        return infosets.seats_of(signed(keys))

    def legal(self, keys: Keys) -> Mask:
        return infosets.legal_of(signed(keys), self.actions)

    def previous(self, keys: Keys) -> tuple[Keys, Indices]:
        earlier, actions = infosets.previous_of(signed(keys), self.rules)
        return earlier.view(np.uint64), actions

    def split(self, keys: Keys) -> tuple[Keys, Indices]:
        """[N, K] the public decisions, and [N] the hands, which are a board and a holding."""
        return infosets.without_cards(keys), signed(keys)[:, 0] & infosets.CARD_BITS

    def boards_and_holdings(self, hands: Indices) -> tuple[Keys, Indices]:
        """[N, ...] and [N], the same for all hands that play alike."""
        cards = representatives(hands, self.rules, self.symmetries)
        return cards[:, :-1].copy().view(np.uint64), cards[:, -1]

    def describe(self, keys: Keys) -> list[str]:
        return [self.spots.describe(key) for key in signed(keys)]

    def parse(self, spots: Sequence[str]) -> Keys:
        keys = np.array([self.spots.parse(spot) for spot in spots], np.int64)
        return keys.reshape(-1, self.key_words).view(np.uint64)

    def ask(self, spot: str) -> Question:
        return self.spots.situation(spot).question

    def continuations(self, spot: str, board: str | None) -> dict[str, str]:
        return self.spots.continuations(spot, board)

    def scene(self, key: Keys) -> Scene:
        return narration.scene(self.rules, self.action_names, signed(key), self.scale)

    @cached_property
    def _identity(self) -> bytes:
        parts = [
            self.rules,
            np.int64(self.scale),
            self.deck,
            *(part for own in self.ranges for part in own),
            *(np.array(part) for lock in self.locks for part in lock),
        ]
        return b"".join(part.tobytes() for part in parts)


def signed(keys: Keys) -> Indices:
    # numba turns a mix of signed and unsigned integers into floats.
    return np.ascontiguousarray(keys).view(np.int64)
