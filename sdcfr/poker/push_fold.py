"""`solve` for push or fold among three or more seats."""

import math
import time
from collections.abc import Callable, Sized
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from cfr.parallel import kernel_threads
from cfr.poker.solver.push_fold.sampling import PushFoldTree
from cfr.poker.solver.push_fold.solver import Grade, PushFoldSolver
from cfr.poker.solver.push_fold.table import as_table, is_all_in_or_fold
from cfr.policies.policy_file import Accuracy, encode_policy
from cfr.solvers.iterations import Limits, iterate_within
from chief.signals import signals_held
from games.common.errors import UsageError
from games.game import Game, Report
from games.poker.game import EnumerablePoker, Poker
from games.poker.real.hand import RealHand
from games.registry import EnvBuilder
from sdcfr.inputs.game_spec import game_section
from sdcfr.outputs import write_solution
from sdcfr.results import Lines, SolveResult
from sdcfr.terminal.result_text import figure, interval

_POLICY = "sampled"
_ITERATIONS, _TRIES = 400, 6
_MOST_ITERATIONS = 6400  # for an accuracy that is never reached
_LEAST_GRADED = 4000  # tries
_HOW_EXACT = "from new deals (95%). A range's width is sampling error. The mean leans high"
_NO_CALLS = (
    "A deeper stack that faces an all-in goes all-in or folds. The game also lets it just call,"
    " which the solution and its figures leave out."
)


@dataclass(frozen=True)
class PushFoldResult(SolveResult):
    """Lists are by seat, and all figures come from deals that the solve never saw."""

    value_ci95: list[float]
    gain: list[float]  # by a best response to those deals, which leans high
    gain_at_least: list[float]  # the true gain is between these two, and the rest is sampling error
    gain_at_most: list[float]
    percent_of_pot: float  # the exploitability, against the blinds and antes

    @property
    def game_lines(self) -> Lines:
        won = map(interval, self.value, self.value_ci95)
        seats = enumerate(zip(won, self.gain_at_least, self.gain_at_most, strict=True))
        by_seat = [
            (f"seat {seat}", f"wins {wins}, and could gain {low:.2f} to {high:.2f} {self.unit}")
            for seat, (wins, low, high) in seats
        ]
        mean = f"{figure(self.exploitability)} {self.unit} (the mean over seats)"
        return [
            *by_seat,
            ("exploitability", f"about {mean}, or {self.percent_of_pot:.2g}% of the pot"),
            ("how exact", _HOW_EXACT),
        ]


def solver_for(game: Game) -> Callable[..., SolveResult] | None:
    """Two seats, and decks whose deals can be listed, have exact solvers."""
    takes = game.players > 2 and is_all_in_or_fold(game) and not isinstance(game, EnumerablePoker)
    return _solve if takes else None


def _solve(
    game: Poker, env: EnvBuilder, options: dict[str, Any], path: Path, report: Report
) -> PushFoldResult:
    if "algorithm" in options:
        raise UsageError("push or fold among three or more has its own solver: leave out algorithm")
    started, tree = time.monotonic(), PushFoldTree(RealHand.start(game.rules), game.deck)
    if any(len(real.offers) > 2 for real in tree.hands):
        report(_NO_CALLS, 0)
    with kernel_threads() as spread:
        solver = PushFoldSolver(tree, _TRIES, spread)
        solver.iterate()
        with signals_held() as signals:  # what was reached is written, and the stop then follows
            grade = _run(solver, options, game.starting_pot, report, signals)
            percent, unit = _percent(grade, game.starting_pot), game.unit.name
            value, ci95, gain, at_least, at_most = np.multiply(grade, game.unit.per_payoff).tolist()
            accuracy = Accuracy(fmean(at_most), f"{unit} at most (sampled, by all-in or fold)")
            keys, strategy = as_table(game, tree, solver.strategy)
            facts = game_section(env), [_POLICY], solver.iteration
            content = encode_policy(*facts, {"keys": keys, "strategy": strategy}, accuracy=accuracy)
            path = write_solution(path, content, is_finished=not signals)
            if signals:
                report(f"{path} has the strategy of iteration {solver.iteration:,}.", 0)
            elif percent > (wanted := options.get("accuracy") or math.inf):
                report(f"It ended at {percent:.2g}% of the pot, short of {wanted:g}%.", 0)
    return PushFoldResult(
        policy=_POLICY,
        iteration=solver.iteration,
        unit=unit,
        value=value,
        nash_conv=sum(gain),
        exploitability=fmean(gain),
        file=str(path),
        seconds=time.monotonic() - started,
        value_ci95=ci95,
        gain=gain,
        gain_at_least=at_least,
        gain_at_most=at_most,
        percent_of_pot=percent,
    )


def _run(
    solver: PushFoldSolver, options: dict[str, Any], pot: int, report: Report, stops: Sized
) -> Grade:
    """Grading takes as long as solving did, so it is done only when the iterations have doubled."""
    accuracy, minutes = options.get("accuracy"), options.get("minutes")
    usual = math.inf if minutes else _MOST_ITERATIONS if accuracy else _ITERATIONS
    last, end = options.get("iterations") or usual, time.monotonic() + 60 * (minutes or math.inf)
    goal, spent = min(last, _ITERATIONS // 8) if accuracy else last, 0.0
    while True:
        seconds = max((end - (began := time.monotonic()) - spent) / 2, 1e-9)
        iterate_within(Limits(goal - solver.iteration + 1, seconds), solver.iterate, report, stops)
        spent += time.monotonic() - began
        grade = solver.grade(max(solver.tries_so_far, _LEAST_GRADED), report, stops)
        is_over = stops or solver.iteration != goal or goal == last
        if is_over or _percent(grade, pot) <= (accuracy or 0):
            return grade
        goal = min(last, 2 * goal)


def _percent(grade: Grade, pot: int) -> float:
    return float(100 * grade.gain.mean() / pot)
