"""Leaves for a game whose only bets come before the board, as in push or fold."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cfr.parallel import Spread
from games.common.compiling import kernel
from games.common.table_cache import cached_table
from games.game import Doubles, Floats, Indices, Report, unreported
from games.poker.engine.cards import canonical_boards, card_pair
from games.poker.engine.hand_rank import sorted_holdings
from games.poker.public.symmetry import least_images
from games.poker.public.tree import PublicTree
from games.poker.table import PokerTable

_BOARDS_A_STEP = 4096


class AllIns:
    """Holdings of one kind differ only by suits, and are played alike."""

    def __init__(self, game: PokerTable, tree: PublicTree, deals: Indices) -> None:
        self._game, self._flat, self._is_prepared = game, tree.flat, False
        self._cards, self._deals = int(game.rules["board_cards"].sum()), deals

    @classmethod
    def if_all(cls, game: PokerTable, tree: PublicTree) -> "AllIns | None":
        has_later_bets = tree.round[0] or tree.round[tree.decisions].any()
        if has_later_bets or game.rules["first_board"]:
            return None
        return cls(game, tree, tree.rounds[0].deals)

    def values(
        self, seats: Sequence[int], reach: Callable[[int], Floats], learns: bool, spread: Spread
    ) -> list[Doubles]:
        self.prepare(unreported)
        return [self._against(reach(1 - seat), seat) for seat in seats]

    def prepare(self, report: Report) -> None:
        if self._is_prepared:
            return
        game, holdings = self._game, self._game.ranges[0].holdings
        self._kinds = np.unique(least_images(holdings, game.symmetries), return_inverse=True)[1]
        self._order, self._sizes = self._kinds.argsort(kind="stable"), np.bincount(self._kinds)
        self._starts = self._sizes.cumsum() - self._sizes
        firsts = holdings[self._order[self._starts]]
        self._meetings = self._by_kind(firsts[:, None] & holdings == 0) * self._sizes[:, None]
        suits, held = len(set((game.deck >> 4).tolist())), int(game.rules["hole_cards"])
        name = f"all-in1-{len(game.deck) // suits}x{suits}-{held}+{self._cards}"
        wins = cached_table(name, partial(self._count_wins, report))
        self._net, self._decided = wins.T - wins, wins.T + wins
        self._is_prepared = True

    def _by_kind(self, rows: Floats) -> Doubles:
        """Sums. A matrix product would leave BLAS's threads spinning beside the solver's."""
        return np.add.reduceat(rows[:, self._order], self._starts, axis=1, dtype=np.float64)

    def _against(self, reach: Floats, seat: int) -> Doubles:
        flat, deals, by_kind = self._flat, self._deals, self._by_kind(reach) / self._sizes
        net, met = by_kind @ self._net, by_kind @ self._meetings
        worth = flat.stake[seat, deals, None] * net + flat.share[seat, deals, None] * met
        worth += flat.skew[seat, deals, None] * (by_kind @ self._decided)
        return (worth / self._sizes)[:, self._kinds]

    def _count_wins(self, report: Report) -> Doubles:
        """[kinds, kinds] in how many of their meetings the row's kind wins, on average."""
        game, wins = self._game, np.zeros_like(self._meetings)
        boards, ways = canonical_boards(game.deck, self._cards)
        for start in range(0, len(boards), _BOARDS_A_STEP):
            part = slice(start, start + _BOARDS_A_STEP)
            _add_wins(boards[part], ways[part], game.ranges[0].holdings, self._kinds, wins)
            done = min(1, part.stop / len(boards))
            report("building the table of all-in equities, once on this machine", done)
        return wins / math.perm(len(game.deck) - 2 * int(game.rules["hole_cards"]), self._cards)


@kernel
def _add_wins(
    boards: Indices, ways: Indices, holdings: Indices, kinds: Indices, wins: Doubles
) -> None:
    for row, board in enumerate(boards):
        order, ranks = sorted_holdings(board, holdings)
        weaker, by_card = np.zeros(len(wins), np.int32), np.zeros((64, len(wins)), np.int32)
        passed = 0
        for hand, place in enumerate(order):
            while ranks[passed] < ranks[hand]:
                (first, second), kind = card_pair(holdings[order[passed]]), kinds[order[passed]]
                weaker[kind] += 1
                by_card[first, kind] += 1
                by_card[second, kind] += second != first
                passed += 1
            first, second = card_pair(holdings[place])
            own, weight = wins[kinds[place]], float(ways[row])
            one, two = by_card[first], by_card[second]
            for kind in range(len(own)):
                own[kind] += weight * np.int32(weaker[kind] - one[kind] - two[kind])
