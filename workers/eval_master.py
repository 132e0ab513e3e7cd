"""The EvalMaster: measures a run's policies beside its training."""

import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import psutil

from cfr.exact import TreeBestResponse
from cfr.network import Network
from cfr.network_policies import NetworkPolicy, RunningSinglePolicy, SinglePolicy
from cfr.parallel import Workshop
from cfr.policy import Policy
from cfr.strategy_buffer import IterationStrategy, Weights
from games.registry import EnvBuilder
from games.tree import CannotEnumerateError
from workers.reports import EvalReport, Score
from workers.scorers import MEASURES, SCORERS, ExactScorer
from workers.settings import EvalSettings

_PAGE = 32  # iterations in one pull: bounds the message, and how long the Chief is kept busy


class NetworkSource(Protocol):
    def strategies(self, first: int, last: int) -> Sequence[Sequence[IterationStrategy]]:
        """By iteration, then by seat."""

    def average(self, iteration: int) -> Sequence[Weights]:
        """By seat."""


class EvalMaster:
    """Reads each network at most once."""

    def __init__(self, env: EnvBuilder, settings: EvalSettings, source: NetworkSource) -> None:
        self._game = env.build()
        self._settings = settings
        self._source = source
        self._single = SinglePolicy(self._game)
        self._seen = 0
        self._seen_average: int | None = None

    def prepare(self) -> str | None:
        """Build any tree, and compile. Returns the reason if this game cannot be evaluated."""
        try:
            self._scorer = scorer = SCORERS[self._settings.method](self._game, self._settings)
        except CannotEnumerateError as error:
            return error.reason
        if isinstance(scorer, ExactScorer) and isinstance(scorer.evaluator, TreeBestResponse):
            self._single = RunningSinglePolicy(self._game, scorer.evaluator.tree)
            blank = Network(self._game, [1]).reset(np.random.default_rng(0)).weights()
            self._score(NetworkPolicy(self._game, "current", 0, [blank] * self._game.players), 1)
        return None

    def evaluate(self, iteration: int, average: int | None, threads: int = 1) -> EvalReport:
        """Score each of the configured policies, unless it has been scored already."""
        started, wanted = time.perf_counter(), self._settings.policies
        policies: list[Policy] = []
        if iteration > self._seen and {"single", "current"} & set(wanted):
            newest = [strategy.network for strategy in self._pull(iteration)]
            policies += [self._single, NetworkPolicy(self._game, "current", iteration, newest)]
        if average is not None and average != self._seen_average and "average" in wanted:
            self._seen_average = average
            policies += [
                NetworkPolicy(self._game, "average", average, self._source.average(average))
            ]
        scores = tuple(self._score(policy, threads) for policy in policies if policy.name in wanted)
        return EvalReport(scores, time.perf_counter() - started, psutil.Process().memory_info().rss)

    def _pull(self, iteration: int) -> Sequence[IterationStrategy]:
        """Bring `single` up to this iteration, if it is wanted. Returns that iteration."""
        single = "single" in self._settings.policies
        for first in range(self._seen + 1 if single else iteration, iteration + 1, _PAGE):
            for strategies in self._source.strategies(first, min(first + _PAGE - 1, iteration)):
                if single:
                    self._single.append(strategies)
        self._seen = iteration
        return strategies

    def _score(self, policy: Policy, threads: int) -> Score:
        result = self._scorer.score(policy, Workshop(threads))
        measure, unit = MEASURES[self._settings.method], self._game.unit.name
        return Score(policy.name, policy.iteration or 0, measure, unit, *result)
