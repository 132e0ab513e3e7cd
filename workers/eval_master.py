"""The EvalMaster: measures a run's policies beside its training."""

import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import psutil

from cfr.best_response import exploitability
from cfr.network import Network
from cfr.network_policies import NetworkPolicy
from cfr.profile import ReachAverage
from cfr.strategy_buffer import IterationStrategy, Weights
from games.game import Doubles
from games.registry import EnvBuilder
from games.tree import CannotEnumerateError, build_tree
from workers.reports import EvalReport, Score

_PAGE = 32  # iterations in one pull: bounds the message, and how long the Chief is kept busy


class NetworkSource(Protocol):
    def strategies(self, first: int, last: int) -> Sequence[Sequence[IterationStrategy]]:
        """By iteration, then by seat."""

    def average(self, iteration: int) -> Sequence[Weights]:
        """By seat."""


class EvalMaster:
    """Keeps a running average of the networks, so that it reads each of them once."""

    def __init__(self, env: EnvBuilder, source: NetworkSource) -> None:
        self._game = env.build()
        self._source = source
        self._seen = 0
        self._seen_average: int | None = None

    def prepare(self) -> str | None:
        """Build the tree and compile. Returns the reason if this game cannot be evaluated."""
        try:
            self._tree = tree = build_tree(self._game)
        except CannotEnumerateError as error:
            return error.reason
        self._single = ReachAverage(self._game, tree.keys, tree.parent)
        blank = Network(self._game, [1]).reset(np.random.default_rng(0)).weights()
        self._score_networks("current", 0, [blank] * self._game.players)
        return None

    def evaluate(self, iteration: int, average_iteration: int | None) -> EvalReport:
        """Score `single`, `current` and `average`, each unless it has been scored already."""
        started = time.perf_counter()
        scores = []
        if iteration > self._seen:
            for first in range(self._seen + 1, iteration + 1, _PAGE):
                for strategies in self._source.strategies(first, min(first + _PAGE - 1, iteration)):
                    self._single.add(strategies)
            self._seen = iteration
            scores.append(self._score("single", iteration, self._single.strategy()))
            scores.append(
                self._score_networks("current", iteration, [s.network for s in strategies])
            )
        if average_iteration is not None and average_iteration != self._seen_average:
            self._seen_average = average_iteration
            networks = self._source.average(average_iteration)
            scores.append(self._score_networks("average", average_iteration, networks))
        seconds = time.perf_counter() - started
        return EvalReport(tuple(scores), seconds, psutil.Process().memory_info().rss)

    def _score_networks(self, name: str, iteration: int, networks: Sequence[Weights]) -> Score:
        policy = NetworkPolicy(self._game, name, iteration, networks)
        return self._score(name, iteration, policy.on_tree(self._tree))

    def _score(self, name: str, iteration: int, strategy: Doubles) -> Score:
        unit = self._game.unit
        return Score(
            name, iteration, unit.name, exploitability(self._tree, strategy, unit.per_payoff)
        )
