"""What one move of one hand cost, where that can be told from luck and from the player's errors."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cfr.poker.study.analyst import Analyst
from cfr.poker.study.ranges import Appraisal
from games.game import Doubles
from games.poker.engine.betting import FOLDS
from games.poker.engine.cards import canonical
from games.poker.real.hand import Board, RealHand

# Of the pot, for one hand: about three times the value networks' mean error, and a solve's own.
_FORECAST_ERROR, _SOLVE_ERROR = 0.06, 0.02
_GUESS_ERROR = 1 / 3  # where the opponent's range is a guess
INTERVALS = 1.7  # of 95%, so that luck shows a loss in about one decision of 2,000
OWN_MOVE, RARE_MOVE = 0.1, 0.01
_GUESS = "The solve hardly makes the opponent's move, so the range behind it is a guess."
_KEPT = 4096  # many hands share their first decisions


class Verdict(NamedTuple):
    moves: list[int]  # the player's, and then the one that was made if it is none of them
    strategy: Doubles
    values: Doubles  # [moves, 2] each with its interval
    lost: float  # in chips
    ci95: float
    is_judged: bool  # or else it may have lost, but by less than the values' errors
    is_rare: bool  # the player almost never makes it
    notes: list[str]


class Critic:
    def __init__(self, analyst: Analyst) -> None:
        self._analyst, self._judged = analyst, lru_cache(_KEPT)(self._judge)

    def verdict(self, real: RealHand, board: Board, hole: int, made: int) -> Verdict:
        return self._judged(real, board, hole if board else canonical(hole), made)

    def _judge(self, real: RealHand, board: Board, hole: int, made: int) -> Verdict:
        """A move is set against the best of those that the player really makes.

        Another may be worth more only because the player answers it badly.
        """
        analyst, moves = self._analyst, list(dict.fromkeys([*real.offers.values(), made]))
        table, alone = analyst.table(real, board, hole), np.zeros(1, np.int64)
        place = np.searchsorted(table.ranges[real.seat].holdings, [hole])
        if made == FOLDS and not real.to_call:
            appraisal = _with_a_fold(analyst.appraise(table, real.seat, place, moves[:-1]))
        else:
            appraisal = analyst.appraise(table, real.seat, place, moves)
        samples, strategy = appraisal.samples, appraisal.strategy[:, 0]
        gains = samples.values - samples.values[moves.index(made)]
        (usual, noise), *by_move = (
            np.ravel(samples.means(gain, np.ones(1), alone)).tolist()
            for gain in (strategy @ gains, *gains)
        )
        is_own = strategy >= min(OWN_MOVE, strategy.max())
        lost, ci95 = max(map(tuple, np.array(by_move)[is_own]))
        margin, is_solved = INTERVALS * noise, analyst.player.searches(real)
        if samples.is_forecast:
            margin = ci95 = _FORECAST_ERROR * real.pot_after_call
        elif is_solved and samples.is_exact:
            margin = _SOLVE_ERROR * real.pot_after_call
        is_guess = is_solved and analyst.player.faces_a_rare_move(real, board)
        margin = max(margin, _GUESS_ERROR * real.pot_after_call * is_guess)
        # Unless it is solved, a raise of any size is answered like the nearest on the menu.
        sizes = [move for move in real.offers.values() if min(move, made) > real.level]
        like = made if is_solved else min(sizes or [made], key=lambda size: abs(size - made))
        if is_own[moves.index(like)]:  # then a gap is the player's own error
            is_fine, is_loss = is_solved or lost <= margin, False
        else:
            is_fine, is_loss = usual <= -margin, usual > margin
        # A size that the menu lacks is rare only if the player would not bet at all.
        alike = [move == made or min(move, made) > real.level for move in moves]
        share = strategy @ alike if real.action_of(made) is None else strategy[moves.index(made)]
        return Verdict(
            moves,
            strategy,
            np.array(appraisal.by_move(alone))[:, :, 0],
            float(lost) if is_loss else 0,
            float(np.nan_to_num(ci95)) if is_loss else 0,
            bool(is_fine or is_loss),
            bool(share < RARE_MOVE),
            appraisal.notes + [_GUESS] * is_guess,
        )


def _with_a_fold(appraisal: Appraisal) -> Appraisal:
    """No tree has a fold in place of a check, but rooms allow it. It wins nothing."""
    samples, last_row = appraisal.samples, ((0, 1), (0, 0))
    samples = samples._replace(values=np.pad(samples.values, last_row))
    return appraisal._replace(samples=samples, strategy=np.pad(appraisal.strategy, last_row))
