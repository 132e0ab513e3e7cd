"""The three ways to score a policy during training, behind one call."""

from collections.abc import Callable
from typing import Protocol

from cfr.evaluators.estimate import Estimate
from cfr.evaluators.exact import exact_evaluator
from cfr.evaluators.local_best_response import LocalBestResponse
from cfr.evaluators.match import play_match
from cfr.parallel import Threads
from cfr.policies.bots import make_bot
from cfr.policies.policy import Policy
from games.game import Game
from workers.settings import EvalSettings

MEASURES = {"exact": "exploitability", "lbr": "lower_bound", "match": "winnings"}
_SEED = 0  # the same deals every time, so that a curve shows the policy and not the cards


class Scorer(Protocol):
    def score(self, policy: Policy, threads: Threads) -> Estimate: ...


class ExactScorer:
    def __init__(self, game: Game, settings: EvalSettings) -> None:
        self.evaluator = exact_evaluator(game)

    def score(self, policy: Policy, threads: Threads) -> Estimate:
        return Estimate(self.evaluator.exploitability(policy, threads).exploitability, 0.0)


class LocalScorer:
    def __init__(self, game: Game, settings: EvalSettings) -> None:
        self._responder = LocalBestResponse(game, settings.bets, settings.first_round)
        self._hands = settings.hands

    def score(self, policy: Policy, threads: Threads) -> Estimate:
        return self._responder.lower_bound(policy, self._hands, _SEED, threads).winnings


class MatchScorer:
    def __init__(self, game: Game, settings: EvalSettings) -> None:
        self._opponent = make_bot(game, settings.opponent_in(game.players))
        self._hands = settings.hands

    def score(self, policy: Policy, threads: Threads) -> Estimate:
        players = [policy, self._opponent][: policy.game.players]
        return play_match(players, self._hands, _SEED, threads).winnings[0]


SCORERS: dict[str, Callable[[Game, EvalSettings], Scorer]] = {
    "exact": ExactScorer,
    "lbr": LocalScorer,
    "match": MatchScorer,
}
