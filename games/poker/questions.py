"""Spots as a poker player asks about them: for one hand, or for a whole range."""

from abc import abstractmethod
from typing import NamedTuple

from games.capabilities import PerfectRecall, Textual
from games.game import Doubles, Indices, Keys, Mask


class Offered(NamedTuple):
    """Where the real table's moves are not those of the information sets."""

    legal: Mask  # [A]
    actions: Indices  # [N, A] the one that is made in place of each


class Question(NamedTuple):
    """N information sets that stand for H hands: suits differ, or a bet was translated."""

    spot: str  # as it was understood
    seat: int
    hands: list[str]  # [H] such as AKs
    keys: Keys  # [N, K]
    hand: Indices  # [N] a place in `hands`
    weights: Doubles  # [N]
    notes: list[str]
    offered: Offered | None = None


class Ranged(PerfectRecall, Textual):
    """The betting is public, and all that is private is a hand of cards."""

    @abstractmethod
    def ask(self, spot: str) -> Question:
        """A spot without the player's own cards asks about every hand."""

    @abstractmethod
    def continuations(self, spot: str, board: str | None) -> dict[str, str]:
        """By label, the spots without own cards that are one move later. Boards are examples."""
