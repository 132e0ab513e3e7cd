"""Exact best response in heads-up poker, by ranges over the public tree."""

import math
import time
from functools import partial
from itertools import pairwise

import numpy as np

from cfr.evaluators.best_response import Exploitability
from cfr.parallel import Threads
from cfr.policies.policy import Policy
from cfr.policies.range_table import RangeTable
from games.game import Floats, Keys
from games.poker.public.all_in import AllIns
from games.poker.public.boards import Boards, Side, usual_hands
from games.poker.public.passes import Play
from games.poker.public.walk import Mapper, RangeWalk, Responses, Seated, Subgame
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

MAX_QUERIES = 5 * 10**9
_SLOW_FOR_ANY_POLICY = 10**9  # queries
_WALK_SECONDS = 3e-8  # for a query, apart from the policy's answer, on a 2 GHz core
_HANDS_A_BATCH = 500_000
_TIMED_DECISIONS = 4  # of a policy with many networks


class RangeBestResponse:
    infosets = None  # there are too many to list

    def __init__(self, game: PokerTable, subgame: Subgame | None = None) -> None:
        if game.players != 2:
            raise CannotEnumerateError("it is too large unless heads-up")
        self._game, self._all_ins = game, None if subgame else AllIns.if_all(game)
        self._walk = walk = RangeWalk(game, _HANDS_A_BATCH, self._all_ins, subgame=subgame)
        rounds = range(walk.last_round + 1)
        a_board = [max(walk.decisions_a_board(one), usual_hands(game, 0, one)) for one in rounds]
        is_listable = np.dot(a_board, walk.fewest_boards()) <= MAX_QUERIES
        if not is_listable or np.dot(a_board, walk.boards) > MAX_QUERIES:
            raise CannotEnumerateError(f"it has over {MAX_QUERIES:,} information sets")
        self.queries = round(np.dot(a_board[1:], walk.boards[1:]))  # after the first round
        self._asked = [[self._decisions(seat, one) for seat in (0, 1)] for one in rounds]

    def exploitability(self, policy: Policy, threads: Threads) -> Exploitability:
        if self._all_ins:
            self._all_ins.prepare(threads.report)
        self.state_cost(policy, self.queries, threads)
        chips = self.responses(policy, partial(threads.map, "best response"))
        return Exploitability(*chips.times(self._game.unit.per_payoff))

    def responses(self, policy: Policy, spread: Mapper = map) -> Responses:
        return self._walk.responses(partial(self._seated, policy), spread)

    def state_cost(self, policy: Policy, queries: int, threads: Threads) -> None:
        """Of so many queries like its own, if networks answer them or they are very many."""
        has_networks = policy.iteration and not isinstance(policy, RangeTable)
        if policy.search_round is not None:  # its time goes into solving, and not into queries
            return
        if (queries and has_networks) or queries > _SLOW_FOR_ANY_POLICY:
            threads.report(self._cost(policy, queries, threads.most), 0)

    def _decisions(self, seat: int, round_: int) -> Keys:
        """In the order of the tree's rows."""
        tree = self._walk.tree
        return tree.keys(np.sort(tree.decisions_of(seat, round_)), self._game.key_words)

    def _seated(self, policy: Policy, boards: Boards) -> Seated:
        sides = boards.sides()
        return sides, [Play(self._table(policy, boards, seat, sides[seat])) for seat in (0, 1)]

    def _table(self, policy: Policy, boards: Boards, seat: int, side: Side) -> Floats:
        """One board after another."""
        if not len(decisions := self._asked[boards.round][seat]):
            return np.empty(0, np.float32)
        played = np.ascontiguousarray(policy.at_legal(decisions, boards.card_words(side)))
        if len(boards.cards) == 1:
            return played.ravel()
        table, rows = np.empty(played.size, np.float32), len(played)
        for start, stop in pairwise(side.starts.tolist()):
            table[start * rows : stop * rows].reshape(rows, -1)[:] = played[:, start:stop]
        return table

    def _cost(self, policy: Policy, queries: int, threads: int) -> str:
        boards = self._walk.first
        while boards.round < self._walk.last_round:
            boards = boards.later[-1]
        side = boards.sides()[0]
        hands = boards.card_words(side)[: side.counts[0]]
        decisions = self._asked[boards.round][0][: None if policy.passes == 1 else _TIMED_DECISIONS]
        policy.at_legal(decisions[: None if policy.passes == 1 else 1], hands)  # compiles
        started = time.perf_counter()
        policy.at_legal(decisions, hands)
        share = queries / len(decisions) / len(hands)
        minutes = ((time.perf_counter() - started) * share + queries * _WALK_SECONDS) / threads / 60
        networks = "1 network" if policy.passes == 1 else f"{policy.passes:,} networks"
        asked = f"{networks} a seat" if policy.iteration else "the policy"
        return (
            f"This asks {asked} about {queries:,} hands, and may take about"
            f" {math.ceil(minutes):,} min"
        )
