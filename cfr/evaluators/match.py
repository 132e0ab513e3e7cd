"""Matches between policies, and the evaluator that plays one against a bot."""

from collections.abc import Sequence

import numpy as np

from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.duplicate import RUNOUTS, HandByHand, Match, Schedule
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement, Training
from cfr.evaluators.registry import MethodSettings
from cfr.parallel import Threads
from cfr.poker.bounds.range_match import RangeMatch, suits_ranges
from cfr.policies.bots import make_bot, usual_opponent
from cfr.policies.play import play_episodes
from cfr.policies.policy import Policy
from games.game import Doubles, Game, with_less_luck


class BotMatch(Evaluator):
    measure = "winnings"
    title = "duplicate match"
    options = ("hands", "seed", "opponent")

    def __init__(
        self, game: Game, settings: MethodSettings, training: Training = AlgorithmSettings
    ) -> None:
        super().__init__(game, settings, training)
        self._opponent = make_bot(game, opponent_of(game, settings))

    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        players = [policy, self._opponent][: self.game.players]
        hands = self.settings.hands or usual_hands(self.game, policy)
        match = play_match(players, hands, self.settings.seed, threads)
        return Measurement(match.winnings[0], match.hands)


def opponent_of(game: Game, settings: MethodSettings) -> str:
    """As a PLAYER. A lone player has none, and any bot will do for the sake of a comparison."""
    named = settings.opponent if game.players > 1 else "uniform"
    return named.replace("_", "-") if named else usual_opponent(game)


def usual_hands(game: Game, *players: Policy, ranges: bool = False) -> int:
    """Enough for a useful interval, in about a minute, or in several for a match by ranges."""
    if slow := [player.usual_hands for player in players if player.usual_hands]:
        return min(slow)
    if ranges or any(player.game != game for player in players):
        return 1000
    return 4 * game.batch_limit if game.batch_limit else 100_000


def self_play(policy: Policy, settings: MethodSettings) -> Doubles:
    """[hands, P] what the policy wins from itself, in the game's unit."""
    game, rng = with_less_luck(policy.game, RUNOUTS), np.random.default_rng(settings.seed)
    hands = min(settings.hands or usual_hands(game), policy.usual_hands or 10**6)
    return play_episodes(game, [policy] * game.players, hands, rng) * game.unit.per_payoff


def schedule_for(players: Sequence[Policy], hands: int, seed: int, ranges: bool) -> Schedule:
    return (RangeMatch if ranges or suits_ranges(players) else HandByHand)(players, hands, seed)


def play_match(
    players: Sequence[Policy], hands: int, seed: int, threads: Threads, ranges: bool = False
) -> Match:
    """In a game of one, each plays alone."""
    game = players[0].game
    if game.players == 1 < len(players):
        alone = [play_match([player], hands, seed, threads) for player in players]
        return Match([match.winnings[0] for match in alone], alone[0].hands)
    schedule = schedule_for(players, hands, seed, ranges)
    return schedule.result(threads.map("match", schedule.play, range(schedule.parts)))


def play_block(
    first: Policy, second: Policy, hands: int, seed: int, block: int, threads: Threads
) -> tuple[Estimate, Estimate]:
    """Both players' winnings. With more than two seats, they take turns to be outnumbered."""
    turn = -1 if block % 2 and first.game.players > 2 else 1
    match = play_match([first, second][::turn], hands, seed << 32 | block, threads)
    own, other = match.winnings[::turn]
    return own, other
