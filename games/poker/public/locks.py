"""Locks: moves that some hands must make at a decision, whatever a solver would choose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from games.game import Doubles, Indices


class Lock(NamedTuple):
    seat: int
    actions: tuple[int, ...]  # that lead to the decision, from the game's start
    board: tuple[int, ...]  # the cards of the rounds after the first; it may stop short, for any
    # [the decision's legal actions, the seat's holdings] What a column lacks of 1 stays free.
    shares: Doubles

    def holds_on(self, board: Indices) -> bool:
        """Given by round, as the engine has it."""
        return tuple(board[1 : 1 + len(self.board)].tolist()) == self.board


def shares_on(board: Indices, locks: Sequence[Lock]) -> Doubles:
    """Of one decision's locks. For a hand that several name, the one with the most cards counts."""
    shares = np.zeros_like(locks[0].shares)
    for lock in sorted(locks, key=lambda lock: len(lock.board)):
        if lock.holds_on(board):
            shares = np.where(lock.shares.any(axis=0), lock.shares, shares)
    return shares
