"""Duplicate matches: every deal is played once with each player in each seat."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cfr.algorithms.settings import AlgorithmSettings
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement, Training
from cfr.evaluators.settings import MethodSettings
from cfr.parallel import Threads
from cfr.policies.bots import make_bot, usual_opponent
from cfr.policies.play import play_episodes
from cfr.policies.policy import Policy
from games.game import Doubles, Game, Indices

RUNOUTS = 1000  # all there are after an all-in on the flop, and a sample before it
_DEALS_A_CHUNK = 50_000  # large, as `single` pays for each of its networks once a chunk


class Match(NamedTuple):
    winnings: list[Estimate]  # by player, for one seat in one hand, in the game's unit
    hands: int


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
        hands = self.settings.hands or usual_hands(self.game)
        match = play_match(players, hands, self.settings.seed, threads)
        return Measurement(match.winnings[0], match.hands)


def opponent_of(game: Game, settings: MethodSettings) -> str:
    """As a PLAYER. A lone player has none, and any bot will do for the sake of a comparison."""
    named = settings.opponent if game.players > 1 else "uniform"
    return named.replace("_", "-") if named else usual_opponent(game)


def usual_hands(game: Game) -> int:
    """Enough for a useful interval, in about a minute."""
    return 4 * game.batch_limit if game.batch_limit else 100_000


def sampled_value(policy: Policy, settings: MethodSettings) -> list[float]:
    """By seat, from the policy's play against itself."""
    game, rng = policy.game.with_runouts(RUNOUTS), np.random.default_rng(settings.seed)
    hands = min(settings.hands or usual_hands(game), 10**6)
    returns = play_episodes(game, [policy] * game.players, hands, rng)
    return (returns.mean(axis=0) * game.unit.per_payoff).tolist()


def turns_of(game: Game) -> int:
    """How many seatings play each deal."""
    return 1 if game.fixed_seats else game.players


def lineup_of(game: Game, players: int) -> Indices:
    """[P] who sits where at first. The last player also takes the seats that are left."""
    return np.minimum(np.arange(game.players), players - 1)


def play_match(players: Sequence[Policy], hands: int, seed: int, threads: Threads) -> Match:
    """In a game of one, each plays alone."""
    game = players[0].game
    if game.players == 1 < len(players):
        alone = [play_match([player], hands, seed, threads) for player in players]
        return Match([match.winnings[0] for match in alone], alone[0].hands)
    limit = game.batch_limit or _DEALS_A_CHUNK
    lineup = lineup_of(game, len(players))
    turns = turns_of(game)
    deals = max(2, math.ceil(hands / turns))
    sizes = np.diff([*range(0, deals, limit), deals]).tolist()
    rounds = [(chunk, size, turn) for chunk, size in enumerate(sizes) for turn in range(turns)]

    by_deal = np.zeros((deals, len(players)))
    results = threads.map("match", partial(_play, [players[i] for i in lineup], seed), rounds)
    for (chunk, size, _), returns in zip(rounds, results, strict=True):
        shares = np.eye(len(players))[lineup] / np.bincount(lineup) / turns
        by_deal[chunk * limit :][:size] += returns @ shares
    winnings = [Estimate.of(column * game.unit.per_payoff) for column in by_deal.T]
    return Match(winnings, deals * turns)


def play_block(
    first: Policy, second: Policy, hands: int, seed: int, block: int, threads: Threads
) -> tuple[Estimate, Estimate]:
    """Both players' winnings. With more than two seats, they take turns to be outnumbered."""
    turn = -1 if block % 2 and first.game.players > 2 else 1
    match = play_match([first, second][::turn], hands, seed << 32 | block, threads)
    own, other = match.winnings[::turn]
    return own, other


def _play(lineup: Sequence[Policy], seed: int, round_: tuple[int, int, int]) -> Doubles:
    """[deals, P] returns by place in the lineup, which sits `turn` seats further on."""
    chunk, deals, turn = round_
    seated = [lineup[(seat - turn) % len(lineup)] for seat in range(len(lineup))]
    game = lineup[0].game.with_runouts(RUNOUTS)
    returns = play_episodes(game, seated, deals, np.random.default_rng([seed, chunk]))
    return np.roll(returns, -turn, axis=1)
