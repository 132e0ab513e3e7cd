"""Regret matching on sampled deals, and what other deals then say of the strategy."""

import math
from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from cfr.evaluators.estimate import student_quantile
from cfr.parallel import Spread
from cfr.poker.solver.push_fold.sampling import KINDS, PushFoldTree
from games.game import Doubles, Indices, Report, unreported

_LEAST_SHARE = 0.005  # of the first decision's tries, so that rare lines have sound charts too
_LEAST_MADE = 0.1, 0.005  # real players fold and go in so often, even where the solve never does
_TREMBLE = 1e-6  # towards the average, whose range then stands for a move that has died out
_GROWING = 400  # iterations, in which the tries grow in step
_AVERAGE_POWER = 3  # iteration t weighs about t to this power
_BATCHES = 16  # whose spread gives the intervals
_TRIES_AT_ONCE = 32_000  # a stop waits for so many


class Grade(NamedTuple):
    """By seat, in chips a hand. The intervals are of 95%."""

    value: Doubles
    value_ci95: Doubles
    gain: Doubles  # of the best response to the sample, which leans high as it also fits the luck
    at_least: Doubles  # of responses to some of the deals, on the others, less the interval
    at_most: Doubles  # the `gain` and its interval


class PushFoldSolver:
    def __init__(self, tree: PushFoldTree, tries: float, spread: Spread = map) -> None:
        """Iteration t gives the first decision t times so many `tries`."""
        self.tree, self.iteration, self.tries_so_far = tree, 0, 0.0
        self._tries, self._spread = tries, spread
        self._learning, self._grading = np.random.default_rng(0).spawn(2)
        self._regrets = np.zeros((2, tree.size, KINDS))  # of folding, and of going in
        self._current, self.strategy = np.zeros((2, tree.size, KINDS))  # how often it goes in
        self._current[[node for node in range(1, tree.size) if tree.has_move(node)]] = 0.25

    def iterate(self) -> None:
        self.iteration = number = self.iteration + 1
        self.tries_so_far += (first := self._tries * min(number, _GROWING))
        played = self._current + _TREMBLE * (self.strategy - self._current)
        tries = self._shared_out(first, played)
        gained = self.tree.sample(played, tries, self._learning, self._spread).gained
        # Without the line's chance, by which loose early play would drown a rare line's deals.
        gained = gained * (number / tries.clip(1))[:, None]
        self._regrets += -self._current * gained, (1 - self._current) * gained
        folds, enters = self._regrets.clip(0)
        total = folds + enters
        self._current = np.divide(enters, total, out=np.zeros_like(total), where=total > 0)
        self.strategy += (
            (self._current - self.strategy) * (_AVERAGE_POWER + 1) / (number + _AVERAGE_POWER)
        )

    def grade(self, first_tries: float, report: Report = unreported, stops: Sized = ()) -> Grade:
        """On deals that no iteration has seen. A seat moves once, so its best response is plain."""
        played, passes = self.strategy, math.ceil(first_tries / _TRIES_AT_ONCE)
        tries = self._shared_out(first_tries / passes / _BATCHES, played)
        sums, done = self._batches(tries), 1
        while done < passes and not stops:
            report("grading on new deals", done / passes)
            sums, done = sums + self._batches(tries), done + 1
        met, folded, gained = sums * self.tree.per_hand(played, done * tries)
        total = gained.sum(axis=0)
        gain, gain_ci95 = _mean(self._by_seat(((total > 0) - played) * gained))
        sure, sure_ci95 = _mean(self._by_seat(((total > gained) - played) * gained))
        value = _mean(self._by_seat(folded + played * gained) / self._by_seat(met))
        return Grade(*value, gain, (sure - sure_ci95).clip(0), gain + gain_ci95)

    def gains_at(self, node: int, tries: int) -> tuple[Doubles, Doubles]:
        """[KINDS] what going in wins beyond a fold there, or NaN, and its interval."""
        only = (np.arange(self.tree.size) == node) * (tries // _BATCHES)
        met, _, gained = self._batches(only)[:, :, node]
        with np.errstate(invalid="ignore"):
            return _mean(gained / met)

    def _batches(self, tries: Indices) -> Doubles:
        """[3, batches, N, KINDS]"""
        asked = self.strategy, tries, self._grading, self._spread
        return np.stack([self.tree.sample(*asked) for _ in range(_BATCHES)], axis=1)

    def _shared_out(self, first: float, strategy: Doubles) -> Indices:
        """A decision's noise costs its chance over its tries, so these go by the chance's root."""
        shares = np.sqrt(self.tree.line_chances(strategy, _LEAST_MADE)).clip(_LEAST_SHARE)
        return np.ceil(first * shares).astype(np.int64) * (np.arange(self.tree.size) > 0)

    def _by_seat(self, figures: Doubles) -> Doubles:
        """[batches, seats] sums, in the order of the seats' numbers."""
        firsts = 1 << np.arange(len(self.tree.seats))
        return np.add.reduceat(figures.sum(axis=2), firsts, axis=1)[:, np.argsort(self.tree.seats)]


def _mean(batches: Doubles) -> tuple[Doubles, Doubles]:
    width = student_quantile(_BATCHES - 1) * batches.std(axis=0, ddof=1) / _BATCHES**0.5
    return batches.mean(axis=0), width
