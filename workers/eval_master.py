"""The EvalMaster: measures a run's policies beside its training."""

import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import psutil

from arena.ladder import Ladder
from arena.matchmakers import make_matchmaker
from arena.pool import SELF_PLAY, Pool
from cfr.evaluators.range_best_response import RangeBestResponse
from cfr.memories.strategy_buffer import IterationStrategy, Weights
from cfr.networks.network import Network
from cfr.parallel import Threads
from cfr.policies.network_policies import NetworkPolicy, RunningSingle, SinglePolicy
from cfr.policies.policy import Policy
from cfr.policies.table import tabulated
from games.registry import EnvBuilder
from games.tree import CannotEnumerateError
from workers.reports import EvalReport, Score
from workers.scorers import MEASURES, SCORERS, ExactScorer
from workers.settings import EvalSettings, PolicyName

_PAGE = 32  # iterations in one pull: bounds the message, and how long the Chief is kept busy


class NetworkSource(Protocol):
    def strategies(self, first: int, last: int) -> Sequence[Sequence[IterationStrategy]]:
        """By iteration, then by seat."""

    def average(self, iteration: int) -> Sequence[Weights]:
        """By seat."""


class EvalMaster:
    """Reads each network at most once."""

    def __init__(
        self,
        env: EnvBuilder,
        settings: EvalSettings,
        source: NetworkSource,
        rated: PolicyName | None = None,
        pool: Pool = SELF_PLAY,
    ) -> None:
        self._game = env.build()
        self._settings = settings
        self._source = source
        self._rated, self._pool = rated, pool
        self._scored = set(settings.policies)
        self._single: SinglePolicy | RunningSingle = SinglePolicy(self._game)
        self._seen = 0
        self._seen_average: int | None = None

    def prepare(self) -> str | None:
        """Build any tree, and compile. Returns the reason if this game cannot be scored."""
        if self._rated:
            matchmaker = make_matchmaker(self._pool.settings, self._game.players)
            self._ladder = Ladder(matchmaker, self._pool.load(), self._settings.hands)
        try:
            self._scorer = scorer = SCORERS[self._settings.method](self._game, self._settings)
        except CannotEnumerateError as error:
            self._scored = set()
            return error.reason
        if isinstance(scorer, ExactScorer) and not isinstance(scorer.evaluator, RangeBestResponse):
            self._single = RunningSingle(self._game, scorer.evaluator.infosets)
            blank = Network(self._game, [1]).reset(np.random.default_rng(0)).weights()
            self._score(NetworkPolicy(self._game, "current", 0, [blank] * self._game.players), 1)
        return None

    def evaluate(self, iteration: int, average: int | None, threads: int = 1) -> EvalReport:
        """Score and rate each of the configured policies, unless that has been done already."""
        started, wanted = time.perf_counter(), {*self._scored, self._rated}
        policies: dict[str | None, Policy] = {}
        if iteration > self._seen and {"single", "current"} & wanted:
            newest = [strategy.network for strategy in self._pull(iteration, "single" in wanted)]
            policies["single"] = self._single.so_far()
            policies["current"] = NetworkPolicy(self._game, "current", iteration, newest)
        if average is not None and average != self._seen_average and "average" in wanted:
            self._seen_average, networks = average, self._source.average(average)
            policies["average"] = NetworkPolicy(self._game, "average", average, networks)
        scored = (policy for name, policy in policies.items() if name in self._scored)
        scores, standing = tuple(self._score(policy, threads) for policy in scored), None
        if rated := policies.get(self._rated):
            standing = self._ladder.rate(rated.iteration or 0, tabulated(rated), Threads(threads))
        resident = psutil.Process().memory_info().rss
        return EvalReport(scores, time.perf_counter() - started, resident, standing)

    def _pull(self, iteration: int, single: bool) -> Sequence[IterationStrategy]:
        """Bring `single` up to this iteration, if it is wanted. Returns that iteration."""
        for first in range(self._seen + 1 if single else iteration, iteration + 1, _PAGE):
            for strategies in self._source.strategies(first, min(first + _PAGE - 1, iteration)):
                if single:
                    self._single.append(strategies)
        self._seen = iteration
        return strategies

    def _score(self, policy: Policy, threads: int) -> Score:
        result = self._scorer.score(policy, Threads(threads))
        measure, unit = MEASURES[self._settings.method], self._game.unit.name
        return Score(policy.name, policy.iteration or 0, measure, unit, *result)
