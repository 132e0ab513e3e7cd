"""What one move of one hand cost, beside the best that the player has."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cfr.poker.study.analyst import Analyst
from games.game import Doubles
from games.poker.engine.cards import canonical
from games.poker.real.hand import Board, RealHand

_KEPT = 4096  # many hands share their first decisions


class Verdict(NamedTuple):
    moves: list[int]  # the player's, and then the one that was made if it is none of them
    strategy: Doubles
    values: Doubles  # [moves, 2] each with its interval
    lost: float  # in chips
    ci95: float
    notes: list[str]


class Critic:
    def __init__(self, analyst: Analyst) -> None:
        self._analyst, self._judged = analyst, lru_cache(_KEPT)(self._judge)

    def verdict(self, real: RealHand, board: Board, hole: int, made: int) -> Verdict:
        """A sampled loss counts only if it is outside its interval. Otherwise luck would add up."""
        return self._judged(real, board, hole if board else canonical(hole), made)

    def _judge(self, real: RealHand, board: Board, hole: int, made: int) -> Verdict:
        analyst, moves = self._analyst, list(dict.fromkeys([*real.offers.values(), made]))
        table, alone = analyst.table(real, board, hole), np.zeros(1, np.int64)
        place = np.searchsorted(table.ranges[real.seat].holdings, [hole])
        appraisal = analyst.appraise(table, real.seat, place, moves)
        samples = appraisal.samples
        gains = samples.values - samples.values[moves.index(made)]
        found = np.array([samples.means(gain, np.ones(1), alone) for gain in gains])[:, :, 0]
        lost, ci95 = max(((mean, width) for mean, width in found if mean > width), default=(0, 0))
        strategy, values = appraisal.strategy[:, 0], np.array(appraisal.by_move(alone))[:, :, 0]
        return Verdict(moves, strategy, values, float(lost), float(ci95), appraisal.notes)
