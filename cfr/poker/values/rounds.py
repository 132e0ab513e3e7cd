"""Solving one round of betting, down to a value network."""

from collections.abc import Callable, Sequence, Sized
from functools import cache

import numpy as np

from cfr.networks.spec import Weights
from cfr.parallel import Spread
from cfr.poker.solver.by_ranges import RangeSolver, solve_subgame, spread_over
from cfr.poker.values.inference import Forecast, ValueNetwork
from cfr.poker.values.kinds import mean_by_kind
from cfr.poker.values.leaves import ValueLeaves
from cfr.poker.values.networks import Stage
from cfr.poker.values.over_deals import mean_over_deals
from cfr.poker.values.stakes import SCALE
from cfr.poker.walks.all_in import AllIns
from cfr.poker.walks.walk import Subgame
from cfr.solvers.iterations import RANGE_VARIANTS, Limits, Variant
from games.game import Doubles, Floats, Indices, Report, unreported
from games.poker.public.tree import PublicTree
from games.poker.table import PokerTable

_FIRST_CORRECTION, _CORRECTIONS_APART = 20, 3  # an iteration, and the factor to the next one
MIXING = 0.014  # of the stakes' scale, for a strategy that will be played; true values have none


def one_round(game: PokerTable) -> Subgame:
    """The game's first."""
    return Subgame.of(game, PublicTree(game.rules, one_round=True))


def solve_round(
    game: PokerTable,
    subgame: Subgame,
    weights: Weights,
    limits: Limits,
    *,
    variant: Variant = RANGE_VARIANTS["discounted"],
    report: Report = unreported,
    stops: Callable[[], Sized] = tuple,
    threads: int | None = None,
) -> RangeSolver:
    """As `solve_subgame`, down to the network for the subgame's board.

    An accuracy in the `limits` takes the network's values as true, so progress does not tell it.
    """
    with spread_over(threads) as spread:
        leaves = leaves_of(game, subgame, weights, spread, mixing=MIXING)
    return solve_subgame(
        game,
        limits,
        subgame,
        leaves,
        variant=variant,
        report=lambda _task, done: report("solving", done),
        stops=stops,
        threads=threads,
    )


def leaves_of(
    game: PokerTable,
    subgame: Subgame,
    weights: Weights,
    spread: Spread = map,
    is_quick: bool = False,
    mixing: float = 0.0,
) -> ValueLeaves:
    stage = Stage.after(int(subgame.board.sum()))
    if stage is Stage.BEFORE_TURN:
        leaves: ValueLeaves = CorrectedLeaves(game, subgame, weights, spread, is_quick)
    else:
        kind = ExactAllIns if stage is Stage.BEFORE_FLOP else ValueLeaves
        leaves = kind(game, subgame, ValueNetwork(weights, stage), spread, is_quick)
    leaves.mixing = mixing
    return leaves


class CorrectedLeaves(ValueLeaves):
    """For a flop. Its network is a quick copy of the turn network's mean over the next card.

    That mean costs as much as tens of iterations, so it is taken only now and then, at the recent
    ranges. What the copy missed there is added to its answers from then on.
    """

    def __init__(
        self,
        game: PokerTable,
        subgame: Subgame,
        weights: Weights,
        spread: Spread = map,
        is_quick: bool = False,
    ) -> None:
        super().__init__(game, subgame, ValueNetwork(weights, Stage.BEFORE_TURN), spread, is_quick)
        self._deck, self._turn = game.deck, ValueNetwork(weights, Stage.TURN)
        self._due, self._is_quick = _FIRST_CORRECTION, is_quick
        self._missed = [np.zeros((len(self.depths), len(own)), np.float32) for own in self._whole]

    def _forecast(self, leaves: Indices, ranges: list[Floats], spread: Spread) -> list[Forecast]:
        if not self._recent:  # no solve, but a finished strategy that is valued once
            self._correct(leaves, ranges, spread)
        elif min(self._iterations) >= self._due:
            self._due *= _CORRECTIONS_APART
            every = np.flatnonzero(self._stakes[0, :, SCALE] > 0)
            recent = [self._range(seat, self._recent[seat][every]) for seat in (0, 1)]
            self._correct(every, recent, spread)
        return [
            one._replace(beyond=one.beyond + missed[leaves])
            for one, missed in zip(
                super()._forecast(leaves, ranges, spread), self._missed, strict=True
            )
        ]

    def _correct(self, leaves: Indices, ranges: list[Floats], spread: Spread) -> None:
        deck = self._deck
        means = mean_over_deals(
            self._turn,
            deck,
            self.board,
            1 << deck[self.board >> deck & 1 == 0],
            self.holdings,
            [own[:, side.kind_of] for own, side in zip(ranges, self.sides, strict=True)],
            self._stakes[:, leaves],
            self._symmetries,
            spread,
            self._is_quick,
        )
        for seat, copied in enumerate(super()._forecast(leaves, ranges, spread)):
            side, by_hand = self.sides[seat], means[seat].astype(np.float32, order="C")
            mean = mean_by_kind(by_hand, np.arange(len(side.kind_of)), side.kind_of, side.sizes)
            self._missed[seat][leaves] = mean - copied.beyond


class ExactAllIns(ValueLeaves):
    """Before the flop. The features' equities are sampled there, too roughly for whole stacks."""

    def __init__(
        self,
        game: PokerTable,
        subgame: Subgame,
        network: ValueNetwork,
        spread: Spread = map,
        is_quick: bool = False,
    ) -> None:
        super().__init__(game, subgame, network, spread, is_quick)
        self._settled = self._stakes[0, :, SCALE] == 0
        self._all_ins = AllIns(game, subgame.tree, subgame.tree.rounds[0].deals[self._settled])

    def values(
        self, seats: Sequence[int], reach: Callable[[int], Floats], learns: bool, spread: Spread
    ) -> list[Doubles]:
        reach = cache(reach)
        values = super().values(seats, reach, learns, spread)
        exact = self._all_ins.values(seats, lambda seat: reach(seat)[self._settled], learns, spread)
        for own, settled in zip(values, exact, strict=True):
            own[self._settled] = settled
        return values
