"""What simple tricks off the menu win from a heads-up player, in matches by ranges.

The opponent is the player itself but for its trick, so without one it would win nothing.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.evaluator import Evaluator, Measurement, Training
from cfr.evaluators.registry import MethodSettings
from cfr.parallel import Threads
from cfr.poker.bounds.range_match import RangeMatch
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Floats, Game
from games.poker.game import Poker, require_heads_up
from games.poker.parameters import MAX_CHIPS
from games.poker.real.hand import Board, RealHand

_USUAL_HANDS = 200  # for each trick
_OVERBET, _STRETCH = 3.0, 1.5
_SHORT, _DEEP = 0.15, 3.0


class Trick(NamedTuple):
    name: str
    instead: Callable[[RealHand, int], int]  # of a move, where a raise is allowed
    depth: float = 1.0  # times the game's stacks


def _least_bet(real: RealHand, total: int) -> int:
    return total if real.kind_of(total) != "check" else real.raise_by(0)


def _overbet(real: RealHand, total: int) -> int:
    return total if real.kind_of(total) != "bet" else max(total, real.raise_by(_OVERBET))


def _stretched(real: RealHand, total: int) -> int:
    return total if total <= real.level else real.raise_by(_STRETCH * real.size_of(total))


def _shove(real: RealHand, _total: int) -> int:
    return real.max_raise


TRICKS = (
    Trick("least bets", _least_bet),
    Trick("overbets", _overbet),
    Trick("sizes between", _stretched),
    Trick("shoving any two", _shove),
    Trick("short shoves", _shove, _SHORT),
    Trick("deep overbets", _overbet, _DEEP),
)


class TrickMatch(RangeMatch):
    """The first player has the trick."""

    def __init__(self, policy: Policy, trick: Trick, hands: int, seed: int) -> None:
        super().__init__([policy, policy], hands, seed)
        table, self._trick = self._game.parameters, trick
        least = 2 * table.big_blind + table.ante + table.big_blind_ante
        stacks = [min(MAX_CHIPS, max(least, round(one * trick.depth))) for one in table.stacks]
        self._starts = [RealHand.start(self._game.rules, None if trick.depth == 1 else stacks)] * 2

    def _moves(self, place: int, real: RealHand, board: Board) -> Iterator[tuple[int, Floats]]:
        by_total = dict[int, Floats]()
        for total, played in super()._moves(place, real, board):
            total = self._trick.instead(real, total) if place == 0 and real.may_raise else total
            by_total[total] = by_total.get(total, 0) + played
        yield from by_total.items()


class Exploits(Evaluator):
    measure = "lower_bound"
    title = "simple tricks off the menu"
    options = ("hands", "seed")
    game: Poker

    def __init__(
        self, game: Game, settings: MethodSettings, training: Training = AlgorithmSettings
    ) -> None:
        super().__init__(require_heads_up(game, "the method exploits"), settings, training)
        if self.game.parameters.betting == "limit" or not self.game.rules["sizes"]:
            raise UsageError("the tricks need a game with bets of many sizes. Use --method lbr")

    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        found, hands = {}, self.settings.hands or _USUAL_HANDS
        for trick in TRICKS:
            match = TrickMatch(policy, trick, hands, self.settings.seed)
            played = match.result(threads.map(trick.name, match.play, range(match.parts)))
            found[trick.name] = played.winnings[0]
        best = max(found.values(), key=lambda won: won.mean)
        return Measurement(best, played.hands, facts={"tricks": found})
