"""Exact best response in heads-up poker, by ranges over the public tree."""

import math
import time
from functools import partial

from cfr.evaluators.best_response import Exploitability
from cfr.parallel import Threads
from cfr.poker.range_policy import RangePolicy, by_ranges
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.walks.policy_walk import PolicyWalk
from cfr.poker.walks.walk import Mapper, Responses, Subgame
from cfr.policies.policy import Policy
from games.poker.table import PokerTable

MAX_QUERIES = 5 * 10**9
_SLOW_FOR_ANY_POLICY = 10**9  # queries
_WALK_SECONDS = 3e-8  # for a query, apart from the policy's answer, on a 2 GHz core
_TIMED_DECISIONS = 4  # of a policy with many networks


class RangeBestResponse(PolicyWalk):
    infosets = None  # there are too many to list

    def __init__(self, game: PokerTable, subgame: Subgame | None = None) -> None:
        super().__init__(game, subgame, MAX_QUERIES)

    def exploitability(self, policy: Policy, threads: Threads) -> Exploitability:
        self.prepare(threads.report)
        self.state_cost(by_ranges(policy), self.queries, threads)
        chips = self.responses(by_ranges(policy), partial(threads.map, "best response"))
        return Exploitability(*chips.times(self.game.unit.per_payoff))

    def responses(self, policy: RangePolicy, spread: Mapper = map) -> Responses:
        return self.per_hand(self.root_values(self.strategies(policy), spread))

    def state_cost(self, policy: RangePolicy, queries: int, threads: Threads) -> None:
        """Of so many queries like its own, if networks answer them or they are very many."""
        has_networks = policy.iteration and not isinstance(policy, RangeTable)
        if policy.search_round is not None:  # its time goes into solving, and not into queries
            return
        if (queries and has_networks) or queries > _SLOW_FOR_ANY_POLICY:
            threads.report(self._cost(policy, queries, threads.most), 0)

    def _cost(self, policy: RangePolicy, queries: int, threads: int) -> str:
        boards = self.first
        while boards.round < self.last_round:
            boards = boards.later[-1]
        held = boards.seat_hands()[0]
        hands = boards.card_words(held)[: held.counts[0]]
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
