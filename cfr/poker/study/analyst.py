"""One poker player's ranges, values and equities: exact where that is bearable, or else sampled."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cfr.parallel import Threads
from cfr.poker.real_player import Translator
from cfr.poker.search.searcher import Searcher
from cfr.poker.study.ranges import TableRanges, table_at
from cfr.poker.study.rollouts import Rollouts
from cfr.poker.study.samples import Appraisal, DealValues
from cfr.poker.study.walking import walked_equity, walked_values
from cfr.policies.policy import Policy
from games.game import Doubles, Indices
from games.poker.real.hand import Board, RealHand
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

_FEW_NETWORKS = 16  # with more, there are fewer deals in proportion
_LEAST_DEALS = 200


class Effort(NamedTuple):
    work: float = 2e8  # for an exact walk, as `walking` counts it: about six seconds
    deals_a_hand: int = 4000
    deals_a_range: int = 40_000
    deals: int | None = None  # in place of both


class Analyst:
    def __init__(self, policy: Policy, effort: Effort, threads: Threads) -> None:
        assert isinstance(policy.game, PokerTable)
        self.game, self._policy, self._effort, self._threads = policy.game, policy, effort, threads
        self._network = policy.network if isinstance(policy, Searcher) else policy
        self.translator = Translator(self._network)
        self._player = policy if isinstance(policy, Searcher) else self.translator

    def table(self, real: RealHand, board: Board, hole: int = 0) -> TableRanges:
        return table_at(self.game, self._player, real, board, hole)

    def range_text(self, table: TableRanges, seat: int, moves: Sequence[int] | None) -> str:
        """How much of each holding gets here and, if it is to act, makes one of the moves."""
        weights = self.game.ranges[seat].weights * self._player.reach(table.real, seat, table.board)
        weights *= self.strategy(table, moves).sum(axis=0) if moves else 1
        return self.game.spots.range_text(seat, weights, table.board)

    def strategy(self, table: TableRanges, moves: Sequence[int]) -> Doubles:
        """[moves, H] of the acting seat. It never makes a move that is off its menu."""
        real = table.real
        played = self._player.strategy(real, table.board).astype(np.float64)
        offered = {total: played[action] for action, total in real.offers.items()}
        return np.array([offered.get(move, 0 * played[0]) for move in moves])

    def appraise(
        self, table: TableRanges, seat: int, places: Indices, moves: Sequence[int] | None
    ) -> Appraisal:
        """Some places of the seat's range, after each of its moves or else as the hand goes."""
        strategy = self.strategy(table, moves)[:, places] if moves else np.ones((1, len(places)))
        samples, notes = self._values(table, seat, places, moves)
        notes += [
            f"Seat {stray}'s strategy never leads here, so it keeps the last range that it had."
            for stray in table.strays
            if stray != seat
        ]
        return Appraisal(samples, strategy, table.ranges[seat].weights[places], notes)

    def equity(self, table: TableRanges, seat: int, places: Indices) -> DealValues:
        if self.game.players == 2:
            return _only(walked_equity(self._network, table, seat, self._threads), places)
        return Rollouts(self.game, table, seat, places, self._deals(places, 1)).equity()

    def _values(
        self, table: TableRanges, seat: int, places: Indices, moves: Sequence[int] | None
    ) -> tuple[DealValues, list[str]]:
        policy, real = self._policy, table.real
        is_last = real.round + 1 == real.rules["rounds"]
        searches = isinstance(policy, Searcher) and policy.searches(real) and is_last
        unsearched = ["The values are for play that goes on by the network, without a search."]
        unsearched *= isinstance(policy, Searcher)
        asked = (policy, self._player) if searches else (self._network, self.translator)
        with suppress(CannotEnumerateError):
            if self.game.players == 2:
                limits = self._effort.work, self._threads
                walked = walked_values(*asked, table, seat, moves, *limits)
                return _only(walked, places), [] if searches else unsearched
        deals = self._deals(places, self._network.passes)
        rollouts = Rollouts(self.game, table, seat, places, deals)
        return rollouts.values(self._network, moves), unsearched

    def _deals(self, places: Indices, networks: int) -> int:
        effort = self._effort
        usual = effort.deals_a_hand if len(places) == 1 else effort.deals_a_range
        fewer = usual * _FEW_NETWORKS // max(networks, _FEW_NETWORKS)
        return effort.deals or max(fewer, _LEAST_DEALS)


def _only(samples: DealValues, places: Indices) -> DealValues:
    return DealValues(np.arange(len(places)), samples.weights[places], samples.values[:, places])
