"""The evaluator of the locked loss, which judges a first round by the exact solver."""

import math

from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement, Training
from cfr.evaluators.registry import MethodSettings
from cfr.parallel import Threads, kernel_threads
from cfr.poker.range_policy import by_ranges
from cfr.poker.solver.by_ranges import RangeSolver
from cfr.poker.solver.locked import locked_loss
from cfr.policies.policy import Policy
from cfr.solvers.iterations import Limits
from games.common.cgroups import USABLE_SHARE, free_memory
from games.common.errors import UsageError
from games.game import Game
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError

_USUAL = Limits(iterations=2000, accuracy=0.1)


class LockedRound(Evaluator):
    measure = "locked_loss"
    title = "the first round locked, and the rest solved exactly"
    options = ("minutes", "iterations")
    game: PokerTable

    def __init__(
        self, game: Game, settings: MethodSettings, training: Training = AlgorithmSettings
    ) -> None:
        if not isinstance(game, PokerTable) or game.players != 2:
            raise UsageError("the locked loss needs a solved spot, or heads-up poker with blinds")
        super().__init__(game, settings, training)
        try:
            needed = sum(RangeSolver(game).size(free := free_memory()).bytes)
        except CannotEnumerateError as error:
            raise _too_large(error.reason) from None
        if needed > USABLE_SHARE * free:
            raise _too_large(f"it needs {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free")

    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        iterations, minutes = self.settings.iterations, self.settings.minutes
        limits = Limits(iterations or math.inf, 30 * (minutes or math.inf))  # half for each seat
        with kernel_threads() as spread:
            found = locked_loss(
                self.game,
                by_ranges(policy),
                limits if iterations or minutes else _USUAL,
                spread,
                threads.report,
            )
        a_chip = self.game.unit.per_payoff / self.game.scale
        loss = Estimate(found.percent / 100 * self.game.starting_pot * a_chip, 0)
        facts = {"percent_of_pot": found.percent, "at_least": found.least, "at_most": found.most}
        is_zero_sum = not (self.game.rules["rake"] or self.game.rules["entrants"])
        return Measurement(loss, facts=facts | {"strict": is_zero_sum})


def _too_large(reason: str) -> UsageError:
    return UsageError(
        f"the locked loss takes an exact solve of the whole tree, but {reason}. Measure it on a"
        " spot with fewer sizes on the later rounds"
    )
