"""OpenSpiel's PyTorch Deep CFR and its C++ tabular MCCFR. Evaluations are off their clocks."""

import time
from collections.abc import Callable
from typing import Any

import pyspiel
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import tabular_policy_from_callable
from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

from experiments.benchmark.machine import one_core

Curve = list[tuple[float, float]]  # seconds, and mA/g

_HEADS_UP = "universal_poker(numPlayers=2,blind=100 50,numSuits=4,numRanks=13,numHoleCards=2,{})"
GAMES = {
    "leduc": "leduc_poker",
    "fhp": _HEADS_UP.format(
        "betting=limit,numRounds=2,firstPlayer=2 1,numBoardCards=0 3,raiseSize=100 100,"
        "maxRaises=3 4"
    ),
    "holdem": _HEADS_UP.format(
        "betting=nolimit,numRounds=4,firstPlayer=2 1 1 1,numBoardCards=0 3 1 1,stack=10000 10000,"
        "bettingAbstraction=fchpa"
    ),
}
# Those of OpenSpiel's own example. Its larger, recommended ones allow few iterations in a minute.
_EXAMPLE = {
    "policy_network_layers": (64,),
    "advantage_network_layers": (64,),
    "num_traversals": 375,
    "learning_rate": 1e-3,
    "batch_size_advantage": 256,
    "batch_size_strategy": 256,
    "memory_capacity": 100_000,
    "policy_network_train_steps": 2500,
    "advantage_network_train_steps": 375,
}


class _Solver(DeepCFRSolver):  # type: ignore[misc]
    decisions = 0

    def traverse(self, player: int) -> None:
        self._traverse_game_tree(self._root_node, player)

    def iterate(self) -> None:
        for player in (0, 1):
            for _ in range(self._num_traversals):
                self.traverse(player)
            self._reinitialize_advantage_network(player)
            self._learn_advantage_network(player)
        self._iteration += 1

    def exploitability(self) -> float:
        self._reinitialize_policy_network()
        self._learn_strategy_network()
        table = tabular_policy_from_callable(self._game, self.action_probabilities)
        # Its softmax gives illegal actions a share too.
        table.action_probability_array /= table.action_probability_array.sum(1, keepdims=True)
        return 1000 * exploitability(self._game, table)

    def _sample_action_from_advantage(self, state: Any, player: int) -> Any:
        self.decisions += 1  # called once at each decision node
        return super()._sample_action_from_advantage(state, player)


def deep_cfr_curve(seconds: float) -> Curve:
    """On Leduc. Even its average fits are off the clock, which ours are not."""
    solver = _Solver(pyspiel.load_game(GAMES["leduc"]), **_EXAMPLE)
    with one_core():  # its products are too small for threads
        return timed_curve(solver.iterate, solver.exploitability, seconds, points=3)


def mccfr_curve(name: str, seconds: float, seed: int) -> Curve:
    """By external sampling. It has no threads."""
    game = pyspiel.load_game(name)
    solver = pyspiel.ExternalSamplingMCCFRSolver(game, seed)

    def iterate() -> None:
        for _ in range(100):
            solver.run_iteration()

    def measure() -> float:
        return 1000 * pyspiel.exploitability(game, solver.average_policy())

    return timed_curve(iterate, measure, seconds, points=6)


def deep_cfr_decisions_per_second(name: str, seconds: float) -> float:
    solver = _Solver(pyspiel.load_game(GAMES[name]), advantage_network_layers=(64, 64, 64))
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        solver.traverse(0)
        solver.traverse(1)
    return solver.decisions / elapsed


def deep_cfr_samples_per_second(hidden: tuple[int, ...], batch: int, steps: int) -> float:
    """In fitting an advantage network for flop hold'em."""
    solver = _Solver(
        pyspiel.load_game(GAMES["fhp"]),
        advantage_network_layers=hidden,
        batch_size_advantage=batch,
        advantage_network_train_steps=steps,
    )
    while len(solver.advantage_buffers[0] or ()) < batch:
        solver.traverse(0)
    started = time.perf_counter()
    solver._learn_advantage_network(0)
    return batch * steps / (time.perf_counter() - started)


def timed_curve(
    iterate: Callable[[], None], measure: Callable[[], float], seconds: float, points: int
) -> Curve:
    """Each point has twice the time of the one before."""
    spent, curve = 0.0, []
    for halvings in reversed(range(points)):
        started = time.perf_counter() - spent
        while (spent := time.perf_counter() - started) < seconds / 2**halvings:
            iterate()
        curve.append((spent, measure()))
    return curve
