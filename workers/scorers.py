"""The three ways to score a policy during training, behind one call."""

from collections.abc import Callable
from typing import Protocol

from arena.bots import make_bot
from arena.match import play_match
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.exact import exact_evaluator
from cfr.evaluators.local_best_response import LocalBestResponse
from cfr.parallel import Workshop
from cfr.policies.policy import Policy
from games.game import Game
from workers.settings import EvalSettings

MEASURES = {"exact": "exploitability", "lbr": "lower_bound", "match": "winnings"}
_SEED = 0  # the same deals every time, so that a curve shows the policy and not the cards


class Scorer(Protocol):
    def score(self, policy: Policy, workshop: Workshop) -> Estimate: ...


class ExactScorer:
    def __init__(self, game: Game, settings: EvalSettings) -> None:
        self.evaluator = exact_evaluator(game)

    def score(self, policy: Policy, workshop: Workshop) -> Estimate:
        return Estimate(self.evaluator.exploitability(policy, workshop).exploitability, 0.0)


class LocalScorer:
    def __init__(self, game: Game, settings: EvalSettings) -> None:
        self._responder = LocalBestResponse(game, settings.bets, settings.first_round)
        self._hands = settings.hands

    def score(self, policy: Policy, workshop: Workshop) -> Estimate:
        return self._responder.lower_bound(policy, self._hands, _SEED, workshop).winnings


class MatchScorer:
    def __init__(self, game: Game, settings: EvalSettings) -> None:
        self._opponent = make_bot(game, settings.opponent_in(game.players))
        self._hands = settings.hands

    def score(self, policy: Policy, workshop: Workshop) -> Estimate:
        players = [policy, self._opponent][: policy.game.players]
        return play_match(players, self._hands, _SEED, workshop).winnings[0]


SCORERS: dict[str, Callable[[Game, EvalSettings], Scorer]] = {
    "exact": ExactScorer,
    "lbr": LocalScorer,
    "match": MatchScorer,
}
