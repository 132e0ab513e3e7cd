"""A game's locks, laid out for a walk over one of its trees."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cfr.poker.walks.boards import Boards, SeatHands
from cfr.poker.walks.passes import NO_LOCKS, LockedShares
from games.game import Floats
from games.poker.public.locks import Lock, shares_on
from games.poker.public.tree import PublicTree


class TreeLocks:
    def __init__(self, locks: Sequence[Lock], tree: PublicTree) -> None:
        """Those at decisions outside the tree are left out."""
        self._tree, self._laid_out = tree, dict[tuple[Boards, int], LockedShares]()
        self._by_node: dict[tuple[int, int], dict[int, list[Lock]]] = defaultdict(dict)
        for lock in locks:
            if (node := tree.decision_after(lock.actions)) is not None:
                self._by_node[int(tree.round[node]), lock.seat].setdefault(node, []).append(lock)

    def on(self, boards: Boards, seat: int, held: SeatHands) -> LockedShares:
        if (boards.round, seat) not in self._by_node:
            return NO_LOCKS
        if (boards, seat) not in self._laid_out:
            self._laid_out[boards, seat] = self._lay_out(boards, seat, held)
        return self._laid_out[boards, seat]

    def build_in(
        self, boards: Boards, seat: int, held: SeatHands, table: Floats, whole: float
    ) -> None:
        """In place, into a strategy of the free hands whose shares add up to `whole`."""
        (row, shares), flat = self.on(boards, seat, held), self._tree.flat
        part = self._tree.rounds[boards.round]
        for node in self._by_node.get((boards.round, seat), ()):
            count, first = flat.children[node], flat.row[node] - part.first_rows[seat]
            for start, stop in pairwise(held.starts.tolist()):
                block = table[start * part.rows[seat] : stop * part.rows[seat]]
                played = block.reshape(part.rows[seat], -1)[first : first + count]
                locked = shares[row[node - part.first] :][:count, start:stop]
                played[:] = whole * locked + (1 - locked.sum(axis=0)).clip(0) * played

    def _lay_out(self, boards: Boards, seat: int, held: SeatHands) -> LockedShares:
        part, spans = self._tree.rounds[boards.round], list(pairwise(held.starts.tolist()))
        row, blocks = np.full(part.last - part.first, -1), list[Floats]()
        for node, locks in self._by_node[boards.round, seat].items():
            row[node - part.first] = sum(map(len, blocks))
            by_board = [
                shares_on(board, locks)[:, held.places[start:stop]]
                for board, (start, stop) in zip(boards.cards, spans, strict=True)
            ]
            blocks.append(np.concatenate(by_board, axis=1, dtype=np.float32))
        return LockedShares(row, np.ascontiguousarray(np.concatenate(blocks)))
