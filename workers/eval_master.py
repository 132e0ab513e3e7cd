"""The EvalMaster: measures a run's policies beside its training."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

import psutil

from arena.pool import SELF_PLAY, Pool
from arena.ratings import Ladder, LadderState
from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.evaluator import Judge, Training, evaluator_named, judge_for
from cfr.evaluators.own import OwnEvaluator
from cfr.evaluators.registry import OWN_FIGURE
from cfr.networks.building import choose_spec, make_network
from cfr.networks.spec import IterationStrategy, SavedNetwork
from cfr.parallel import Threads
from cfr.policies.network_policies import NetworkPolicy, RunningSingle, SinglePolicy
from cfr.policies.policy import Policy
from cfr.policies.table import tabulated
from games.common.code_file import CodeFile
from games.keys import group_keys
from games.registry import EnvBuilder
from games.tree import CannotEnumerateError
from workers.reports import EvalReport, Score
from workers.settings import EvalSettings, PolicyName

_PAGE = 32  # iterations in one pull: bounds the message, and how long the Chief is kept busy


class NetworkSource(Protocol):
    def strategies(self, first: int, last: int) -> Sequence[Sequence[IterationStrategy]]:
        """By iteration, then by seat."""

    def average(self, iteration: int) -> Sequence[SavedNetwork]:
        """By seat."""


class EvalMaster:
    """Reads each network once, unless `single.memory` thins them out."""

    def __init__(
        self,
        env: EnvBuilder,
        settings: EvalSettings,
        source: NetworkSource,
        rated: PolicyName | None = None,
        pool: Pool = SELF_PLAY,
        training: Training = AlgorithmSettings,
        trained: AlgorithmSettings | None = None,
    ) -> None:
        self._env, self._game = env, env.build()
        self._settings = settings
        self._judge = trained and judge_for(self._game, trained)
        self._own: OwnEvaluator | None = None
        if isinstance(settings.method, CodeFile):
            self._own = OwnEvaluator(settings.method)
        elif not self._judge:
            self._evaluator = evaluator_named(settings.method)(self._game, settings, training)
        self._source = source
        self._rated, self._pool = rated, pool
        self._scored = set(settings.policies)
        self._new_single: Callable[[], SinglePolicy | RunningSingle]
        self._new_single = partial(SinglePolicy, self._game)
        self._seen = 0
        self._resumed: LadderState | None = None
        self._seen_average: int | None = None

    def prepare(self) -> str | None:
        """Build any tree, and compile. Returns the reason if this game cannot be scored."""
        if self._judge:
            return None
        if self._rated:
            self._ladder = Ladder(self._pool, self._settings.hands)
        if self._own:
            return None
        try:
            self._evaluator.prepare()
        except CannotEnumerateError as error:
            self._scored = set()
            return error.reason
        if infosets := self._evaluator.infosets:
            if len(group_keys(infosets.keys).keys) == len(infosets.keys):  # as a table needs
                self._new_single = partial(RunningSingle, self._game, infosets)
            blank = make_network(self._game, choose_spec(self._game, None, (1,))).save()
            self._scores(NetworkPolicy(self._game, "current", 0, [blank] * self._game.players), 1)
        return None

    def restore(self, ladder: LadderState) -> None:
        """Its checkpoints are loaded by the next evaluation, beside training."""
        self._resumed = ladder if ladder.policy == self._rated else None

    def evaluate(
        self, iteration: int, average: int | None, threads: int = 1, afresh: bool = False
    ) -> EvalReport:
        """Score and rate each of the configured policies, unless that has been done already."""
        started, wanted = time.perf_counter(), {*self._scored, self._rated}
        if self._judge:
            scores = tuple(self._judged(self._judge, iteration))
            return EvalReport(scores, time.perf_counter() - started, _resident_bytes())
        policies: dict[str | None, Policy] = {}
        if state := self._resumed:
            self._ladder.restore(state, dict(self._rated_at([one for one, _ in state.earlier])))
            self._resumed = None
        if afresh or not self._seen:
            self._single, self._seen = self._new_single(), 0
        if iteration > self._seen and {"single", "current"} & wanted:
            newest = [strategy.network for strategy in self._pull(iteration, "single" in wanted)]
            policies["single"] = self._single.so_far()
            policies["current"] = NetworkPolicy(self._game, "current", iteration, newest)
        if average is not None and average != self._seen_average and "average" in wanted:
            self._seen_average, networks = average, self._source.average(average)
            policies["average"] = NetworkPolicy(self._game, "average", average, networks)
        scored = (policy for name, policy in policies.items() if name in self._scored)
        scores = tuple(score for policy in scored for score in self._scores(policy, threads))
        rated, standing = policies.get(self._rated), None
        if rated and rated.iteration != self._ladder.last_rated:
            standing = self._ladder.rate(rated.iteration or 0, tabulated(rated), Threads(threads))
        return EvalReport(scores, time.perf_counter() - started, _resident_bytes(), standing)

    def _judged(self, judge: Judge, iteration: int) -> Iterator[Score]:
        if iteration > self._seen:
            for measure, name, value in judge.scores(self._pull(iteration, False)[0].network):
                yield Score(name, iteration, measure, judge.unit, value, 0)

    def _pull(self, iteration: int, single: bool) -> Sequence[IterationStrategy]:
        """Bring `single` up to this iteration, if it is wanted. Returns that iteration."""
        for first in range(self._seen + 1 if single else iteration, iteration + 1, _PAGE):
            for strategies in self._source.strategies(first, min(first + _PAGE - 1, iteration)):
                if single:
                    self._single.append(strategies)
        self._seen = iteration
        return strategies

    def _rated_at(self, iterations: Sequence[int]) -> Iterator[tuple[int, Policy]]:
        """Leaves out those that `single.memory` has dropped."""
        game, source = self._game, self._source
        self._single, self._seen = self._new_single(), 0
        for number in iterations:
            if self._rated == "average":
                networks = source.average(number)
            elif stored := source.strategies(number, number):
                networks = [strategy.network for strategy in stored[0]]
            else:
                continue
            if self._rated == "single":
                self._pull(number, single=True)
                yield number, tabulated(self._single.so_far())
            else:
                yield number, tabulated(NetworkPolicy(game, str(self._rated), number, networks))
        self._seen = 0

    def _scores(self, policy: Policy, threads: int) -> list[Score]:
        subject = policy.name, policy.iteration or 0
        if self._own:
            policy.env = self._env  # as a loaded policy has it
            figures = self._own.figures(policy).items()
            return [Score(*subject, OWN_FIGURE + name, "", value, None) for name, value in figures]
        estimate = self._evaluator.evaluate(policy, Threads(threads)).estimate
        measure, unit = self._evaluator.measure, self._game.unit.name
        return [Score(*subject, measure, unit, estimate.mean, estimate.known_ci95)]


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss
