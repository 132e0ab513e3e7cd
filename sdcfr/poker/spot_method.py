"""How a spot is solved: exactly, or down to value networks."""

import os
from collections.abc import Callable, Sized
from typing import Any, NamedTuple, Self

from cfr.poker.solver.by_ranges import RangeSolver, equity, solve_subgame
from cfr.poker.values.networks import ValueNetworks
from cfr.poker.values.rounds import one_round, solve_round
from cfr.poker.values.solution import USUAL_LIMITS, estimated_values, why_not_fast
from cfr.solvers.iterations import RANGE_VARIANTS, Limits
from games.common.errors import UsageError
from games.game import Report, unreported
from games.poker.spot.game import SpotGame
from games.poker.table import PokerTable
from sdcfr.poker.values import load_values


class SpotMethod(NamedTuple):
    algorithm: str
    limits: Limits
    networks: ValueNetworks | None = None
    threads: int | None = None  # all cores, unless it is 1

    def made_fast(
        self, game: SpotGame, is_limited: bool, values: str | os.PathLike[str] | None
    ) -> Self:
        """Unless the user `is_limited` it, it takes the usual limits. A river needs no network."""
        networks = load_values(values)
        if len(game.spot.rounds) == 1:
            return self
        if is_limited and self.limits.accuracy:
            raise UsageError(
                "--fast cannot stop at an accuracy, as it does not know the networks' error. Give"
                " iterations or minutes"
            )
        if reason := why_not_fast(game.rules, game.deck, networks):
            raise UsageError(f"--fast cannot solve {game.spot.title()}, as {reason}")
        limits = self.limits if is_limited else USUAL_LIMITS[game.spot.board_mask.bit_count()]
        return self._replace(limits=limits, networks=networks)

    def solve(
        self, game: PokerTable, report: Report = unreported, stops: Callable[[], Sized] = tuple
    ) -> RangeSolver:
        variant, options = RANGE_VARIANTS[self.algorithm], dict[str, Any]()
        options |= {"variant": variant, "report": report, "stops": stops, "threads": self.threads}
        if self.networks:
            return solve_round(game, one_round(game), self.networks.weights, self.limits, **options)
        return solve_subgame(game, self.limits, **options)

    def value(self, solved: RangeSolver) -> list[float]:
        """By seat, in the user's chips. The solver's strategy may be gone after it."""
        if self.networks:
            return estimated_values(solved.game, solved.finish(), self.networks, self.threads)
        return [one / solved.game.scale for one in solved.responses().played]

    def equity(self, game: SpotGame) -> list[float]:
        """It is exact either way, but the networks' features have it sooner."""
        if not self.networks:
            return equity(game, self.threads)
        checked = self._replace(limits=Limits(1)).solve(SpotGame(game.spot.without_bets()))
        return [0.5 + one / game.starting_pot for one in checked.responses().played]
