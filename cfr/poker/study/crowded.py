"""Judging a heads-up pot by search, when no strategy says how the full table led to it.

The moves that were made among three or more narrow each range by a rule of thumb. That is an
assumption, so a verdict must hold both for tight ranges and for loose ones.
"""

import numpy as np

from cfr.parallel import Threads
from cfr.poker.real_player import Translator
from cfr.poker.search.searcher import Searcher, Solving
from cfr.poker.study.analyst import Analyst, Effort
from cfr.poker.study.critic import Critic, Verdict
from cfr.policies.bots import Uniform
from games.game import Floats
from games.poker.engine.betting import FOLDS
from games.poker.engine.cards import card_pair
from games.poker.game import Poker
from games.poker.real.hand import Board, RealHand

_WIDTHS = 0.7, 2.0  # tight and loose, as multiples of the usual share of hands
_OPENS = 0.9  # over the number of opponents: 45% of hands on the button, and 11% first of nine
_RERAISES = 1 / 3  # of the hands that made the raise before
_EDGE, _LEAST_WEIGHT = 0.15, 0.005  # a range fades out over so much of its share, to so little
_ASSUMED = "The ranges from the crowded betting are assumed, by position."
_HOLDS = f"{_ASSUMED} The verdict is the same for tight and for loose ones."
_DEPENDS = f"{_ASSUMED} Tight and loose ones give no common verdict."


class CrowdedCritic:
    def __init__(self, player: Searcher, game: Poker) -> None:
        """The `game` has the menu, and at least as many seats as any hand."""
        searchers = (_FromUsualRanges(player, game, width) for width in _WIDTHS)
        self._critics = [Critic(Analyst(one, Effort(), Threads())) for one in searchers]

    def verdict(self, real: RealHand, board: Board, hole: int, made: int) -> Verdict:
        verdicts = (critic.verdict(real, board, hole, made) for critic in self._critics)
        tight, shares = next(verdicts), usual_shares(real)
        if not any(shares[seat] < 1 for seat in real.live):
            return tight
        loose = next(verdicts) if tight.is_judged else tight
        is_rare = tight.is_rare and loose.is_rare and tight.is_judged
        if not loose.is_judged or bool(tight.lost) != bool(loose.lost):
            notes = [*tight.notes, _DEPENDS if tight.is_judged else _ASSUMED]
            return tight._replace(lost=0, ci95=0, is_judged=False, is_rare=is_rare, notes=notes)
        milder = min(tight, loose, key=lambda verdict: verdict.lost)
        return milder._replace(is_rare=is_rare, notes=[*milder.notes, _HOLDS])


class _FromUsualRanges(Searcher):
    """It searches as long as the player does, and with the same value networks."""

    def __init__(self, player: Searcher, game: Poker, width: float) -> None:
        settings = player.settings.model_copy(update={"round": None})
        super().__init__(Uniform(game, "uniform"), settings, player.value_networks, Solving.ALL)
        self.translator = _UsualRanges(game, width)


class _UsualRanges(Translator):
    def __init__(self, game: Poker, width: float) -> None:
        super().__init__(Uniform(game, "uniform"))
        scores = np.array(list(map(_chen_score, game.holdings.tolist())))
        better = (scores > scores[:, None]).mean(axis=1)
        self._places = better + (scores == scores[:, None]).mean(axis=1) / 2  # 0 is the best
        self._holdings, self._width = game.holdings, width

    def reach(self, real: RealHand, seat: int, board: Board) -> Floats:
        weights = np.ones(len(self._places))
        if seat in real.live and (share := usual_shares(real)[seat]) < 1:
            weights = 0.5 + np.tanh((1 - self._places / (share * self._width)) / _EDGE / 2) / 2
        return (weights.clip(_LEAST_WEIGHT) * (self._holdings & sum(board) == 0)).astype(np.float32)


def usual_shares(real: RealHand) -> list[float]:
    """By seat, the share of the best hands that would make its moves among three or more."""
    shares, raised = [1.0] * len(real.stacks), 0.0
    for before, total in real.played:
        if len(before.live) == 2 or total in (FOLDS, before.committed[before.seat]):
            continue
        opens = _OPENS / (len(before.live) - 1)
        if total > before.level:
            share = raised = raised * _RERAISES or opens
        else:  # a limp, or a call from a blind, is cheap
            share = (raised or opens) * (2 if before.seat < 2 or not raised else 1)
        shares[before.seat] = min(shares[before.seat], share)
    return shares


def _chen_score(holding: int) -> float:
    """Bill Chen's formula for starting hands, without its rounding."""
    first, second = card_pair(holding)
    low, high = sorted((first & 15, second & 15))
    points = {12: 10, 11: 8, 10: 7, 9: 6}.get(high, (high + 2) / 2)
    if low == high:
        return max(5, 2 * points)
    gap, is_suited = high - low - 1, first >> 4 == second >> 4
    return points + 2 * is_suited - (0, 1, 2, 4, 5)[min(gap, 4)] + (gap < 2 and high < 10)
