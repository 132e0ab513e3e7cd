"""CFR and its variants on a table of all information sets, with alternating updates."""

import numpy as np

from cfr.evaluators.best_response import (
    Exploitability,
    action_values,
    counterfactual_values,
    exploitability,
    graph_exploitability,
    occupancy,
)
from cfr.policies.policy import greedy
from cfr.policies.table import TablePolicy
from cfr.solvers.iterations import VARIANTS
from games.capabilities import Markov
from games.common.errors import UsageError
from games.game import Doubles, Game
from games.tree import StateGraph, build_graph, build_tree, sequence_reach


class TabularSolver:
    def __init__(self, game: Game, variant: str) -> None:
        if game.holds_out:
            raise UsageError("a table would only memorise the held-out cases. Use `sdcfr train`")
        self.iteration = 0
        self._game, self._name, self._variant = game, variant, VARIANTS[variant]
        self._model = model = build_graph(game) if isinstance(game, Markov) else build_tree(game)
        self._rows = [np.flatnonzero(model.seats == seat) for seat in range(game.players)]
        self._uniform = model.legal / model.legal.sum(axis=1, keepdims=True)
        self._strategy = self._uniform.copy()
        self._regrets, self._played = np.zeros((2, *model.legal.shape))

    def iterate(self) -> None:
        self.iteration += 1
        number, variant = self.iteration, self._variant
        for seat, rows in enumerate(self._rows):
            values, reach = (part[rows] for part in self._values_and_reach(seat))
            mean = np.einsum("na,na->n", self._strategy[rows], values)
            regrets = self._regrets[rows] + (values - mean[:, None]) * self._model.legal[rows]
            regrets *= np.where(regrets > 0, variant.positive(number), variant.negative(number))
            self._played[rows] += number**variant.weight_exponent * reach
            self._regrets[rows] = regrets
            self._strategy[rows] = _shares(np.maximum(regrets, 0), self._uniform[rows])

    def policy(self) -> TablePolicy:
        strategy = _shares(self._played, self._strategy)
        if self._game.players == 1:
            strategy = greedy(strategy)
        return TablePolicy(self._game, self._name, self.iteration, self._model.keys, strategy)

    def exploitability(self, policy: TablePolicy) -> Exploitability:
        exact = graph_exploitability if isinstance(self._model, StateGraph) else exploitability
        return exact(self._model, policy.strategy, self._game.unit.per_payoff)  # type: ignore[arg-type]

    def _values_and_reach(self, seat: int) -> tuple[Doubles, Doubles]:
        """[I, A] each. In a Markov game, an action's return stands for its counterfactual value."""
        model, strategy = self._model, self._strategy
        if isinstance(model, StateGraph):
            return action_values(model, strategy)[0], occupancy(model, strategy)[:, None] * strategy
        reach = sequence_reach(model.parent, strategy)
        values = counterfactual_values(model, strategy, reach, seat)
        return values, reach[:-1].reshape(strategy.shape)


def _shares(mass: Doubles, otherwise: Doubles) -> Doubles:
    total = mass.sum(axis=1, keepdims=True)
    return np.divide(mass, total, out=otherwise.copy(), where=total > 0)
