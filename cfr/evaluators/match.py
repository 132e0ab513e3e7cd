"""Matches between policies, and the evaluator that plays one against a bot."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any

from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.duplicate import HandByHand, Match, Schedule, play_deals
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement, Training
from cfr.evaluators.registry import RANGE_MATCH_BY_FAMILY, MethodSettings
from cfr.parallel import Threads
from cfr.policies.bots import make_bot, usual_opponent
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Doubles, Game
from games.registry import for_family

Kind = Callable[[Sequence[Policy], int, int], Schedule[Any]]  # from players, hands and a seed
Mapper = Callable[[Schedule[Any]], Generator[Any, None, None]]  # plays all parts, in order


def play_match(
    players: Sequence[Policy], hands: int, seed: int, mapper: Mapper, kind: Kind | None = None
) -> Match:
    """In a game of one, each plays alone."""
    if players[0].game.players == 1 < len(players):
        alone = [play_match([player], hands, seed, mapper, kind) for player in players]
        return Match([match.winnings[0] for match in alone], alone[0].hands)
    schedule = (kind or kind_for(players))(players, hands, seed)
    with closing(mapper(schedule)) as played:
        return schedule.result(played)


def kind_for(players: Sequence[Policy], ranges: bool = False) -> Kind:
    by_ranges = for_family(RANGE_MATCH_BY_FAMILY, players[0].game)
    if ranges and not by_ranges:
        raise UsageError(
            "a match by ranges needs heads-up poker with blinds, such as fhp or holdem"
        )
    return by_ranges if ranges or (by_ranges and by_ranges.suits(players)) else HandByHand


def share_a_table(first: Game, second: Game) -> bool:
    """Whether players of two games that differ can still meet."""
    by_ranges = for_family(RANGE_MATCH_BY_FAMILY, first)
    return bool(by_ranges) and by_ranges.can_seat(first, second)


def on_threads(threads: Threads) -> Mapper:
    def mapper(schedule: Schedule[Any]) -> Generator[Any, None, None]:
        yield from threads.map(schedule.task, schedule.play, range(schedule.parts))

    return mapper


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
        match = play_match(players, hands, self.settings.seed, on_threads(threads))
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
    game = policy.game
    hands = min(settings.hands or usual_hands(game), policy.usual_hands or 10**6)
    return play_deals(game, [policy] * game.players, hands, settings.seed) * game.unit.per_payoff


def play_block(
    first: Policy, second: Policy, hands: int, seed: int, block: int, threads: Threads
) -> tuple[Estimate, Estimate]:
    """Both players' winnings. With more than two seats, they take turns to be outnumbered."""
    turn = -1 if block % 2 and first.game.players > 2 else 1
    match = play_match([first, second][::turn], hands, seed << 32 | block, on_threads(threads))
    own, other = match.winnings[::turn]
    return own, other
