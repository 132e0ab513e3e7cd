"""Exact evaluation, by whichever way reaches the game."""

import pkgutil
from typing import Protocol

from cfr.evaluators.best_response import Exploitability, exploitability, graph_exploitability
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement
from cfr.evaluators.registry import EXACT_BY_FAMILY
from cfr.parallel import Threads
from cfr.policies.policy import Policy
from games.capabilities import Markov
from games.game import Game, InfosetTree
from games.tree import CannotEnumerateError, Tree, build_graph, build_tree


class Responder(Protocol):
    @property
    def infosets(self) -> InfosetTree | None: ...

    def exploitability(self, policy: Policy, threads: Threads) -> Exploitability: ...


class TreeBestResponse:
    """The responder remembers what it saw and did, even in a game whose keys do not."""

    def __init__(self, game: Game) -> None:
        self.tree: Tree = build_tree(game, remembering=True)
        self.infosets = InfosetTree(self.tree.keys, self.tree.parent)

    def exploitability(self, policy: Policy, threads: Threads) -> Exploitability:
        return exploitability(self.tree, policy.along(self.infosets), policy.game.unit.per_payoff)


class MarkovOptimum:
    def __init__(self, game: Markov) -> None:
        self._graph = build_graph(game)
        self.infosets = InfosetTree(self._graph.keys, self._graph.parent)

    def exploitability(self, policy: Policy, threads: Threads) -> Exploitability:
        strategy = policy.along(self.infosets)
        return graph_exploitability(self._graph, strategy, policy.game.unit.per_payoff)


class ExactBestResponse(Evaluator):
    measure = "exploitability"
    title = "exact best response"

    def prepare(self) -> None:
        self._way = _way_to_reach(self.game)
        self.infosets = self._way.infosets

    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        result = self._way.exploitability(policy, threads)
        return Measurement(Estimate(result.exploitability, 0.0), value=list(result.value))


def _way_to_reach(game: Game) -> Responder:
    if isinstance(game, Markov):
        return MarkovOptimum(game)
    try:
        return TreeBestResponse(game)
    except CannotEnumerateError:
        if game.family not in EXACT_BY_FAMILY:
            raise
    return pkgutil.resolve_name(EXACT_BY_FAMILY[game.family])(game)
